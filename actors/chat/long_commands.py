"""A command that Telegram's app may have cut into several messages waits for the rest.

Otherwise `/at` would schedule the first piece, and the others would run at once.
"""

from collections.abc import Iterator, MutableMapping

from actors.chat import window
from actors.chat.chat import Chat
from actors.system.clock import earliest
from messages.base import Frozen
from messages.incoming import Said
from messages.screen import MAX_LENGTH


class Unfinished(Frozen):
    said: Said  # with the text of all its pieces so far
    until: float


def gather(chat: Chat, said: Said) -> Iterator[Said]:
    """What can be heard, now that `said` has come."""
    if said.is_admin is not None:  # it was gathered, and is back from its admin check
        yield said
        return
    earlier = _unfinished(chat).pop(said.speaker, None)
    joined = _joined(chat, earlier.said, said) if earlier else None
    if earlier and not joined:
        yield earlier.said
    whole, seconds = joined or said, window.seconds(chat, said)
    if seconds and len(said.text) >= window.CUT_LENGTH and chat.command_in(whole):
        _unfinished(chat)[said.speaker] = Unfinished(said=whole, until=chat.now + seconds)
    else:
        yield whole


def was_cut(said: Said) -> bool:
    return not said.place.client and len(said.text.encode("utf-16-le")) > 2 * MAX_LENGTH


def due(chat: Chat) -> float | None:
    return earliest(each.until for each in _unfinished(chat).values())


def take_due(chat: Chat) -> Iterator[Said]:
    for speaker, each in list(_unfinished(chat).items()):
        if each.until <= chat.now:
            yield _unfinished(chat).pop(speaker).said


def _joined(chat: Chat, start: Said, rest: Said) -> Said | None:
    if rest.upload or rest.forwarded or chat.command_in(rest):
        return None
    whole = start.but(text=f"{start.text}\n{rest.text}", sent_at=rest.sent_at)
    return whole if was_cut(whole) and window.is_in_time(chat, rest, start.sent_at) else None


def _unfinished(chat: Chat) -> MutableMapping[str, Unfinished]:
    return chat.table("long_commands", Unfinished)
