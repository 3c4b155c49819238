"""Stop buttons, /ping's line and "Continue at", as the chat handles them."""

import pytest

from messages.background import LimitHit, StopTask, TasksRunning
from messages.schedules import RunLater
from messages.screen import Amend, Toast
from tests.support.plain import PRIVATE, START, PlainChat


@pytest.fixture
def chat(tmp_path, engines_on_path):
    return PlainChat(tmp_path)


def test_ping_and_cancel_count_the_tasks(chat):
    chat.receive(TasksRunning(place=PRIVATE, runner="runner:a", keys=("x", "y")))
    chat.say("/ping")
    assert "⏳ background: 2 tasks running" in chat.text()
    chat.say("/cancel")
    assert "cancelled 2 background tasks" in chat.text()
    chat.receive(TasksRunning(place=PRIVATE, runner="runner:a"))
    chat.say("/ping")
    assert "background" not in chat.text()


def test_only_a_running_task_is_stopped_and_only_by_whoever_may(chat):
    chat.receive(TasksRunning(place=PRIVATE, runner="runner:a", keys=("x",), only_from=1))
    for data, sender in (("task:gone", 1), ("task:x", 2), ("task:x", 1)):
        chat.tap(data, sender=sender)
    assert [toast.text[:9] for toast in chat.sent(Toast)] == ["That task", "Only the ", "Stopping…"]
    assert chat.sent(StopTask) == [StopTask(runner="runner:a", key="x")]


@pytest.mark.parametrize(
    ("delay", "toast"), [(0, "Will continue at 14:05"), (999, "Continuing now")]
)
def test_continue_at_schedules_one_run(chat, delay, toast):
    prompt = chat.prompt("continue")
    chat.receive(
        LimitHit(place=PRIVATE, key="k", prompt=prompt, resumes_at=START + 99, when="14:05")
    )
    ((button,),) = chat.sent(Amend)[-1].buttons
    assert button.label == "⏰ Continue at 14:05"
    chat.wait(delay)
    chat.tap(button.data)
    chat.tap(button.data)
    assert [each.text for each in chat.sent(Toast)] == [toast, "This button has expired"]
    assert [each.at for each in chat.sent(RunLater)] == [max(START + 99, chat.chat.now)]
    assert not chat.sent(Amend)[-1].buttons
