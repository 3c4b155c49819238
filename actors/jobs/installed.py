"""What the installed engines say of themselves: their versions, and whether they are signed in."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from actors.jobs.table import perform
from actors.system.engine_programs import installed_version, is_signed_in
from actors.system.logs import log
from config.engines import Engine
from config.settings import Config
from messages.base import Message
from messages.content import Content, bold, code, lines, text
from messages.engines import CheckVersion, VersionChecked
from messages.meters import CheckLogins, reply
from messages.system import Invocation
from messages.workspace import AskVersions, VersionsFound

Answer = TypeVar("Answer")


@perform.register
def check_version(work: CheckVersion, config: Config, _invocation: Invocation) -> list[Message]:
    engine = config.engine(work.engine)
    if not (version := installed_version(engine, config)):
        log.warning(f"{engine.name}.version.unknown")
    problem = engine.version_problem(version or "")
    return [
        VersionChecked(place=work.place, engine=work.engine, binary=work.binary, problem=problem)
    ]


@perform.register
def ask_versions(work: AskVersions, config: Config, _invocation: Invocation) -> list[Message]:
    found = _ask_each(installed_version, config)
    versions = {name: version or "unknown" for name, version in found.items()}
    return [VersionsFound(place=work.tap.place, tap=work.tap, versions=versions)]


@perform.register
def check_logins(work: CheckLogins, config: Config, _invocation: Invocation) -> list[Message]:
    rows = lines(*_ask_each(_login_row, config).values()) or "No engine is installed."
    return [reply(work.said, lines(text("🔑 ", bold("Auth Status")), rows))]


def _ask_each(ask: Callable[[Engine, Config], Answer], config: Config) -> dict[str, Answer]:
    engines = [agent for agent in config.agents if not config.engine_problem(agent.name)]
    with ThreadPoolExecutor() as pool:
        asked = {engine.name: pool.submit(ask, engine, config) for engine in engines}
    return {name: answer.result() for name, answer in asked.items()}


def _login_row(engine: Engine, config: Config) -> Content:
    match is_signed_in(engine, config):
        case True:
            return text(f"{engine.name}: ✅ signed in")
        case False:
            return text(f"{engine.name}: ❌ not signed in; run ", code(engine.login))
    return text(f"{engine.name}: ❔ cannot tell")
