"""Whatever happens to a session, in whatever order, no prompt is lost or answered twice."""

import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from actors.runner.session.inputs import Exited
from config.runs import CostBudget, Watchdog
from messages.meters import AskDayTotal, DayTotal
from messages.runs import Cancel, Prompt, Release, TurnFinished, Warm
from messages.screen import Show
from messages.system import WindDown
from messages.watch import RoomDecided
from tests.support.plain import START, PlainSession

RUNNER = "runner:abc"
DEAR = {"opus": {"costUSD": 5}}
OPTIONS = [
    {},
    {"watchdog": Watchdog(live_sessions=False)},
    {"watchdog": Watchdog(live_session_max_s=600, max_concurrent_engine_runs=1)},
    {"budget": CostBudget(enabled=True, max_cost_per_day=2, max_cost_per_run=1, auto_cancel=True)},
]


def result(run, count=None, **fields):
    uuids = [line["uuid"] for line in map(json.loads, run.written) if line["type"] == "user"]
    unanswered = [each for each in uuids if each not in run.answered][:count]
    run.answered += unanswered
    run.read({"type": "result", "result": "Done.", "user_message_uuids": unanswered, **fields})


def ask(run):
    request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "ls"}}
    run.read({"type": "control_request", "request_id": f"q{len(run.mail)}", "request": request})


def approve(run):
    for asking in list(run.session.approvals.open.values())[:1]:
        run.tap(run.shown(asking.key), "Approve")


def cancel(run, index):
    if prompts := run.prompts:
        run.tell(Cancel(runner=RUNNER, turn_id=prompts[index].id))


def day_total(run, cost):
    for asked in run.sent(AskDayTotal)[-1:]:
        run.tell(DayTotal(runner=RUNNER, cost=cost, until=2 * START, prompt_id=asked.prompt_id))


def tasks(run, *ids):
    listed = [{"task_id": each, "task_type": "local_bash", "description": each} for each in ids]
    run.read({"type": "system", "subtype": "background_tasks_changed", "tasks": listed})


MAIL = {
    "prompt": lambda run: run.prompts.append(run.prompt()),
    "steer": lambda run: run.prompts.append(run.prompt(steer=True)),
    "other settings": lambda run: run.prompts.append(
        run.prompt(options=run.options.but(mode="auto"))
    ),
    "warm": lambda run: run.tell(Warm(runner=RUNNER, session=run.ref, options=run.options)),
    "cancel the first": lambda run: cancel(run, 0),
    "cancel the last": lambda run: cancel(run, -1),
    "release": lambda run: run.tell(Release(runner=RUNNER)),
    "stop": lambda run: run.tell(WindDown(end_engines=True)),
    "room": lambda run: run.tell(RoomDecided(runner=RUNNER, mark=run.session.mark)),
    "within budget": lambda run: day_total(run, 0),
    "over budget": lambda run: day_total(run, 3),
    "approve": approve,
    "a moment": lambda run: run.wait(6),
    "minutes": lambda run: run.wait(310),
}
LINES = {
    "init": lambda run: run.read({"type": "system", "subtype": "init", "session_id": "s"}),
    "answer": result,
    "answer one": lambda run: result(run, 1),
    "answer one dearly": lambda run: result(run, 1, model_usage_since_last_result=DEAR),
    "fail": lambda run: result(run, is_error=True),
    "wake": lambda run: result(run, 0, origin={}),
    "ask": ask,
    "task": lambda run: tasks(run, "build"),
    "no task": tasks,
}


@settings(max_examples=400)
@given(st.sampled_from(OPTIONS), st.lists(st.sampled_from([*MAIL, *LINES]), min_size=8))
def test_each_prompt_ends_once_or_goes_to_the_next_process(options, steps):
    run = PlainSession(**options)
    run.prompts, run.answered = [], []
    for step in ["prompt", *steps]:
        if step in MAIL or run.session.launch:
            (MAIL | LINES)[step](run)
    if run.session.launch:
        run.tell(Exited(code=0))
    ends = Counter(each.turn_id for each in run.sent(TurnFinished))
    ends.update(each.id for each in run.session.leftovers() if isinstance(each, Prompt))
    assert all(ends[prompt.id] == 1 for prompt in run.prompts)
    latest = {show.key: show for show in run.sent(Show)}
    assert not any(show.buttons for key, show in latest.items() if key.startswith("approval"))


def test_a_late_steer_that_the_budget_stops_is_told_so():
    run = PlainSession(budget=CostBudget(enabled=True, max_cost_per_run=1, auto_cancel=True))
    run.answered = []
    run.prompt()
    steer = run.prompt(steer=True)
    LINES["answer one dearly"](run)
    run.tell(Exited(code=0))
    assert "cost budget reached" in run.text(f"final:{steer.id}")
