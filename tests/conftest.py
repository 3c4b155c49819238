import os

import pytest
from hypothesis import settings

from config.engines import BUILT_IN
from tests.support import engines
from tests.support.bridge import Bridge
from tests.support.model import Model
from tests.support.telegram import Telegram

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def engine_folder():
    if folder := engines.install():
        return folder
    reason = "npm is missing, so the engine CLIs cannot be installed"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


@pytest.fixture
def tg():
    with Telegram() as double:
        yield double


@pytest.fixture
def model():
    with Model() as double:
        yield double


@pytest.fixture
def bridge(tg, model, engine_folder):
    """With the real engines. Not started yet."""
    with Bridge(tg, model, engine_folder) as bridge:
        yield bridge
        assert not (failure := bridge.log().partition("actor.failed")[2]), failure[:4000]


@pytest.fixture
def bare_bridge(tg, model):
    """On a machine with no engine."""
    with Bridge(tg, model) as bridge:
        yield bridge


@pytest.fixture
def engines_on_path(tmp_path_factory, monkeypatch):
    """Every engine counts as installed, for tests that start none."""
    folder = tmp_path_factory.mktemp("bin")
    for engine in BUILT_IN.values():
        if engine.is_agent:
            (folder / engine.program).touch(mode=0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
