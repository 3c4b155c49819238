"""Approvals, plans and questions, with the real Claude Code."""

import re

from tests.support.bridge import ASKING, claude, telegram
from tests.support.model import Say, Tool, bash, write
from tests.support.telegram import OWNER

EFFECT = bash("echo once >> effect.txt")
PLAN = Tool("Write", lambda text: {"file_path": plan_file(text), "content": "- Write the file"})


def plan_file(request):
    return re.findall(r"/[^\s\"`\\]*/plans/[\w-]+\.md", request)[-1]


def question(text, *labels, multiple=False):
    options = [{"label": label, "description": f"Take {label}"} for label in labels]
    return {"question": text, "header": "Choice", "multiSelect": multiple, "options": options}


def test_a_command_runs_once_however_often_approve_is_tapped(bridge):
    bridge.start(ASKING)
    asked = bridge.ask(EFFECT)
    card = bridge.offered("Approve")
    assert card.marked("pre") == ["echo once >> effect.txt"] and not card.silent
    assert not bridge.lines("effect.txt")
    data = card.button("Approve")
    assert bridge.toast(card, "Approve") == "Approved"
    assert bridge.toast(card, "Approve", data=data) == "Already answered"
    bridge.final(asked)
    assert bridge.lines("effect.txt") == ["once"]
    assert not bridge.see("✅ Approved").buttons


def test_a_reply_denies_with_its_reason(bridge):
    bridge.start(ASKING)
    asked = bridge.ask(EFFECT)
    bridge.tg.say("use the other file", reply_to=bridge.offered("Deny"))
    bridge.final(asked)
    assert asked.script.saw("use the other file") and not bridge.lines("effect.txt")


def test_allowing_for_the_session_writes_no_lasting_rule(bridge):
    bridge.start(ASKING)
    asked = bridge.ask(write(bridge.project / "a.txt", "a"), write(bridge.project / "b.txt", "b"))
    card = bridge.offered("Allow for this session")
    assert "every edit in this project" in card.text
    bridge.tg.tap(card, "Allow for this session")
    bridge.final(asked)
    assert bridge.lines("b.txt") == ["b"] and not (bridge.project / ".claude").exists()


def test_by_default_edits_are_free_and_commands_ask(bridge):
    bridge.start()
    bridge.ask(write(bridge.project / "a.txt", "a"), bash("sh -c 'echo hello'"))
    assert "echo hello" in bridge.offered("Approve").text
    assert bridge.lines("a.txt") == ["a"]


def test_only_the_originator_answers_when_asked_to(bridge):
    bridge.start(
        ASKING, telegram(chat_id=-5, allowed_user_ids=[OWNER, 7], approval_originator_only=True)
    )
    bridge.ask(EFFECT, chat=-5)
    card = bridge.offered("Approve", chat=-5)
    assert "who started this run" in bridge.toast(card, "Approve", user=7)
    assert "not allowed" in bridge.toast(card, "Approve", user=8)
    assert not bridge.lines("effect.txt")


def test_questions_take_several_choices_and_typed_answers(bridge):
    bridge.start()
    questions = [question("Which checks?", "Lint", "Types", "Docs", multiple=True)]
    questions.append(question("Which colour?", "Teal", "Amber"))
    asked = bridge.ask(Tool("AskUserQuestion", {"questions": questions}))
    card = bridge.see("Question 1 of 2")
    for label in ("Lint", "Docs", "Done"):
        bridge.toast(card, label)
    bridge.see("Question 2 of 2")
    bridge.tg.say("a deep red")
    bridge.final(asked)
    assert asked.script.saw("Lint, Docs") and asked.script.saw("a deep red")
    assert "A: a deep red" in bridge.see("All questions answered").text


def test_a_plan_is_outlined_approved_and_lasts_one_reply(bridge):
    bridge.start()
    assert "plan" in bridge.reply_to("/planmode on").text
    outline = Say("The outline. " * 20)
    work = write(bridge.project / "done.txt", "yes")
    asked = bridge.ask(PLAN, Tool("ExitPlanMode"), outline, Tool("ExitPlanMode"), work)
    card = bridge.offered("Outline")
    assert "Write the file" in card.text
    bridge.tg.tap(card, "Outline")
    card = bridge.offered("discuss")
    assert "The outline." in card.text and not bridge.lines("done.txt")
    bridge.tg.tap(card, "Approve Plan")
    assert "📋 Plan (approved):" in bridge.final(asked).text
    assert bridge.lines("done.txt") == ["yes"]
    bridge.ask(write(bridge.project / "next.txt", "no"))
    bridge.see(lambda m: "next.txt" in m.text and m.button("Deny"))


def test_plan_auto_approves_the_plan_but_not_commands(bridge):
    bridge.start(claude(permission_mode="plan-auto"))
    bridge.ask(PLAN, Tool("ExitPlanMode"), bash("sh -c 'echo hello'"))
    assert "wants to run a command" in bridge.offered("Approve").text


def test_shell_runs_a_command_once_it_is_approved(bridge):
    bridge.start()
    bridge.tg.say("/shell echo '*a* `b` <c>' && git status --short --branch")
    bridge.tg.tap(bridge.offered("Approve"), "Approve")
    assert bridge.see("done · shell").marked("pre") == ["*a* `b` <c>\n## main"]
