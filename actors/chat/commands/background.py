"""The chat's side of background work: Stop buttons, /ping's line, and waiting out a usage limit."""

from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Clearing, Feature, Pinged, Tap
from actors.chat.state import put_newest
from messages.background import LimitHit, QuotaWarned, StopTask, TasksRunning, WarnedBefore
from messages.content import text
from messages.incoming import Tapped
from messages.phrases import counted
from messages.runs import TurnBegan
from messages.schedules import RunLater
from messages.screen import Amend, Button

KEPT_LIMITS = 50
LABEL = "usage limit"


def note_tasks(chat: Chat, news: TasksRunning) -> None:
    sessions = chat.table("tasks", TasksRunning)
    if news.keys:
        sessions[news.runner] = news
    else:
        sessions.pop(news.runner, None)


def stop_task(chat: Chat, tap: Tapped, key: str) -> str:
    sessions = chat.table("tasks", TasksRunning).values()
    if not (session := next((each for each in sessions if key in each.keys), None)):
        return "That task has already ended"
    if session.only_from not in (None, tap.sender):
        return "Only the person who started this run can stop it"
    chat.post(StopTask(runner=session.runner, key=key))
    return "Stopping…"


def add_to_ping(chat: Chat, pinged: Pinged) -> None:
    if count := sum(len(each.keys) for each in chat.table("tasks", TasksRunning).values()):
        pinged.lines.append(f"⏳ background: {counted(count, 'task')} running")


def name_stopped(chat: Chat, clearing: Clearing) -> None:
    """/cancel closes the sessions here, and their tasks end with them."""
    sessions = chat.table("tasks", TasksRunning).values()
    count = sum(len(each.keys) for each in sessions if each.place == clearing.said.place)
    if count and not clearing.is_new:
        clearing.stopped.append(counted(count, "background task"))


def note_warning(chat: Chat, warned: QuotaWarned) -> None:
    chat.table("quota warnings", QuotaWarned)[f"{warned.engine} {warned.window}"] = warned


def recall_warnings(chat: Chat, began: TurnBegan) -> None:
    """A window outlasts the process that warned of it."""
    windows = tuple(
        (each.window, each.resets_at)
        for each in chat.table("quota warnings", QuotaWarned).values()
        if each.engine == began.prompt.options.engine and each.resets_at > chat.now
    )
    if windows:
        chat.post(WarnedBefore(runner=began.runner, windows=windows))


def offer_to_wait(chat: Chat, hit: LimitHit) -> None:
    put_newest(chat.table("limits", LimitHit), hit.prompt.id, hit, KEPT_LIMITS)
    button = Button(label=f"⏰ Continue at {hit.when}", data=f"reset:{hit.prompt.id}")
    chat.post(Amend(key=hit.key, place=hit.place, label=LABEL, buttons=((button,),)))


def continue_at_reset(chat: Chat, tap: Tapped, turn_id: str) -> str:
    if not (hit := chat.table("limits", LimitHit).pop(turn_id, None)):
        return EXPIRED
    prompt = hit.prompt.but(sender=tap.sender)
    chat.post(RunLater(place=hit.place, prompt=prompt, at=max(hit.resumes_at, chat.now)))
    is_over = hit.resumes_at <= chat.now
    words = "Continuing now" if is_over else f"Will continue at {hit.when}"
    line = text(f"⏰ {words}.", None if is_over else " /cancel calls it off.")
    chat.post(Amend(key=hit.key, place=hit.place, label=LABEL, line=line))
    return words


FEATURE = Feature(
    taps=(Tap("task", stop_task), Tap("reset", continue_at_reset)),
    listeners={
        TasksRunning: note_tasks,
        Pinged: add_to_ping,
        Clearing: name_stopped,
        LimitHit: offer_to_wait,
        QuotaWarned: note_warning,
        TurnBegan: recall_warnings,
    },
)
