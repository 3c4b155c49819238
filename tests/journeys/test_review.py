"""Reviewing a turn from the phone, and moving between it and a terminal."""

import subprocess

import pytest

from tests.support.bridge import UNASKED, telegram
from tests.support.model import Wait, bash

FULL = {"engines": {"codex": {"permission_mode": "full"}}}
IN_A_TERMINAL = {
    "claude": ("claude", "-p"),
    "codex": ("codex", "exec"),
    "opencode": ("opencode", "run", "--title", "Begun at the desk"),
    "pi": ("pi", "-p"),
    "gemini": ("gemini", "-p"),
}


@pytest.mark.parametrize(("engine", "branch"), [("claude", ""), ("codex", "side")])
def test_a_turn_is_reviewed_and_undone(bridge, tg, engine, branch):
    bridge.start(UNASKED, FULL, {"default_engine": engine}, telegram(forward_coalesce_s=1))
    folder = bridge.project / ".worktrees" / branch if branch else bridge.project
    words = f"@{branch} please" if branch else "please"
    bridge.exchange(Wait(2), bash("echo more >> README.md; echo new > notes.txt"), words=words)
    final = bridge.offered("Undo")
    assert "2 files +2 −0" in final.text
    assert "+more" in bridge.reply_to("/diff").text
    assert "+more" in bridge.cli("chat", "/diff", cwd=folder).stdout
    tg.tap(final, "Undo")
    tg.tap(bridge.see("delete notes.txt"), "Undo")
    bridge.see("Undone: 2 files restored")
    assert bridge.git("status", "--porcelain", cwd=folder) == ""
    assert bridge.exchange(words=words).script.saw("README.md, notes.txt")
    tg.tap(bridge.reply_to("/undo"), "Redo")
    bridge.see("Redone")
    assert (folder / "notes.txt").read_text() == "new\n"


@pytest.mark.parametrize("engine", IN_A_TERMINAL)
def test_a_session_begun_in_a_terminal_is_continued_and_forked(bridge, tg, engine):
    env = bridge.env | {"PWD": str(bridge.project)}
    command = [*IN_A_TERMINAL[engine], "Begun at the desk"]
    subprocess.run(command, cwd=bridge.project, env=env, stdin=subprocess.DEVNULL, check=True)
    bridge.start({"keep_warm": False})
    listed = bridge.reply_to("/sessions")
    assert f"1. Begun at the desk\n{engine}" in listed.text
    tg.tap(listed, "Begun at the desk")
    bridge.see("Continuing")
    assert bridge.exchange(words="second").script.saw("Begun at the desk")
    if engine != "gemini":
        assert bridge.exchange(words="/fork third").script.saw("Begun at the desk")
    listed = bridge.reply_to("/sessions")
    assert len(listed.buttons) == (1 if engine == "gemini" else 2)
    assert "Telegram bridge" not in listed.text


def test_resume_hands_the_session_to_a_terminal(bridge):
    bridge.start(UNASKED)
    assert "no session yet" in bridge.cli("resume").stderr
    asked = bridge.hold()
    assert "still working" in bridge.cli("resume").stderr
    bridge.gate.open()
    resume_line = bridge.final(asked).text.rpartition("↩️ claude ")[2]
    interface = bridge.home / "bin" / "claude"
    interface.write_text('#!/bin/sh\necho "$(pwd) $*"\n')
    interface.chmod(0o755)
    assert bridge.cli("resume", cwd=bridge.home).stdout == f"{bridge.project} {resume_line}\n"
    assert not [each for each in bridge.engine_processes() if "claude" in each.name()]


def test_commands_status_and_an_edit(bridge, tg):
    script = bridge.model.script()
    (folder := bridge.project / ".claude" / "commands").mkdir(parents=True)
    (folder / "lint.md").write_text(f"Lint it {script.key}")
    bridge.start(UNASKED)
    tg.say("/commands")
    tg.tap(bridge.offered("/lint"), "/lint")
    bridge.see(script.answer)
    bridge.hold()
    queued, meant = bridge.ask(), bridge.model.script()
    bridge.see("Queued")
    tg.edit(queued.message, f"please {meant.key}")
    bridge.see("Updated the queued prompt")
    status = bridge.reply_to("/status")
    assert "2 runs" in status.text and meant.key in status.text
    tg.tap(status, "Cancel 1")
    bridge.see(meant.answer)
    assert not queued.script.requests
