"""How a family of commands, with its buttons and its mail, plugs into the chat."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from config.settings import Config
from messages.content import Piece
from messages.incoming import Said, Tapped
from messages.runs import Prompt

if TYPE_CHECKING:
    from actors.chat.chat import Chat

EXPIRED = "This button has expired"


class RefusalError(Exception):
    """Ends a command or a prompt. Its text is the reply."""


def always(_given: object) -> bool:
    return True


def never(_given: object) -> bool:
    return False


@dataclass(frozen=True)
class Command:
    name: str
    description: str  # for the menu; empty keeps it out
    run: Callable[["Chat", Said, str], Piece]  # from its arguments to its reply, if any
    needs_admin: Callable[[str], bool] = never  # in a group, given its arguments
    is_on: Callable[[Config], bool] = always
    drops_window: bool = False  # what waits to be merged is dropped; otherwise it is sent


@dataclass(frozen=True)
class Tap:
    """Handles the buttons whose data is `verb:argument`."""

    verb: str
    run: Callable[["Chat", Tapped, str], str | None]  # from the argument to the toast
    needs_admin: Callable[[str], bool] = never


@dataclass(frozen=True)
class Feature:
    commands: tuple[Command, ...] = ()
    # Those that depend on the config. A fixed one of the same name wins.
    more_commands: Callable[["Chat"], Iterable[Command]] | None = None
    taps: tuple[Tap, ...] = ()
    # By type: mail, and what the chat announces. They hear it before the chat's own bookkeeping.
    listeners: Mapping[type, Callable[["Chat", Any], None]] = field(default_factory=dict)
    # Offered each message that is not a command. True if it has dealt with it.
    intercept: Callable[["Chat", Said], bool] | None = None
    due: Callable[["Chat"], float | None] | None = None  # asked after every turn, so keep it cheap
    tick: Callable[["Chat"], None] | None = None  # once some feature is due
    # May change each prompt just before it goes to its runner.
    prepare: Callable[["Chat", Prompt], Prompt] | None = None


@dataclass(frozen=True)
class Accepted:
    """Announced when a prompt is acknowledged, before its merge window has closed."""

    prompt: Prompt
    is_queued: bool  # behind another of its session


@dataclass(frozen=True)
class Greeting:
    """Announced for the startup message. Listeners add their lines."""

    facts: dict[str, str]


@dataclass(frozen=True)
class Pinged:
    """Announced by /ping. Listeners add their lines."""

    said: Said
    lines: list[str]


@dataclass(frozen=True)
class Clearing:
    """Announced by /new, and by a /cancel that found no run. Listeners add what they stopped."""

    said: Said
    is_new: bool
    stopped: list[str] = field(default_factory=list)
