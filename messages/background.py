"""Work that outlasts an answer: background tasks, and a run that waits for a usage limit."""

from messages.base import AnyMessage, Message, ToChat
from messages.runs import Prompt, ToRunner


class TasksRunning(ToChat):
    """All the background tasks of one session."""

    runner: str
    keys: tuple[str, ...] = ()
    only_from: int | None = None  # who may stop them


class StopTask(ToRunner):
    key: str


class LimitHit(ToChat):
    """A turn failed on a usage limit. `prompt` would carry on with it."""

    key: str  # of its final message
    prompt: Prompt
    resumes_at: float
    when: str  # that time, in words


class QuotaWarned(ToChat):
    engine: str
    window: str
    resets_at: float


class WarnedBefore(ToRunner):
    """Of these windows, by their names and their ends, the chat needs no second warning."""

    windows: tuple[tuple[str, float], ...]


class Will(Message):
    """What must be said if a session cannot be rebuilt. Its runner keeps the latest one."""

    mail: tuple[AnyMessage, ...] = ()
