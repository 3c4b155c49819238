"""The process that is kept ready for a slow starter, on the real Pi."""

from contextlib import suppress

import psutil
import pytest

from tests.support.bridge import is_alive


def engines(bridge):
    found = set()
    for process in bridge.engine_processes():
        with suppress(psutil.Error):
            found |= {process.pid} if process.name() == "pi" else set()
    return found


def spare(bridge, *, other_than=None):
    return bridge.until(lambda: engines(bridge) - {other_than}, "a spare").pop()


@pytest.fixture
def first(bridge):
    (bridge.home / ".pi/agent/auth.json").write_text("{}")  # or Pi's making it counts as a change
    bridge.start({"default_engine": "pi"})
    return spare(bridge)


def test_it_serves_a_new_session_and_the_next_one_resumes_it(bridge, first):
    asked = bridge.exchange()
    assert engines(bridge) == {first}
    runner = bridge.actor("runner").pid
    bridge.reply_to("/cancel")
    second = spare(bridge, other_than=first)
    bridge.until(lambda: not is_alive(runner))  # while it lingers, the session is still its own
    again = bridge.exchange()
    assert again.script.saw(asked.script.answer) and engines(bridge) == {second}
    assert bridge.final(again).text.split()[-1] == bridge.final(asked).text.split()[-1]


def test_it_is_not_used_once_the_instructions_have_changed(bridge, first):
    (bridge.project / "AGENTS.md").write_text("Always rhyme.\n")
    assert bridge.exchange().script.saw("Always rhyme.") and not is_alive(first)


def test_it_follows_the_config(bridge, first):
    bridge.configure({"keep_warm": False})
    bridge.until(lambda: not bridge.engine_processes(), "the spare's end")
    bridge.configure({"keep_warm": True})
    second = spare(bridge)
    bridge.configure({"engines": {"pi": {"model": "test/scripted-mini"}}})
    third = spare(bridge, other_than=second)
    assert bridge.exchange().script.saw("scripted-mini") and engines(bridge) == {third}


def test_it_outlives_a_crash(bridge, first):
    bridge.kill()
    bridge.start()
    bridge.exchange()
    assert engines(bridge) == {first}


def test_a_restart_brings_a_new_one_which_makes_way_at_the_limit(bridge, first):
    bridge.terminate()
    bridge.start()
    spare(bridge, other_than=first)
    bridge.configure({"watchdog": {"max_concurrent_engine_runs": 1}})
    bridge.see("max_concurrent_engine_runs")
    bridge.exchange(words="/claude please")
    assert not engines(bridge)
