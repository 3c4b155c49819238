"""What a chat stores."""

from collections.abc import MutableMapping
from typing import TypeVar

from actors.system.store import keep_newest
from messages.base import Frozen, Place
from messages.incoming import Said
from messages.runs import Prompt, SessionRef

V = TypeVar("V", bound=Frozen)


class Run(Frozen):
    """A prompt that has gone to its runner and has not finished, or a turn of the agent's own."""

    prompt: Prompt
    runner: str
    has_begun: bool = False
    has_reached_engine: bool = False


class Fragment(Frozen):
    message_id: int | None
    text: str


class Draft(Frozen):
    """A prompt in its merge window."""

    prompt: Prompt  # its text is what follows the fragments: the message that it replies to
    fragments: tuple[Fragment, ...] = ()
    replies_to: int | None = None
    has_own_mode: bool = False  # by /steer or /queue, against the follow-up mode in force
    is_wordless: bool = False  # only directives so far, which by themselves mean `continue`
    last_sent_at: float = 0
    closes_at: float = 0


class Offer(Frozen):
    """What a Run or Continue button starts, once."""

    key: str | None  # of the message with the button
    said: Said | None = None
    album: tuple[Said, ...] = ()  # the items after `said`
    prompt: Prompt | None = None


class OpenSession(Frozen):
    place: Place
    sender: int = 0
    session: SessionRef | None = None  # once the engine has named it


class Flag(Frozen):
    pass


def put_newest(table: MutableMapping[str, V], key: str, value: V, most: int) -> None:
    """Past `most` entries, the oldest are forgotten."""
    table.pop(key, None)
    table[key] = value
    keep_newest(table, most)
