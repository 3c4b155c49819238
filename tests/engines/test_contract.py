"""What holds for every engine, on its real CLI. `other` is an ACP agent that is not built in."""

import re

import pytest

from actors.runner.engines.table import dialect_for
from config.engines import EngineSettings, describe
from messages.runs import Options
from tests.support.bridge import is_alive, kill
from tests.support.model import Fail, Say, bash, write

EFFECT = bash("echo once >> effect.txt")
UNKNOWN = "01900000-0000-7000-8000-000000000000"
OTHER = {"command": ["gemini", "--acp"]}
ENGINES = ("claude", "codex", "opencode", "pi", "gemini", "other")


class Engine:
    def __init__(self, name, bridge):
        self.name, self.bridge = name, bridge
        self.info = describe(name, EngineSettings())
        self.abilities = dialect_for(Options(engine=name, folder=bridge.project)).abilities

    def start(self, mode=None, *changes):
        table = {"permission_mode": mode} | (OTHER if self.name == "other" else {})
        config = {"default_engine": self.name, "keep_warm": False, "engines": {self.name: table}}
        self.bridge.start(config, *changes)

    def start_unasked(self):
        """Claude Code refuses its full mode as root."""
        if self.name == "claude":
            self.start(None, {"engines": {"claude": {"allowed_tools": ["Bash"]}}})
        else:
            self.start("full")

    def session_of(self, asked):
        return re.search(r"↩️ .*[ ](\S+)$", self.bridge.final(asked).text)[1]


@pytest.fixture(params=ENGINES)
def engine(request, bridge):
    return Engine(request.param, bridge)


def test_it_answers_follows_up_and_resumes(engine, bridge):
    engine.start(None, {"footer": {"show_api_cost": True}})
    first = bridge.exchange(Say("Looking."), write(bridge.project / "a.txt", "a"))
    assert bridge.lines("a.txt") == ["a"]  # by default, edits in the project are free
    assert "% ctx" in bridge.final(first).text and "Looking." not in bridge.final(first).text
    assert "2.0k/100" in bridge.final(first).text
    processes = {process.pid for process in bridge.engine_processes()}

    second = bridge.exchange(tokens=(3000, 70))
    assert second.script.saw(first.script.answer) and "3.0k/70" in bridge.final(second).text
    assert processes & {process.pid for process in bridge.engine_processes()}

    bridge.reply_to("/cancel")
    bridge.until(lambda: not bridge.engine_processes(), "the session's end")
    third = bridge.exchange(tokens=(4000, 90))
    assert third.script.saw(second.script.answer) and "4.0k/90" in bridge.final(third).text
    assert first.script.answer not in bridge.final(third).text
    assert engine.session_of(third) == engine.session_of(first)


def test_a_request_is_denied_and_another_outlives_its_runner(engine, bridge):
    engine.start(engine.info.asking_mode)
    denied = bridge.ask(bash("echo no > denied.txt"))
    card = bridge.offered("Deny")
    assert card.marked("pre") == ["echo no > denied.txt"]
    bridge.tg.tap(card, "Deny")
    bridge.final(denied)

    asked = bridge.ask(EFFECT)
    card = bridge.see(lambda message: "effect.txt" in message.text and message.button("Approve"))
    kill([bridge.actor("runner")])
    assert not bridge.lines("effect.txt")
    bridge.tg.tap(card, "Approve")
    bridge.final(asked)
    assert bridge.lines("effect.txt") == ["once"] and not bridge.lines("denied.txt")


def test_a_steer_joins_the_turn_or_else_follows_it(engine, bridge):
    engine.start_unasked()
    first = bridge.hold()
    bridge.see("gate.sh")  # its row
    steer = bridge.ask(words="/steer also")
    bridge.see("Steered into" if engine.abilities.steering else "queued instead")
    bridge.gate.open()
    bridge.final(steer)
    bridge.settle()
    assert bool(bridge.finals(first)) != engine.abilities.steering
    assert steer.script.runs == 1 and len(bridge.finals(steer)) == 1


def test_a_cancel_leaves_no_orphan_and_keeps_the_session(engine, bridge):
    engine.start_unasked()
    first = bridge.exchange()
    bridge.hold()
    bridge.tg.say("/cancel")
    bridge.see("cancelled")
    bridge.until(lambda: not bridge.engine_processes(), "the engine's end")
    assert engine.name == "codex" or not any(map(is_alive, bridge.gate.pids()))
    assert bridge.exchange().script.saw(first.script.answer)


def test_an_unknown_session_and_an_api_error_are_survived(engine, bridge):
    engine.start()
    unknown = f"ses_{UNKNOWN[-12:]}" if engine.name == "opencode" else UNKNOWN
    first = bridge.exchange(words=f"{engine.info.resume_command(unknown)}\nplease")
    assert "couldn't be resumed" in bridge.final(first).text and first.script.runs == 1
    bridge.ask(Fail(400))
    assert bridge.see("scripted 400").text.startswith("error")
    assert bridge.exchange().script.saw(first.script.answer)


def test_a_command_allowed_for_the_session_is_not_asked_again_but_another_is(engine, bridge):
    engine.start(engine.info.asking_mode)
    asked = bridge.ask(EFFECT, EFFECT, bash("echo once >> other.txt"))
    card = bridge.offered("Allow for this session")
    assert "this exact command" in card.text
    bridge.see("▸ echo once >> effect.txt")
    bridge.tg.tap(card, "Allow for this session")
    card = bridge.see(lambda message: "other.txt" in message.text and message.button("Deny"))
    bridge.tg.tap(card, "Deny")
    bridge.final(asked)
    assert bridge.lines("effect.txt") == ["once", "once"] and not bridge.lines("other.txt")


def test_a_steer_does_not_cost_an_answer_that_was_finished(engine, bridge):
    if engine.name == "codex" or not engine.abilities.steering:
        pytest.skip("it cuts the answer off, or queues the steer")
    engine.start()
    first = bridge.ask(Say("slowly " * 25, seconds_per_word=0.2))
    bridge.see(lambda message: "slowly" in message.text)
    steer = bridge.ask(words="/steer also")
    bridge.final(steer)
    assert len(bridge.finals(first)) == 1


def test_a_prompt_may_start_with_a_path(engine, bridge):
    engine.start()
    assert bridge.exchange(words="/etc/hosts is wrong").script.saw("Telegram")
    assert bridge.exchange(words="/etc/fstab too").script.saw("/etc/fstab too")
