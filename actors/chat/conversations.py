"""The session that each conversation continues, for each engine and folder."""

from pathlib import Path

from actors.chat import topics
from actors.chat.chat import Chat
from actors.chat.options import resumes_by_itself
from actors.chat.state import put_newest
from messages.base import Place
from messages.incoming import Input
from messages.runs import SessionRef

KEPT_SESSIONS = 1000


def conversation(chat: Chat, place: Place, sender: int) -> str:
    """Whose sessions these are: a topic's, a terminal's, a private chat's or a group member's."""
    is_shared = not place.is_group or topics.is_managed(chat, place)
    return f"{place.client or place.thread_id or ''}/{'' if is_shared else sender}/"


def session_of(chat: Chat, given: Input, engine: str, folder: Path) -> SessionRef:
    """The session that a plain message continues, or a new one."""
    key = f"{conversation(chat, given.place, given.sender)}{engine}/{folder}"
    stored = chat.sessions.get(key) if resumes_by_itself(chat, given.place) else None
    return stored or SessionRef(engine=engine, folder=folder, origin=given.id)


def remember(chat: Chat, place: Place, sender: int, session: SessionRef) -> None:
    """Make `session` the one that the conversation continues."""
    key = f"{conversation(chat, place, sender)}{session.engine}/{session.folder}"
    if chat.config.engine(session.engine).is_agent and chat.sessions.get(key) != session:
        put_newest(chat.sessions, key, session, KEPT_SESSIONS)


def forget_sessions(chat: Chat, of_conversation: str) -> None:
    for key in [key for key in chat.sessions if key.startswith(of_conversation)]:
        del chat.sessions[key]
