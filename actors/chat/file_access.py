"""Who may read and write a project's files from the chat, and which of them."""

from pathlib import Path

from actors.chat import dispatch
from actors.chat.chat import Chat
from actors.chat.feature import RefusalError
from actors.guards.paths import Fence
from messages.incoming import Said, Tapped


def may_use_files(chat: Chat, given: Said | Tapped, what: str) -> bool:
    """False while Telegram is being asked; the input then comes again. Raises RefusalError."""
    allowed = chat.config.telegram.files.allowed_user_ids
    if not allowed or given.place.client:
        return dispatch.is_admin(chat, given, what)
    if given.sender not in allowed:
        raise RefusalError(f"{what} is not allowed for this user; see files.allowed_user_ids.")
    return True


def fence(chat: Chat, folder: Path) -> Fence:
    return Fence(folder, chat.config.telegram.files.deny_globs, chat.invocation.paths)
