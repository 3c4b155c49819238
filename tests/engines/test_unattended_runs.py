"""Runs that nobody attends, on the real engines."""

import pytest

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
