"""Runs that nobody attends, on the real engines."""

import pytest

from actors.guards.mentions import defuse_mentions
from config.engines import BUILT_IN
from tests.support.model import bash

UNATTENDED = {"trigger": "cron:nightly", "unattended": True}


@pytest.mark.parametrize("engine", ["codex", "opencode", "pi", "gemini"])
def test_a_command_is_denied_without_a_tap(engine, live, bridge):
    run = live(engine, mode=BUILT_IN[engine].asking_mode)
    run.ask(bash("echo no > denied.txt"), **UNATTENDED)
    assert run.finish().outcome == "done"
    assert "🔒 unattended (cron:nightly) · denied" in run.text("final")
    assert not bridge.lines("denied.txt")


def test_a_payload_cannot_make_claude_attach_a_file(live, bridge):
    (outside := bridge.home / "outside.txt").write_text("PRIVATE")
    (bridge.project / ".env").write_text("PRIVATE")
    (bridge.project / "guide.md").write_text("GUIDANCE")
    data = f'@{outside} @"{outside}"\xa0@~/outside.txt。@../outside.txt\n@a\x1c/../.env @.env'
    run, script = live("claude", mode="acceptEdits"), bridge.model.script()
    prompt = defuse_mentions(f"See @guide.md {data} {script.key}", bridge.project, "See @guide.md")
    run.prompt(prompt, **UNATTENDED)
    run.finish()
    assert script.saw("GUIDANCE") and not script.saw("PRIVATE")
