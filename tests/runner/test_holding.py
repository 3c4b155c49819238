"""How long a session stays open, and what it says when it closes over work."""

import pytest

from actors.runner.session.closing import BUDGET
from actors.runner.session.inputs import Exited, Tick
from actors.runner.session.part import Logged
from config.runs import Watchdog
from messages.runs import Cancel
from messages.system import WindDown
from tests.support.claude import at_work, waiting_for
from tests.support.plain import START


def closes_after(run, seconds):
    run.wait(START + seconds - 1 - run.session.now)
    assert run.is_open
    run.wait(1)
    assert not run.is_open


def schedule_wakeup(run, at):
    run.call("ScheduleWakeup", delaySeconds=60)
    run.returns(tool_use_result={"scheduledFor": int(1000 * at)})


def start_hook(run):
    run.system("hook_started", hook_id="h", hook_event="Stop")
    run.answer()


def test_with_no_work_it_closes_silently_after_a_minute():
    run = waiting_for()
    closes_after(run, 60)
    run.tell(Exited(code=0))
    assert not run.messages("notice")


def test_work_that_makes_no_progress_is_stopped_and_named():
    run = waiting_for("build")
    closes_after(run, 1800)
    assert "1 stopped (background hold limit reached)" in run.text("tasks")
    run.tell(Exited(code=0))
    warning, way_on = run.messages("notice")
    assert run.texts("notice")[0].startswith(
        "⏳ Closing session — 1 background task still running with no progress for 30 min: "
        "build. Stopping it."
    )
    assert run.text("notice") == "↩️ Reply to continue in the same session.\n↩️ claude --resume s1"
    assert (warning.silent, way_on.silent, warning.reply_to) == (False, True, 100)


def progress(run):
    run.system("task_progress", task_id="job", usage={"total_tokens": 5})


def output(run):
    assert run.session.tasks.output_files == ["/tmp/job.output"]
    run.tell(Tick(written_at=run.session.now))


def turn(run):
    run.wake("Still here.")


@pytest.mark.parametrize(
    ("activity", "rearms", "seconds"),
    [
        (progress, True, 2801),
        (output, True, 2801),
        (progress, False, 1800),
        (output, False, 1800),
        (turn, False, 2801),
    ],
)
def test_activity_restarts_the_hold(activity, rearms, seconds):
    run = waiting_for("job", watchdog=Watchdog(bg_hold_rearm_on_progress=rearms))
    run.wait(1000)
    activity(run)
    closes_after(run, seconds)


def test_an_agent_in_a_tool_call_is_active():
    run = waiting_for("job", tool="Agent")
    run.call("Bash", parent="job")
    run.wait(4999)
    run.returns(parent_tool_use_id="job")
    closes_after(run, 6800)


@pytest.mark.parametrize(
    ("timeout", "honoured", "seconds"), [(3000, True, 3060), (9e4, True, 7260), (3000, False, 1800)]
)
def test_a_declared_timeout_is_waited_for(timeout, honoured, seconds):
    run = at_work(watchdog=Watchdog(bg_hold_declared_waits=honoured))
    run.launch("build", timeout=int(timeout * 1000))
    run.answer()
    closes_after(run, seconds)


def test_a_wake_up_holds_the_session_and_replies_to_its_prompt():
    run = at_work()
    schedule_wakeup(run, START + 3600)
    run.answer()
    run.begin()
    run.answer()
    run.wait(3600)
    run.read({"type": "command_lifecycle", "state": "started", "wakeup_source": "loop_wakeup"})
    run.wake("Checked.")
    assert "⏰ Scheduled wake-up\n\nChecked." in run.text("final")
    assert (run.shown("final").silent, run.shown("final").reply_to) == (False, 100)
    closes_after(run, 3660)


@pytest.mark.parametrize(("then", "seconds"), [(START + 200, 260), (0, 60)])
def test_a_wake_up_that_never_comes_or_is_called_off_lets_go(then, seconds):
    run = at_work()
    schedule_wakeup(run, START + 900)
    schedule_wakeup(run, then)
    run.answer()
    closes_after(run, seconds)


def test_a_background_hook_holds_the_session_for_its_feedback():
    run = at_work()
    run.launch("build")
    start_hook(run)
    run.wait(300)
    run.system("hook_response", hook_id="h", hook_event="Stop", exit_code=2)
    run.wake("Fixed.")
    assert "🪝 Hook feedback — Stop\n\nFixed." in run.text("final")
    assert not run.shown("final").silent


def test_a_hook_that_takes_too_long_is_reported_lost():
    run = at_work()
    start_hook(run)
    closes_after(run, 630)
    assert "1 background hook still running (Stop). Any feedback is lost." in run.text("notice")


