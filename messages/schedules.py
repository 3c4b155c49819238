"""Runs that nobody types. A chat keeps what its own are, and the scheduler keeps all the times."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo

from config import cron
from messages.base import SCHEDULER, AnyMessage, Frozen, Message, Place, Signal, ToChat
from messages.runs import Prompt, SessionRef, ToRunner, TurnFinished

LOOP_PREFIX = "ut_loop_"
PAGE_SIZE = 8
WAKE_UP_LIMIT = "⏰ Self-paced wake-up limit reached"


def local_time(moment: float, timezone: str | None) -> datetime:
    return datetime.fromtimestamp(moment, ZoneInfo(timezone) if timezone else None)


def dated(moment: float, timezone: str | None) -> str:
    local = local_time(moment, timezone)
    return f"{local:%a} {local.day} {local:%b %H:%M} {timezone or local.astimezone().tzname()}"


def last_page(counts: Mapping[str, int]) -> int:
    """Of /schedules, which lists all but the webhooks."""
    return max(0, sum(counts.values()) - counts.get("webhook", 0) - 1) // PAGE_SIZE


class RunLater(ToChat):
    """Run `prompt` in its own session at a time, under a new id and the settings of that time.

    Until then it counts as a pending /at run, which /schedules lists and /cancel drops.
    """

    prompt: Prompt
    at: float


class Timer(Frozen):
    key: str  # `at:`, `cron:`, `loop:` or `webhook:`, and an id
    place: Place
    at: float | None = None
    cron: str = ""
    path: str = ""  # a webhook has this instead of a time
    timezone: str | None = None
    once: bool = False
    until: float | None = None
    in_config: bool = False
    text: str = ""  # these three are for lists
    project: str | None = None
    engine: str | None = None

    @property
    def kind(self) -> str:
        return self.key.partition(":")[0]

    @property
    def when(self) -> str:
        if not self.cron:
            return f"POST {self.path}" if self.path else "once"
        return f"{cron.in_words(self.cron)}{', once' * self.once}"


class Schedule(Timer):
    """A timer, and how it stands."""

    next_at: float | None = None
    fired_at: float | None = None
    is_paused: bool = False
    is_spent: bool = False

    @property
    def outlook(self) -> str:
        if self.is_spent or self.is_paused:
            return "spent" if self.is_spent else "paused"
        return f"next {dated(self.next_at, self.timezone)}" if self.next_at else ""


class SetTimer(Message):
    recipient = SCHEDULER
    timer: Timer


class Rang(ToChat):
    key: str
    due_at: float
    is_last: bool = False


class TimerEnded(ToChat):
    key: str
    has_expired: bool = False  # or it was deleted


class Manage(Message):
    """Answered with `Listed`. Without a key, a pause or a resumption is of all triggers."""

    recipient = SCHEDULER
    verb: Literal["list", "fire", "pause", "resume", "delete"] = "list"
    key: str | None = None  # or only the id, if that is unambiguous
    payload: str = ""  # JSON, for a webhook that is fired
    chat_id: int | None = None  # list only this chat's
    # What the answer holds: the schedule that was acted on, the first few triggers of each kind,
    # a printout of all, or the page of /schedules with this number.
    view: Literal["subject", "overview", "table", "json"] | int = "subject"
    context: AnyMessage | None = None  # comes back with the answer


class DropTimer(Message):
    recipient = SCHEDULER
    key: str


class Listed(Signal):
    schedules: tuple[Schedule, ...] = ()
    printout: str = ""
    counts: dict[str, int]  # by kind, shown or not
    is_paused: bool  # all triggers are
    key: str | None = None  # what was acted on
    refusal: str | None = None
    context: AnyMessage | None = None


class TriggersChanged(ToChat):
    """What a chat needs to know for /ping and its greeting."""

    is_paused: bool = False
    spent: tuple[str, ...] = ()


class Triggered(ToChat):
    """Start a new session, for a trigger in the config or for `untether send`."""

    id: str
    trigger: str
    text: str
    template: str | None = None  # the user's own words, if data from elsewhere is in the text
    project: str | None = None
    engine: str
    permission_mode: str | None = None
    model: str | None = None
    reasoning: str | None = None
    client: str | None = None  # the terminal that sent it


class RequestDenied(ToChat):
    """An unattended turn was denied something for the first time."""

    trigger: str
    engine: str
    tool: str
    key: str  # of the turn's final message


class SendPrompt(Message):
    recipient = SCHEDULER
    id: str
    text: str
    project: str | None = None
    engine: str | None = None


class AskRun(ToChat):
    """From a terminal that waits for a run, and has lost touch during a restart."""

    id: str
    client: str


class SentRun(Message):
    """How a prompt from `untether send` stands. Its terminal is told whenever that changes."""

    id: str
    place: Place
    client: str
    refusal: str | None = None
    finished: TurnFinished | None = None


class StartLoop(ToChat):
    """The agent waits for a `LoopAnswered`."""

    runner: str
    request_id: str
    id: str
    prompt: Prompt
    cron: str
    once: bool


class StopLoop(ToChat):
    id: str
    session: SessionRef


class LoopAnswered(ToRunner):
    request_id: str
    words: str  # for the agent
    note: str = ""  # for the user


class WakeUpLeft(ToChat):
    """A process has ended before the wake-up that its agent had asked for."""

    id: str
    prompt: Prompt
    at: float
