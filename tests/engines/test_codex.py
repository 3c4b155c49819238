import os
import signal

import tomlkit

from actors.runner.engines.events import Warned
from config.engines import EngineSettings
from messages.runs import TurnFinished
from tests.support.model import Say, Tool, bash, write

CHOICES = [{"label": name, "description": name} for name in ("SQLite", "Postgres")]
QUESTION = {"id": "db", "header": "Database", "question": "Which one?", "options": CHOICES}


def configure(bridge, **settings):
    path = bridge.home / ".codex" / "config.toml"
    path.write_text(tomlkit.dumps(settings) + path.read_text())


def test_a_plan_is_questioned_approved_and_only_then_carried_out(live, bridge):
    run = live("codex", mode="plan")
    planning = run.ask(
        bash("echo early > early.txt"),
        Tool("request_user_input", {"questions": [QUESTION]}),
        Say("<proposed_plan>\nUse the database.\n</proposed_plan>"),
    )
    run.choose("Postgres")
    run.card("Approve")
    assert planning.saw('["Postgres"]') and not bridge.lines("early.txt")

    work = bridge.model.script(write(bridge.project / "a.txt", "a"))
    planning.answer, planning.replies = work.answer, [*planning.replies[:2], *work.replies]
    assert "Use the database." in run.choose("Approve")
    assert work.answer in run.finish().answer
    assert bridge.lines("a.txt") == ["a"] and len(run.sent(TurnFinished)) == 1


def test_a_question_that_does_not_wait_is_answered_as_a_message(live, bridge):
    run = live("codex", model="gpt-6.2-sol")
    questions = [{"title": "Which one?", "options": ["SQLite", "Postgres"]}]
    run.exchange(Tool("request_user_input_async", {"questions": questions}))
    run.choose("SQLite")
    assert run.finish().answer == "Noted."
    assert "Which one?: SQLite" in bridge.model.requests[-1]


def test_a_stricter_sandbox_of_the_users_is_kept(live, bridge):
    configure(bridge, sandbox_mode="read-only")
    live("codex").exchange(bash("echo no > a.txt"))
    assert not bridge.lines("a.txt")


def test_a_sandbox_in_extra_args_is_not_ignored(live, bridge):
    run = live("codex", table=EngineSettings(extra_args=("-s", "read-only")))
    run.exchange(bash("echo no > a.txt"))
    assert not bridge.lines("a.txt") and not run.events(Warned)


def test_a_profile_applies_and_a_missing_one_is_named(live, bridge):
    run = live("codex", table=EngineSettings(profile="quick"))
    run.ask()
    assert run.finish().outcome == "error" and "quick.config.toml" in run.text("final")
    (bridge.home / ".codex" / "quick.config.toml").write_text('developer_instructions = "Be quick"')
    assert live("codex", table=EngineSettings(profile="quick")).exchange().saw("Be quick")


def test_a_session_that_is_open_elsewhere_is_kept(live):
    first = live("codex")
    first.exchange()
    second = live("codex", ref={"id": first.session.ref.id})
    second.ask()
    assert second.finish().session.id == first.session.ref.id
    assert "open in another Codex" in second.text("final")


def test_by_default_a_command_asks_only_to_leave_the_sandbox(live, bridge):
    outside = bridge.home / "outside.txt"
    escalated = {"cmd": f"touch {outside}", "sandbox_permissions": "require_escalated"}
    run = live("codex")
    run.ask(bash("echo in > a.txt"), Tool("exec_command", escalated | {"justification": "Why"}))
    assert "Why" in run.choose("Approve") and bridge.lines("a.txt") == ["in"]
    assert run.finish().outcome == "done" and outside.exists()


def test_an_unattended_plan_is_the_answer_and_is_not_asked_for_again(live, bridge):
    run = live("codex", mode="plan")
    plan = Say("<proposed_plan>\nUse the database.\n</proposed_plan>\n")
    run.ask(plan, trigger="cron:nightly", unattended=True)
    assert "Use the database." in run.finish().answer
    assert len(bridge.model.requests) == 1 and "denied plan" in run.text("final")


def test_a_terminated_codex_is_not_resumed_but_offers_to_continue(live):
    run = live("codex", mode="ask")
    run.ask(bash("echo x > a.txt"))
    run.card("Approve")
    os.kill(run.process.spool.engine_pid, signal.SIGTERM)
    assert run.finish().outcome == "interrupted" and run.card("Continue")
    assert not run.session.leftovers()
