"""What is hard to make a real engine say, on plain sessions where the test plays the engine."""

import json
from pathlib import Path

import pytest

from actors.runner.engines.codex import items
from actors.runner.engines.events import Action, ApprovalAsked, Change
from actors.runner.engines.gatekeeper import Gatekeeper
from messages.incoming import Said
from messages.runs import TurnFinished, Warm
from messages.sessions import CommandsListed, ListCommands
from messages.system import RunsChanged
from tests.support.plain import PRIVATE, PlainSession

JUNK = (b"a banner", b"[1]", {"id": 99, "result": {}}, {"method": "session/update"}, {"type": 1})


def reply(run, method, **answer):
    asked = [line for line in map(json.loads, run.written) if line.get("method") == method][-1]
    run.read({"id": asked["id"], **answer})


@pytest.mark.parametrize("engine", ["codex", "opencode", "gemini"])
def test_no_line_leaves_either_side_waiting(engine):
    run = PlainSession(engine=engine, mode="edit")
    run.prompt()
    run.read(*JUNK, {"id": 0, "method": "fs/write_text_file", "params": {}})
    assert json.loads(run.written[-1])["error"]["code"] == -32601
    reply(run, "initialize", result={"codexHome": "/home"})
    reply(run, "config/read" if engine == "codex" else "session/new", result={"odd": True})
    assert "cannot read" in run.text("final") and not run.session.lifetime.is_open


def test_opencode_2_is_refused_at_its_handshake_and_the_session_is_kept():
    run = PlainSession(engine="opencode", mode="edit")
    run.prompt(session=run.ref.but(id="ses_1"))
    reply(run, "initialize", result={"agentInfo": {"version": "2.1.0"}})
    assert "isn't supported yet" in run.text("final")
    assert run.sent(TurnFinished)[0].session.id == "ses_1"


def test_pi_keeps_the_answer_that_a_steer_came_too_late_for():
    def run_to(words):
        usage = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 1)
        said = {"role": "assistant", "stopReason": "stop", "usage": usage | {"cost": {"total": 0}}}
        yield {"type": "agent_start"}
        yield {"type": "message_start", "message": {"role": "user"}}
        content = [{"type": "text", "text": words}]
        yield {"type": "message_end", "message": said | {"content": content}}
        yield {"type": "agent_end"}

    run = PlainSession(engine="pi", mode="edit")
    run.prompt()
    state = {"sessionId": "s", "messageCount": 0}
    run.read({"type": "response", "id": json.loads(run.written[0])["id"], "data": state})
    run.prompt(steer=True)
    run.read(*run_to("First"), *run_to("Second"))
    assert [finished.answer for finished in run.sent(TurnFinished)] == ["First", "Second"]


def test_codex_reports_both_windows_of_its_quota():
    limits = {
        "primary": {"usedPercent": 95, "windowDurationMins": 300, "resetsAt": 5},
        "secondary": {"usedPercent": 34, "windowDurationMins": 10080},
    }
    quotas = items.notices("account/rateLimits/updated", {"rateLimits": limits})
    assert [(each.window, each.status) for each in quotas] == [("5h", "warning"), ("7-day", "fine")]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("/bin/bash -lc 'cat a | sh; rm b'", "cat a | sh; rm b"),
        ("./bash -lc ls", "./bash -lc ls"),
        ("/bin/sh -c ls extra", "/bin/sh -c ls extra"),
    ],
)
def test_only_the_systems_shell_is_left_out_of_a_codex_command(command, shown):
    assert items.unwrapped(command) == shown


def test_a_dialog_of_pi_that_cannot_be_read_is_refused():
    run = PlainSession(engine="pi", mode="edit")
    run.prompt()
    run.read({"type": "extension_ui_request", "id": "d", "title": "untether:approval"})
    refusal = {"type": "extension_ui_response", "id": "d", "cancelled": True}
    assert json.loads(run.written[-1]) == refusal


def test_opencodes_commands_are_listed_only_once_it_has_named_them():
    run = PlainSession(engine="opencode", mode="full")
    said = Said(id="s", place=PRIVATE, sender=1, message_id=1, text="/commands")
    run.tell(ListCommands(runner="runner:abc", said=said, session=run.ref, options=run.options))
    reply(run, "initialize", result={})
    modes = {"currentModeId": "build", "availableModes": []}
    reply(run, "session/new", result={"sessionId": "s", "modes": modes})
    update = {"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "init"}]}
    run.read({"method": "session/update", "params": {"update": update}})
    (listed,) = run.sent(CommandsListed)
    assert [command.name for command in listed.commands] == ["compact", "init"]


def test_the_status_of_a_run_has_its_cost_so_far():
    run = PlainSession(engine="opencode", mode="edit")
    run.prompt()
    for _ in range(2):
        run.read({"method": "untether/step", "params": {"cost": 0.25}})
    assert [changed.runs[0].cost for changed in run.sent(RunsChanged)] == [None, 0.25, 0.5]


@pytest.mark.parametrize(
    ("path", "asks"),
    [
        ("src/a.py", False),
        ("../a.py", True),
        (".GIT/hooks/pre-commit", True),
        (".claude/settings.json", True),
        (".codex/config.toml", True),
        (".mcp.json", True),
    ],
)
def test_an_edit_that_could_run_a_command_asks_even_in_edit_mode(path, asks):
    edit = Action(id="a", kind="edit", changes=(Change(path=path),))
    verdict = Gatekeeper(Path("/work")).judge("edit", ApprovalAsked(id="a", action=edit))
    assert isinstance(verdict, ApprovalAsked) == asks


def test_an_opencode_that_an_earlier_version_started_is_replayed_as_it_was_spoken_to():
    run = PlainSession(engine="opencode", mode="edit")
    run.tell(Warm(runner="runner:abc", session=run.ref, options=run.options))
    run.read({"method": "untether/loaded", "params": {}})
    reply(run, "initialize", result={})
    assert [json.loads(line)["method"] for line in run.written] == ["initialize", "session/new"]
