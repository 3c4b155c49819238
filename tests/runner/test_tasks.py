"""Background tasks, their status message, and the turns that they wake."""

import pytest

from config.runs import Progress
from messages.background import StopTask, TasksRunning, Will
from messages.runs import TurnFinished
from messages.screen import Show
from tests.support.claude import at_work, waiting_for
from tests.support.plain import words


def rows(run):
    """The status message without its resume line."""
    return run.text("tasks").splitlines()[:-1]


def labels(show):
    return [button.label for row in show.buttons for button in row]


def stop(run, index=0):
    key = run.shown("tasks").buttons[index][0].data.removeprefix("task:")
    run.tell(StopTask(runner="runner:abc", key=key))


def test_a_working_turn_lists_its_tasks_oldest_first():
    run = at_work(progress=Progress(background_tasks_max_rows=2))
    run.launch("verifier", "Agent")
    run.wait(127)
    run.launch("gh run watch")
    run.launch("third")
    run.call("Bash", "inner", parent="verifier", command="pytest")
    usage = {"total_tokens": 52_000, "tool_uses": 7}
    run.system("task_progress", task_id="verifier", description="Running tests", usage=usage)
    run.wait(65)
    assert (
        "⏳ background (3)\n🤖 verifier · 3m12s · 52k tok · 7 tools · Running tests\n"
        "🐚 gh run watch · 1m05s\n+1 more"
    ) in run.text("progress")
    assert "pytest" not in run.text("progress")
    assert labels(run.shown("progress")) == ["⏹ Stop verifier", "⏹ Stop gh run watch", "cancel"]


def test_an_agents_own_task_shows_only_once_the_agent_has_ended():
    run = waiting_for("survey", tool="Agent")
    run.launch("build", parent="survey")
    assert rows(run) == ["⏳ background (1)", "🤖 survey · 1s"]
    run.finish("survey", usage={"total_tokens": 48_000})
    assert rows(run) == ["⏳ background (1) · 1 done", "🐚 build · 0s", "✅ survey · 1s · 48k tok"]


def test_one_silent_status_message_replies_to_the_prompt_and_keeps_time():
    run = waiting_for("build")
    status = run.shown("tasks")
    assert status.silent and status.reply_to == 100
    stated = len(run.sent(Show))
    run.wait(29)
    assert len(run.sent(Show)) == stated
    run.wait(1)
    assert rows(run) == ["⏳ background (1)", "🐚 build · 31s"]
    run.begin()
    run.launch("lint")
    run.answer()
    assert len(run.messages("tasks")) == 1 and len(run.sent(TasksRunning)[-1].keys) == 2


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        (["completed"], ["✅ background task done", "✅ t0 · 1s"]),
        (["completed"] * 2, ["✅ all 2 background tasks done", "✅ t0 · 1s", "✅ t1 · 1s"]),
        (["failed"], ["❌ background tasks ended · 1 failed", "❌ t0 failed · 1s"]),
        (
            ["completed", "stopped"],
            ["⏹️ background tasks ended · 1 done · 1 stopped", "✅ t0 · 1s", "⏹️ t1 stopped · 1s"],
        ),
    ],
)
def test_the_last_header_says_how_they_ended(statuses, expected):
    run = waiting_for(*(f"t{number}" for number in range(len(statuses))))
    for number, status in enumerate(statuses):
        run.finish(f"t{number}", status)
    assert rows(run) == expected
    assert run.shown("tasks").durable and not run.shown("tasks").buttons
    assert run.sent(TasksRunning)[-1].keys == ()


def test_a_task_that_ends_within_its_turn_gets_no_message():
    run = at_work()
    run.launch("build")
    run.finish("build")
    run.answer()
    run.wait(100)
    assert not run.messages("tasks") and not run.messages("notice") and not run.is_open


def test_with_the_display_off_each_report_is_a_message():
    run = waiting_for("a", "b", progress=Progress(show_background_tasks=False))
    run.finish("a")
    run.wake("A is done.", "a")
    assert not run.messages("tasks") and not run.shown("final").silent
    assert "A is done." in run.text("final")


