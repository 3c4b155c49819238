"""A message that needs something looked up keeps its place: its sender's next ones wait for it.

Otherwise the task that follows `/planmode on` in a group would overtake the admin check.
"""

from collections.abc import Iterator, MutableMapping

from actors.chat.chat import Chat
from actors.system.clock import earliest
from messages.base import Frozen
from messages.incoming import Said

PATIENCE_SECONDS = 30.0  # a lookup that has failed must not leave its sender unheard


class Line(Frozen):
    awaited: str = ""  # the id of the message in front
    until: float = 0
    behind: tuple[Said, ...] = ()


def hold(chat: Chat, said: Said) -> None:
    line = _lines(chat).get(said.speaker) or Line()
    _lines(chat)[said.speaker] = line.but(awaited=said.id, until=chat.now + PATIENCE_SECONDS)


def release(chat: Chat, said: Said) -> None:
    if (line := _lines(chat).get(said.speaker)) and line.awaited == said.id:
        _lines(chat)[said.speaker] = line.but(until=0)


def joins(chat: Chat, said: Said) -> bool:
    """Whether `said` has to wait, in which case it now does."""
    line = _lines(chat).get(said.speaker)
    if not line or line.awaited == said.id:
        return False
    _lines(chat)[said.speaker] = line.but(behind=(*line.behind, said))
    return True


def due(chat: Chat) -> float | None:
    return earliest(line.until for line in _lines(chat).values())


def take_due(chat: Chat) -> Iterator[Said]:
    for speaker, line in list(_lines(chat).items()):
        if line.until <= chat.now:
            yield from _lines(chat).pop(speaker).behind


def _lines(chat: Chat) -> MutableMapping[str, Line]:
    return chat.table("lines", Line)
