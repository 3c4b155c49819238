"""Between the supervisor, its children and the CLI."""

from pathlib import Path
from typing import Literal

from config.paths import Paths
from config.settings import Config
from messages.base import (
    INBOX,
    LAUNCHER,
    SETTINGS,
    SUPERVISOR,
    AnyMessage,
    Frozen,
    Message,
    Place,
    Signal,
    ToChat,
)


class Receipt(Frozen):
    """Numbers a durable message, so that it takes effect once and in order."""

    epoch: str  # of the sender's store
    number: int
    after: int = 0  # the unconfirmed one before it, to the same recipient


class Mail(Frozen):
    sender: str
    to: str
    body: AnyMessage
    receipt: Receipt | None = None


class Confirmed(Signal):
    epoch: str
    number: int


class Invocation(Frozen):
    """How the bridge was started."""

    paths: Paths
    folder: Path
    started_at: float
    engine: str | None = None  # overrides the default engine
    final_notify: bool = True
    with_telegram: bool = True


class Boot(Signal):
    name: str
    config: Config
    invocation: Invocation


class Started(ToChat):
    """The bridge has started: greet the main chat."""


class Greeted(Signal):
    recipient = INBOX


class Reconfigure(Signal):
    """Publish a new config to every actor."""

    recipient = SUPERVISOR
    config: Config


class ConfigTouched(Signal):
    """The config file may have changed."""

    recipient = SETTINGS


class ConfigChanged(Signal):
    config: Config


class ChatMoved(Message):
    recipient = SUPERVISOR
    old_id: int
    new_id: int


class Claim(Signal):
    """From now until the sender retires, mail for `name` is the sender's."""

    recipient = SUPERVISOR
    name: str


class Idle(Signal):
    recipient = SUPERVISOR
    handled: int


class Revived(Signal):
    """An actor was started afresh, so what was on its way to it is lost."""

    kind: str  # not its name, as it may have had several


class Restart(Signal):
    """A signal, because one that was repeated after the restart would cause another."""

    recipient = LAUNCHER
    place: Place  # where to explain a refusal


class Stop(Signal):
    recipient = LAUNCHER
    end_engines: bool = False
    error: str | None = None  # what makes it impossible to go on


class WindDown(Signal):
    """Finish what must be finished before the system ends, then say `WoundDown`."""

    recipient = SUPERVISOR
    end_engines: bool


class WoundDown(Signal):
    recipient = SUPERVISOR


class RunStatus(Frozen):
    id: str
    runner: str
    place: Place
    engine: str
    state: Literal["queued", "working", "waiting"]
    text: str
    since: float
    project: str | None = None
    sender: int = 0
    cost: float | None = None  # of its session so far, as far as the engine has said


class RunsChanged(Signal):
    recipient = SUPERVISOR
    runs: tuple[RunStatus, ...]


class ActorStatus(Frozen):
    name: str
    pid: int | None = None
    restarts: int = 0


class AskStatus(Signal):
    recipient = SUPERVISOR
    context: AnyMessage | None = None  # comes back with the answer


class Status(Signal):
    started_at: float
    actors: tuple[ActorStatus, ...]
    runs: tuple[RunStatus, ...]
    context: AnyMessage | None = None