def test_stop_ends_one_task_and_notifies_nobody():
    run = waiting_for("build")
    stop(run)
    stop(run)
    assert run.controls("stop_task") == [{"subtype": "stop_task", "task_id": "build"}]
    run.finish("build", "stopped")
    run.wait(10)
    assert len(run.messages("tasks")) == 1 and "⏹️ build stopped" in run.text("tasks")


def test_a_runner_that_cannot_go_on_still_ends_the_status_message():
    run = waiting_for("build")
    counted, status = run.sent(Will)[-1].mail
    assert counted.keys == () and status.key == run.shown("tasks").key and not status.buttons
    assert "1 stopped (session ended unexpectedly)" in words(status)
    run.finish("build")
    assert run.sent(Will)[-1].mail == ()


def test_short_reports_fold_and_the_last_is_pushed_to_its_own_prompt():
    run = waiting_for("a")
    run.begin()
    run.launch("b")
    run.answer()
    run.begin()
    run.answer()
    run.finish("a")
    run.wake("A **passed**.", "a")
    run.wake("A **passed**.", "a")
    assert rows(run)[2:] == ["✅ a · 1s", "   ↳ A **passed**."]
    assert len(run.messages("final")) == 3 and run.sent(TurnFinished)[-1].key is None
    assert run.shown("tasks").durable
    run.finish("b")
    run.wake("B passed.", "b")
    final = run.shown("final")
    assert "🔔 Background task finished — b\n\nB passed." in words(final)
    assert not final.silent and final.reply_to == 101
    run.wait(10)
    assert len(run.messages("tasks")) == 1


def test_a_wake_turn_right_after_the_answer_folds_too():
    run = at_work()
    run.launch("log", "Monitor")
    run.answer()
    run.wake("A line came.")
    assert rows(run) == ["⏳ background (1)", "📡 log · 0s", "   ↳ A line came."]


def use(*names):
    def act(run):
        for number, name in enumerate(names):
            run.call(name, f"u{number}")
            run.returns(f"u{number}")

    return act


def add_budget_line(run):
    run.session.turns.current.footnotes.append("⚠️ Run cost")


@pytest.mark.parametrize(
    ("act", "answer", "fields", "folds"),
    [
        (use(), "x" * 300, {}, True),
        (use(), "x" * 301, {}, False),
        (use("Read", "Grep", "TaskOutput"), "ok", {}, True),
        (use("Read", "Read", "Glob", "Read"), "ok", {}, False),
        (use("Bash"), "ok", {}, False),
        (use(), "Shall I deploy?", {}, False),
        (use(), "Broken", {"is_error": True}, False),
        (add_budget_line, "ok", {}, False),
        (lambda run: run.read({"type": "user", "refusal_retry": True}), "ok", {}, False),
    ],
)
def test_what_folds(act, answer, fields, folds):
    run = waiting_for("a", "b")
    run.finish("a")
    run.init()
    act(run)
    run.report(answer, "a", **fields)
    assert (answer in run.text("tasks"), answer in run.text("final")) == (folds, not folds)
    assert not run.shown("final").silent


def test_folding_stops_before_the_status_message_overflows():
    run = waiting_for("log", tool="Monitor")
    for number in range(20):
        run.wake(f"{number:03}" * 100)
    assert 2500 < len(run.text("tasks")) <= 3500
    everything = "".join(run.texts())
    assert all(f"{number:03}" * 100 in everything for number in range(20))
    first, *others = run.messages("final")[1:]
    assert "📡 Monitor — log" in words(first) and not first.silent
    assert others and all(show.silent for show in others)


def test_without_consolidation_a_task_is_pushed_once_and_a_monitor_never():
    run = waiting_for("log", tool="Monitor", progress=Progress(consolidate_wake_turns=False))
    run.wake("A line came.")
    run.finish("log")
    run.wake("It ended.", "log")
    run.wake("As I said.", "log")
    assert [show.silent for show in run.messages("final")[1:]] == [True, False, True]


