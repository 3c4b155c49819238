"""Runs that start later. A chat keeps what they are, and the scheduler keeps their times."""

from messages.base import SCHEDULER, Frozen, Message, Place, ToChat
from messages.runs import Prompt


class RunLater(ToChat):
    """Run `prompt` in its own session at a time, under a new id and the settings of that time.

    Until then it counts as a pending /at run, which /schedules lists and /cancel drops.
    """

    prompt: Prompt
    at: float


class Timer(Frozen):
    key: str  # such as `at:1a2b3c`
    place: Place
    at: float | None = None  # or else `cron`
    cron: str = ""
    timezone: str | None = None
    once: bool = False
    until: float | None = None
    text: str = ""  # these three are for lists
    project: str | None = None
    engine: str | None = None


class SetTimer(Message):
    recipient = SCHEDULER
    timer: Timer


class DropTimer(Message):
    recipient = SCHEDULER
    key: str


class Rang(ToChat):
    key: str
    due_at: float
    is_last: bool = False
