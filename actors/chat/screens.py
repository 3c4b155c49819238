"""Messages with buttons that are edited in place."""

from collections.abc import Sequence
from typing import NamedTuple

from actors.chat.chat import Chat
from messages.content import Content
from messages.incoming import Said, Tapped
from messages.screen import Button, Keyboard

BACK = Button(label="← Back", data="config:home")


class Screen(NamedTuple):
    body: Content
    buttons: Keyboard


def show(chat: Chat, given: Said | Tapped, screen: Screen) -> None:
    """As the reply to a command, or in place of the message that was tapped."""
    in_place = {"replaces": given.message_id, "reply_to": None} if isinstance(given, Tapped) else {}
    chat.reply(given, screen.body, buttons=screen.buttons, **in_place)


def rows(buttons: Sequence[Button], width: int) -> Keyboard:
    return tuple(tuple(buttons[start : start + width]) for start in range(0, len(buttons), width))
