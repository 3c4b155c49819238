"""What should be on screen. Saying it twice is harmless: only a key's newest version is written."""

from enum import IntEnum
from pathlib import Path
from typing import Literal

from messages.base import OUTBOX, AnyMessage, Frozen, Message, Place, Signal, ToChat
from messages.content import Content

MAX_LENGTH = 4096  # of a Telegram message, in UTF-16 units


class Urgency(IntEnum):
    ANSWER = 0  # someone is waiting for it: answers, approvals, replies to commands
    NOTICE = 1
    PROGRESS = 2  # not stored by its sender, so a key's last statement must be more urgent


class Button(Frozen):
    label: str
    data: str  # `verb:argument`, in at most 64 bytes


Keyboard = tuple[tuple[Button, ...], ...]


class Attachment(Frozen):
    """The file at `path`, which is read when it is sent, or else `text`."""

    name: str
    path: Path | None = None
    text: str = ""
    caption: str = ""
    as_photo: bool = False


class Statement(Message):
    place: Place

    @property
    def to(self) -> str:
        return self.place.screen


class Show(Statement):
    key: str
    body: Content = ()
    head: str = ""  # repeated on each part of a long message
    foot: Content = ()  # on the last part, like the buttons
    buttons: Keyboard = ()
    file: Attachment | None = None
    urgency: Urgency = Urgency.ANSWER
    silent: bool = False
    trim: bool = False  # cut a long body, instead of splitting it
    reply_to: int | str | None = None  # a message id, or the key of another statement
    replaces: int | None = None  # a message of the bot's to edit, if the key is new
    then: tuple[AnyMessage, ...] = ()  # sent on once Telegram has all of it

    @property
    def durable(self) -> bool:
        return self.urgency < Urgency.PROGRESS


class Amend(Statement):
    """Add a line and buttons to what another actor has shown, now or later."""

    key: str
    label: str  # a later amendment with the same label takes this one's place
    line: Content = ()
    buttons: Keyboard = ()
    clears_buttons: bool = False  # those of the statement itself


class Remove(Statement):
    """Takes effect once the answers stated before it have arrived."""

    key: str


class Toast(Statement, Signal):
    """The acknowledgement that every tap is owed."""

    tap_id: str
    text: str = ""


class Alarm(Signal):
    """Trouble with the bridge itself, for the main chat. It goes out even with a full disk."""

    recipient = OUTBOX
    text: str


class Errand(Message):
    """A call to Telegram that writes no message. It is tried until it succeeds or is refused."""

    recipient = OUTBOX


class SetMenu(Errand):
    commands: tuple[tuple[str, str], ...]


class ShownInParts(ToChat):
    """Only the last part shows the foot, which says where a reply to any of them belongs."""

    message_ids: tuple[int, ...]
    foot: str


class BacklogChanged(ToChat):
    state: Literal["full", "clear"]
