"""What all messages share, and the names that actors know each other by."""

import hashlib
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

SUPERVISOR = "supervisor"
INBOX = "inbox"
OUTBOX = "outbox"
WATCHDOG = "watchdog"
BUDGET = "budget"
SCHEDULER = "scheduler"
SETTINGS = "settings"
SPARE = "spare:"
LAUNCHER = "client:launcher"


def short_id(*parts: object) -> str:
    """An id that is the same after a replay, and short enough for a button."""
    return hashlib.blake2s(repr(parts).encode(), digest_size=6).hexdigest()


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def __str__(self) -> str:
        # Thespian makes a string of every message, and may write it to its own log.
        return type(self).__name__


class Message(Frozen):
    """Mail between actors. Stores hold it under its class name, so a rename needs a migration."""

    recipient: ClassVar[str]
    kinds: ClassVar[dict[str, type["Message"]]] = {}

    def __init_subclass__(cls) -> None:
        if cls.kinds.setdefault(cls.__name__, cls) is not cls:
            raise TypeError(f"two messages are named {cls.__name__}")

    @property
    def to(self) -> str:
        return self.recipient

    @property
    def spare(self) -> str | None:
        """The name of a spare that may become its recipient, if that is not running."""
        return None

    @property
    def durable(self) -> bool:
        """Whether it is stored and repeated until its recipient has stored the outcome."""
        return True


class Signal(Message):
    """A message that may be lost, because it is said again or only matters now."""

    @property
    def durable(self) -> bool:
        return False


def _pack(message: Message) -> dict[str, Any]:
    return {type(message).__name__: message.model_dump(mode="json")}


def _unpack(packed: Any) -> Any:
    if not isinstance(packed, dict):
        return packed
    ((kind, fields),) = packed.items()
    if kind not in Message.kinds:
        raise ValueError(f"unknown message {kind}")
    return Message.kinds[kind].model_validate(fields)


AnyMessage = Annotated[Message, BeforeValidator(_unpack), PlainSerializer(_pack)]


class Place(Frozen):
    """A Telegram chat or topic, or the terminal of a CLI client."""

    chat_id: int = 0
    thread_id: int | None = None
    client: str | None = None

    @property
    def is_group(self) -> bool:
        return self.chat_id < 0

    @property
    def chat(self) -> str:
        """The actor that reads what is written here."""
        return "chat:terminal" if self.client else f"chat:{self.chat_id}"

    @property
    def screen(self) -> str:
        """The actor that writes here."""
        return self.client or OUTBOX


class ToChat(Message):
    place: Place

    @property
    def to(self) -> str:
        return self.place.chat


class Work(Message):
    """One slow thing, done by a job actor of its own. After a crash it is done again."""

    id: str

    @property
    def to(self) -> str:
        return f"job:{short_id(type(self).__name__, self.id)}"