def test_a_hook_that_is_cancelled_with_its_turn_is_no_background_work():
    run = at_work()
    run.system("hook_started", hook_id="h", hook_event="PreToolUse")
    run.tell(Cancel(runner="r"))
    assert not run.messages("notice")


def test_a_blocking_stop_hook_never_replaces_the_answer():
    run = at_work()
    run.read(
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "The answer."}]}},
        {"type": "user", "hook_feedback": {"event": "Stop"}},
    )
    run.answer("Tests run.")
    assert "The answer.\n\nTests run." in run.text("final")


def test_an_open_request_outlasts_every_limit():
    run = waiting_for("job", tool="Agent")
    run.ask("Bash", command="make")
    run.wait(10 * 3600)
    assert run.is_open and not run.messages("notice")
    run.tap(next(show for show in run.messages() if "make" in str(show.body)), "Approve")
    closes_after(run, 10 * 3600 + 601)


def test_the_time_limit_warns_first_and_offers_to_continue():
    run = at_work(watchdog=Watchdog(live_session_max_s=3600))
    run.launch("build")
    run.wait(2999)
    assert not run.messages("notice")
    run.wait(1)
    assert "time limit (1h 00m) in 10 min" in run.text("notice") and not run.shown("notice").silent
    closes_after(run, 3600)
    assert "Interrupted: session time limit reached" in run.text("final")
    assert run.shown("final").buttons[0][0].label == "▶️ Continue"
    assert "still running at the session time limit: build" in run.text("notice")


def test_near_the_time_limit_the_next_prompt_gets_a_new_process():
    run = at_work(watchdog=Watchdog(live_session_max_s=3600))
    queued = run.prompt()
    run.wait(3100)
    run.answer()
    assert not run.is_open and run.session.leftovers() == [queued]


@pytest.mark.parametrize(
    ("close", "reason", "notice"),
    [
        (lambda run: run.tell(Cancel(runner="r")), "cancelled", "⏹ Stopped 2 background tasks"),
        (
            lambda run: run.tell(Cancel(runner="r", reason="new session started")),
            "new session started",
            "⏹ Stopped 2 background tasks",
        ),
        (
            lambda run: run.prompt(options=run.options.but(mode="bypassPermissions")),
            "chat settings changed",
            "⚙️ Settings changed — stopping 2 background tasks: a · b.",
        ),
        (
            lambda run: run.tell(WindDown(end_engines=True)),
            "the bridge was stopped",
            "🔄 The bridge is stopping",
        ),
        (
            lambda run: (run.session.lifetime.close(BUDGET), run.wait(0)),
            "cost budget reached",
            "⏳ Closing session — 2 background tasks still running at the cost budget",
        ),
    ],
)
def test_every_way_of_closing_ends_the_status_message(close, reason, notice):
    run = waiting_for("a", "b")
    close(run)
    assert f"⏹️ background tasks ended · 2 stopped ({reason})" in run.text("tasks")
    assert run.text("notice").startswith(notice)
    run.tell(Exited(code=0))
    assert run.session.due() is None and run.presenter.due() is None


def test_a_session_that_had_to_be_killed_says_so():
    run = waiting_for("build")
    run.tell(Cancel(runner="r"), Exited(code=-9))
    assert run.text("notice").startswith("⚠️ The session didn't stop cleanly")


@pytest.mark.parametrize("reports_first", [False, True])
def test_a_session_killed_from_outside_gets_one_notice(reports_first):
    run = waiting_for("a", "b")
    if reports_first:
        run.finish("a", "stopped")
    run.tell(Exited(code=143))
    assert run.texts("notice") == [
        "⚠️ The Claude session ended unexpectedly (terminated by SIGTERM / exit 143) — "
        "2 background tasks were stopped: a · b.\n↩️ Reply to continue in the same session.\n"
        "↩️ claude --resume s1"
    ]
    assert run.texts("tasks")[0].startswith("⏹️ background tasks ended · 2 stopped (session ended")
    assert len(run.messages("tasks")) == 1


def test_without_live_sessions_work_gets_the_idle_timeout():
    run = waiting_for("build", watchdog=Watchdog(live_sessions=False))
    closes_after(run, 600)
    assert run.texts("notice")[0].startswith("✓ turn complete · session closed after 10m idle")
    logged = [each.event.removeprefix("claude.post_result_idle.") for each in run.sent(Logged)]
    assert logged == ["armed", *["tick"] * 19, "closing_stdin"]


def test_without_live_sessions_the_last_report_still_arrives():
    run = waiting_for("build", watchdog=Watchdog(live_sessions=False))
    run.finish("build")
    run.wait(1)
    run.wake("Built.", "build")
    assert "Built." in run.text("final")
    closes_after(run, 7)
