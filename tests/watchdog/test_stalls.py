"""The runner's side, with the watchdog's verdicts on a sample that the test chooses."""

import pytest

from actors.runner.engines.events import (
    Action,
    ActionEnded,
    Compacting,
    Described,
    QuotaReported,
    Retrying,
    Task,
    TasksChanged,
    TurnEnded,
    Wrote,
)
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Logged
from actors.watchdog.sample import Sample
from actors.watchdog.verdict import judge
from messages.runs import TurnFinished
from messages.screen import Remove, Show
from messages.watch import Judged, Silent
from tests.support.plain import PlainSession, words

INIT = {"type": "system", "subtype": "init", "session_id": "s1"}
BASH = Action(id="t1", kind="shell", tool="Bash", subject="make test")


class Watched(PlainSession):
    def stay_silent(self, seconds):
        for _ in range(seconds // 30):
            seen = len(self.sent(Silent))
            self.wait(30)
            for silent in self.sent(Silent)[seen:]:
                verdict = judge(silent, Sample())
                self.tell(Judged(runner="r", since=silent.since, **vars(verdict)))

    def notices(self, key):
        return [show for show in self.sent(Show) if show.key.startswith(key)]

    def removed(self, key):
        return [each.key for each in self.sent(Remove) if each.key.startswith(key)]

    def ask(self, tool, **given):
        request = {"subtype": "can_use_tool", "tool_name": tool, "input": given}
        self.read({"type": "control_request", "request_id": tool, "request": request})


@pytest.fixture
def run():
    run = Watched()
    run.prompt()
    run.read(INIT)
    return run


def test_a_run_that_talks_and_a_session_between_turns_never_wake_the_watchdog(run):
    for _ in range(20):
        run.wait(260)
        run.tell(Wrote(text="still here"))
    run.tell(TasksChanged(tasks=(Task(id="b", kind="shell", label="x"),)), TurnEnded(answer="ok"))
    run.wait(1000)
    assert not run.sent(Silent)


def test_a_stall_is_one_message_that_is_edited_and_goes_with_the_next_event(run):
    run.tell(BASH)
    run.stay_silent(780)
    first, second = run.notices("stall")
    assert first.key == second.key and not first.silent
    assert "Bash tool may be stuck (13 min, no CPU activity) (warned 2x)" in words(second)
    assert "Last: make test" in words(second) and second.buttons[0][0].data == "cancel:p1"
    run.tell(ActionEnded(id="t1"))
    assert run.removed("stall") == [first.key]
    run.stay_silent(300)
    assert run.sent(Silent)[-1].follows_tool_result
    assert run.shown("stall").key != first.key and "warned" not in run.text("stall")


def test_a_verdict_on_a_silence_that_has_ended_is_ignored(run):
    run.wait(300)
    run.tell(
        Wrote(text="back"),
        Judged(runner="r", since=run.sent(Silent)[-1].since, warnings={}, cancel="x"),
    )
    assert not run.sent(TurnFinished)


def test_a_stuck_run_is_cancelled_with_a_push_and_summed_up_in_the_log(run):
    run.stay_silent(300 + 9 * 180)
    assert "Auto-cancelled: session appears stuck (max_warnings)." in run.text("notice:stuck")
    assert not run.shown("notice:stuck").silent and run.removed("stall")
    assert run.sent(TurnFinished)[-1].outcome == "cancelled"
    run.tell(Exited(code=-9))
    (summary,) = (each.fields for each in run.sent(Logged) if each.event == "session.summary")
    assert summary == summary | {
        "stall_warnings": 10,
        "peak_idle_seconds": 1920,
        "followup_turns": 0,
        "cancelled": True,
        "ok": False,
    }


@pytest.mark.parametrize("wait", [Compacting(), Retrying(), QuotaReported(status="rejected")])
def test_an_expected_wait_says_nothing_for_half_an_hour(run, wait):
    run.tell(wait, Described(context_used=5))
    run.stay_silent(1770)
    assert not run.notices("stall")
    run.stay_silent(7200)
    assert "Still waiting for" in run.text("stall") and not run.sent(TurnFinished)


def test_a_monitor_excuses_a_silence(run):
    run.tell(TasksChanged(tasks=(Task(id="m", kind="monitor", label="deploy"),)))
    run.stay_silent(810)
    assert not run.notices("stall")


def test_lines_that_are_no_events_show_that_the_engine_works(run):
    for _ in range(100):
        run.read({"type": "assistant", "parent_tool_use_id": "t1", "novel": True})
        run.stay_silent(30)
    assert not run.notices("stall")


def test_a_mute_start_is_reported_after_a_minute():
    run = Watched()
    run.prompt()
    run.stay_silent(60)
    assert "has said nothing since it started" in run.text("stall")
    run.read(INIT)
    assert run.removed("stall")


@pytest.mark.parametrize(
    ("tool", "given", "label", "reminder"),
    [
        ("Bash", {"command": "ls"}, "Approve", "for your approval to use Bash (10 min)"),
        ("ExitPlanMode", {"plan": "- do it"}, "Approve", "for you to approve the plan (10 min)"),
        (
            "AskUserQuestion",
            {"questions": [{"question": "Which?", "options": [{"label": "Red"}]}]},
            "Red",
            "for your answer (10 min)\nWhich?",
        ),
    ],
)
def test_reminders_replace_one_another_until_the_answer(run, tool, given, label, reminder):
    run.ask(tool, **given)
    card = run.shown("approval")
    run.wait(599)
    assert not run.notices("reminder")
    run.wait(1)
    assert run.text("reminder") == f"⏳ Waiting {reminder}\nThe session is paused, not stuck."
    run.wait(1800)
    first, second = run.notices("reminder")
    assert "(40 min)" in words(second) and second.reply_to == card.key and not second.silent
    assert run.removed("reminder") == [first.key] and not run.sent(Silent)
    run.tap(card, label)
    assert run.removed("reminder") == [first.key, second.key]
    run.stay_silent(300)
    assert "No progress for 5 min" in run.text("stall") and len(run.notices("reminder")) == 2
