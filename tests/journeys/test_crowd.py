"""More chats and sessions than there are processes for them."""

from collections import Counter

import psutil
import pytest

from actors.system.children import KINDS
from tests.support import stand_in
from tests.support.bridge import is_alive, is_progress, telegram
from tests.support.telegram import OWNER

USERS = list(range(OWNER, OWNER + KINDS["runner"].pool.size + 2))


@pytest.fixture
def crowd(bare_bridge):
    """Every user has a run that waits at the gate."""
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start(telegram(allowed_user_ids=[*USERS, 7]))
    for user in USERS:
        code = f"os.system({bridge.gate.command!r}); answer = 'for {user}'"
        bridge.tg.say(code, chat=user, user=user)
    bridge.until(lambda: len(bridge.gate.pids()) == len(USERS))
    return bridge


def actors(bridge, kind):
    return [actor for actor in bridge.status()["actors"] if actor["name"].startswith(kind)]


def each_is_answered_once(bridge):
    bridge.gate.open()
    for user in USERS:
        bridge.see("done · ", user)
        bridge.settle(user)
        answers = [m for m in bridge.tg.shown(user) if f"for {user}" in m.text]
        assert len([m for m in answers if not is_progress(m)]) == 1
    assert len(bridge.gate.pids()) == len(USERS)


@pytest.mark.parametrize("kind", ["chat", "runner"])
def test_every_run_survives_the_death_of_a_shared_process(crowd, kind):
    sharing = Counter(actor["pid"] for actor in actors(crowd, kind))
    assert len(sharing) == KINDS[kind].pool.size
    psutil.Process(sharing.most_common(1)[0][0]).kill()
    each_is_answered_once(crowd)


def test_a_chat_that_fails_leaves_its_neighbours_running(crowd):
    before = actors(crowd, "chat")
    (crowd.state / "stores" / "chat_7.db").write_bytes(b"not a database" * 100)
    crowd.tg.say("/ping", chat=7, user=7)
    crowd.see("pong", 7)
    crowd.see("is unreadable")
    now = {(actor["name"], actor["pid"], actor["restarts"]) for actor in actors(crowd, "chat")}
    assert {(actor["name"], actor["pid"], 0) for actor in before} < now
    each_is_answered_once(crowd)


def test_a_process_ends_with_its_last_runner(crowd):
    pids = {actor["pid"] for actor in actors(crowd, "runner")}
    each_is_answered_once(crowd)
    for user in USERS:
        crowd.tg.say("/new", chat=user, user=user)
    crowd.until(lambda: not any(map(is_alive, pids)))
    assert not list(crowd.state.glob("stores/runner*"))
