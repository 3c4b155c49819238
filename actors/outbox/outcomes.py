"""How a write to Telegram can end."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Done:
    message_id: int


@dataclass(frozen=True)
class Throttled:
    seconds: float


@dataclass(frozen=True)
class Moved:
    new_chat_id: int


@dataclass(frozen=True)
class Failed:
    """Worth trying again as it is."""

    may_have_arrived: bool = False
    chat_is_closed: bool = False


@dataclass(frozen=True)
class Refused:
    """Not worth trying again as it is."""

    reason: Literal["message gone", "topic gone", "content"]
    detail: str = ""


Outcome = Done | Throttled | Moved | Failed | Refused
