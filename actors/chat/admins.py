"""In a group, some things are for its admins. Only Telegram knows who they are."""

from actors.chat import line
from actors.chat.chat import Chat
from actors.chat.feature import RefusalError
from messages.incoming import CheckAdmin, Said, Tapped


class AdminUnknownError(Exception):
    """Ends the handling of a tap without its toast, which is owed when the tap comes again."""


def is_admin(chat: Chat, given: Said | Tapped, what: str) -> bool:
    """False while Telegram is being asked; the input then comes again."""
    if not given.place.is_group or given.is_admin:
        return True
    if given.is_admin is False:
        raise RefusalError(f"{what} is restricted to group admins.")
    chat.post(CheckAdmin(input=given))
    if isinstance(given, Tapped):
        raise AdminUnknownError
    line.hold(chat, given)
    return False