def test_tasks_that_end_together_share_a_heading():
    run = waiting_for(*"abcde")
    for label in "abcde":
        run.finish(label)
    run.wake("All done.", "a")
    assert "🔔 5 background tasks finished — a · b · c (+2 more)" in run.text("final")


def test_a_batch_that_pushed_nothing_ends_with_a_notification():
    run = waiting_for("a", "b")
    run.finish("a")
    run.wake("A is done.", "a")
    run.finish("b")
    run.wake("", "b", num_turns=0)
    run.wait(4)
    assert len(run.messages("tasks")) == 1 and len(run.messages("final")) == 1
    run.wait(1)
    assert run.text("tasks").startswith("✅ all 2 background tasks done")
    assert not run.shown("tasks").silent


@pytest.mark.parametrize(("status", "is_kept"), [("completed", False), ("failed", True)])
def test_remarks_made_meanwhile_stay_only_if_something_went_wrong(status, is_kept):
    run = waiting_for("build")
    run.wake("Still waiting.")
    assert "💬 Still waiting." in rows(run)
    run.finish("build", status)
    assert ("💬 Still waiting." in rows(run)) == is_kept


def test_a_wake_turn_shows_progress_at_its_first_action_or_after_five_seconds():
    run = waiting_for("a", "b")
    before = len(run.messages("progress"))
    run.finish("a")
    run.init()
    run.wait(4)
    assert len(run.messages("progress")) == before
    run.wait(1)
    assert "🔔 Background task finished — a" in run.text("progress")
    run.report("ok", "a")
    run.init()
    run.call("Bash", command="make")
    assert "▸ make" in run.text("progress")


def test_a_report_that_overtakes_a_prompt_is_not_taken_for_its_answer():
    run = waiting_for("build")
    run.finish("build")
    prompt = run.begin()
    run.report("Built.", "build")
    assert "🔔 Background task finished — build\n\nBuilt." in run.text("final")
    run.init()
    run.answer("Yours.")
    assert "Yours." in run.text(f"final:{prompt.id}")


def test_a_turn_with_no_known_cause_says_that_claude_continued():
    run = waiting_for()
    run.wake("One more thing.")
    assert "🔔 Claude continued" in run.text("final") and not run.shown("final").silent


def test_the_cost_line_counts_the_agents_in_it():
    run = waiting_for("survey", tool="Agent")
    run.finish("survey", usage={"total_tokens": 900})
    run.wake("Found.", "survey", model_usage_since_last_result={"m": {"costUSD": 0.5}})
    assert "💰$0.50" in run.text("final") and "incl. 1 bg agent" in run.text("final")


def test_a_queued_prompt_is_told_that_tasks_carry_on():
    run = at_work()
    run.launch("build")
    assert "(background tasks keep running)" in run.text(f"progress:{run.prompt().id}")


def approve_plan(run):
    run.ask("ExitPlanMode", plan="Do it.")
    run.tap(next(show for show in run.messages() if show.durable), "Approve")
    run.system("status", permissionMode="acceptEdits")
    run.mode = "acceptEdits"


def test_planning_resumes_after_the_approved_reply():
    run = at_work(mode="plan")
    approve_plan(run)
    assert not run.controls("set_permission_mode")
    run.answer()
    assert [each["mode"] for each in run.controls("set_permission_mode")] == ["plan"]


def test_planning_waits_for_the_agents_that_carry_the_plan_out():
    run = at_work(mode="plan")
    run.launch("explorer", "Agent")
    approve_plan(run)
    run.launch("builder", "Agent")
    run.answer()
    run.begin()
    run.answer()
    assert "⚠️ Not re-planned" in run.text("final") and not run.controls("set_permission_mode")
    run.finish("builder")
    assert [each["mode"] for each in run.controls("set_permission_mode")] == ["plan"]


def test_a_turn_names_its_edits_unless_other_work_may_have_made_more():
    run = waiting_for()
    for launches, edited in ((False, ("a.py",)), (True, None), (False, None)):
        run.begin()
        run.call("Write", file_path="a.py", content="")
        if launches:
            run.launch("build")
        run.answer()
        assert run.sent(TurnFinished)[-1].edited == edited
