"""Who may read and write a project's files from the chat, and which of them."""

from pathlib import Path

from actors.chat import routing
from actors.chat.admins import is_admin
from actors.chat.chat import Chat
from actors.chat.feature import RefusalError
from actors.chat.options import Context
from actors.guards.paths import Fence
from messages.incoming import Said, Tapped

QUOTES = ('""', "''", "``", "“”", "‘’")
FILES_ARE_OFF = "file transfer is disabled; set enabled = true under [transports.telegram.files]."
NO_PROJECT = (
    "No project directory for this chat. Bind one with /ctx set <project>, or set default_project."
)


def may_use_files(chat: Chat, given: Said | Tapped, what: str) -> bool:
    """False while Telegram is being asked; the input then comes again. Raises RefusalError."""
    allowed = chat.config.telegram.files.allowed_user_ids
    if not allowed or given.place.client:
        return is_admin(chat, given, what)
    if given.sender not in allowed:
        raise RefusalError(f"{what} is not allowed for this user; see files.allowed_user_ids.")
    return True


def may_transfer(chat: Chat, said: Said) -> bool:
    if said.place.client:
        raise RefusalError("file transfer is for Telegram; a terminal has the files at hand.")
    if not chat.config.telegram.files.enabled:
        raise RefusalError(FILES_ARE_OFF)
    return may_use_files(chat, said, "file transfer")


def in_project(chat: Chat, said: Said) -> tuple[Context, str]:
    """The project that `said` points to, and its text after the directives. Raises RefusalError."""
    context, words = routing.context_of(chat, said)
    if not context.project:
        raise RefusalError(NO_PROJECT)
    routing.require_runnable(chat, "shell", context)
    return context, words


def located(chat: Chat, said: Said, arguments: str) -> tuple[Context, str]:
    """For a command's arguments: directives, then a path, which may be quoted."""
    context, words = in_project(chat, said.but(text=arguments))
    path = words.strip()
    return context, path[1:-1] if len(path) > 1 and path[0] + path[-1] in QUOTES else path


def fence(chat: Chat, folder: Path) -> Fence:
    return Fence(folder, chat.config.telegram.files.deny_globs, chat.invocation.paths)
