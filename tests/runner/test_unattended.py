"""What a session does for runs that nobody attends, and for its agent's schedules."""

import json

import pytest

from actors.runner.engines.events import TurnStarted, WakeupSet
from actors.runner.session.inputs import Exited
from config.runs import Loop
from messages.runs import Cancel
from messages.schedules import LoopAnswered, RequestDenied, StartLoop, StopLoop, WakeUpLeft
from tests.support.plain import START, PlainSession

UNATTENDED = {"trigger": "cron:nightly", "unattended": True}
QUESTION = {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]}
LOOPS = Loop(enabled=True, max_iterations=2)


def request(run, **fields):
    """The reply that the engine gets at once, if any."""
    seen = len(run.written)
    run.read({"type": "control_request", "request_id": f"q{seen}", "request": fields})
    return json.loads(run.written[-1])["response"]["response"] if run.written[seen:] else None


def ask(run, tool, **given):
    return request(run, subtype="can_use_tool", tool_name=tool, input=given)


def schedule(run, tool, **given):
    return request(run, subtype="hook_callback", input={"tool_name": tool, "tool_input": given})


def answer(run):
    run.read({"type": "result", "result": "Done", "num_turns": 1})


def test_everything_is_denied_at_once_and_counted():
    run = PlainSession()
    run.prompt(**UNATTENDED)
    replies = [ask(run, "Write", file_path="a", content="") for _ in range(2)]
    replies += [ask(run, "ExitPlanMode", plan="p"), ask(run, "AskUserQuestion", **QUESTION)]
    assert all(
        reply["behavior"] == "deny" and "unattended" in reply["message"] for reply in replies
    )
    run.wait(5)
    assert "🔒 Unattended run — denied Write" in run.text("progress")
    answer(run)
    footer = "🔒 unattended (cron:nightly) · denied Write ×2, plan, question — nobody to approve"
    assert footer in run.text("final")
    assert [denied.key for denied in run.sent(RequestDenied)] == [run.shown("final").key]


def test_plan_auto_still_approves_the_plan():
    run = PlainSession(mode="plan-auto")
    run.prompt(**UNATTENDED)
    assert ask(run, "ExitPlanMode", plan="p")["behavior"] == "allow"


def test_a_reply_continues_attended():
    run = PlainSession()
    run.prompt(**UNATTENDED)
    answer(run)
    run.prompt()
    assert ask(run, "Bash", command="make") is None and run.shown("approval").buttons


def test_without_loop_mode_a_cron_is_denied():
    (run := PlainSession()).prompt()
    assert "Loop mode" in str(schedule(run, "CronCreate", cron="* * * * *", prompt="x"))


def test_the_chat_answers_for_loops():
    (run := PlainSession(loop=LOOPS)).prompt()
    assert schedule(run, "CronCreate", cron="* * * * *", prompt="look") is None
    (start,) = run.sent(StartLoop)
    assert (start.prompt.text, start.cron, start.once) == ("look", "* * * * *", False)
    reply = LoopAnswered(runner=start.runner, request_id=start.request_id, words="Taken")
    run.tell(reply, reply)
    assert sum("Taken" in line and "deny" in line for line in run.written) == 1
    assert schedule(run, "CronDelete", id="its-own") == {}
    call = {"type": "tool_use", "id": "t", "name": "CronDelete", "input": {"id": start.id}}
    run.read({"type": "assistant", "message": {"content": [call]}})
    assert [stop.id for stop in run.sent(StopLoop)] == [start.id]


@pytest.mark.parametrize(
    ("delay", "meanwhile", "is_backed_up"),
    [
        (600, [], True),
        (120, [], False),
        (600, [WakeupSet(at=None)], False),
        (600, [Cancel(runner="runner:abc")], False),
    ],
)
def test_a_long_wake_up_outlives_its_process(delay, meanwhile, is_backed_up):
    (run := PlainSession(loop=LOOPS)).prompt()
    assert schedule(run, "ScheduleWakeup", delaySeconds=delay, prompt="look") == {}
    run.tell(WakeupSet(at=START + delay))
    answer(run)
    run.tell(*meanwhile, Exited(code=0))
    assert [left.at for left in run.sent(WakeUpLeft)] == [START + delay] * is_backed_up


def test_a_chain_of_wake_ups_is_capped():
    (run := PlainSession(loop=LOOPS)).prompt()
    for _ in range(2):
        assert schedule(run, "ScheduleWakeup", delaySeconds=60, prompt="look") == {}
        answer(run)
        run.tell(TurnStarted(waker="schedule"))
    assert "deny" in str(schedule(run, "ScheduleWakeup", delaySeconds=60, prompt="look"))
    answer(run)
    assert "⏰ Self-paced wake-up limit reached" in run.text("final")
