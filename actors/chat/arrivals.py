"""Messages that wait for a download or a transcript, and what their sender wrote after them.

Each sender's line is let go in order. Commands, buttons and other senders never wait in it.
"""

import shutil
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from typing import Literal

from actors.chat.chat import Chat
from actors.system.clock import earliest
from messages.base import Frozen
from messages.files import Destination, TakenIn
from messages.incoming import Said
from messages.screen import Remove, Urgency

FULL_ALBUM = 10
NOTICE_SECONDS = 0.5
HOLD_SECONDS = 180  # after these it still arrives, but the messages behind it go first


class Plan(Frozen):
    transcribes: bool = False
    destination: Destination | None = None
    context: str = ""  # the name of the destination's project and branch
    runs: bool = False
    remark: str = ""


class Arrival(Frozen):
    items: tuple[Said, ...]  # one message, or an album
    at: float
    state: Literal["gathering", "checking", "fetching", "ready"]
    plan: Plan | None = None  # text has none
    result: TakenIn | None = None
    notice_at: float | None = None  # when its wait is worth a word
    is_announced: bool = False

    @property
    def id(self) -> str:
        return self.items[0].id

    @property
    def lead(self) -> Said:
        """The first caption speaks for a whole album."""
        return next((item for item in self.items if item.text.strip()), self.items[0])


def table(chat: Chat) -> MutableMapping[str, Arrival]:
    return chat.table("arrivals", Arrival)


def line_of(chat: Chat, said: Said) -> list[Arrival]:
    return [each for each in table(chat).values() if _line(each.lead) == _line(said)]


def join(chat: Chat, said: Said) -> None:
    """An upload takes its place in line, or joins its album, or is back from the admin check."""
    for known in line_of(chat, said):
        if known.state == "checking" and known.lead.id == said.id:
            items = tuple(said if item.id == said.id else item for item in known.items)
            table(chat)[known.id] = known.but(items=items, state="gathering")
            return
        if known.state == "gathering" and said.album and known.lead.album == said.album:
            table(chat)[known.id] = known.but(items=(*known.items, said), at=chat.now)
            return
    table(chat)[said.id] = Arrival(items=(said,), at=chat.now, state="gathering")


def must_wait(chat: Chat, said: Said) -> bool:
    earlier = (a for a in line_of(chat, said) if (a.lead.message_id or 0) < (said.message_id or 0))
    return any(_holds(chat, arrival) for arrival in earlier)


def gathered(chat: Chat) -> list[Arrival]:
    waiting = (each for each in table(chat).values() if each.state == "gathering")
    return [each for each in waiting if _gathered_at(chat, each) <= chat.now]


def released(chat: Chat) -> Iterator[Arrival]:
    blocked = set()
    for arrival in list(table(chat).values()):
        if arrival.state == "ready" and _line(arrival.lead) not in blocked:
            del table(chat)[arrival.id]
            yield arrival
        elif _holds(chat, arrival):
            blocked.add(_line(arrival.lead))


def wait(chat: Chat, arrival: Arrival) -> None:
    table(chat)[arrival.id] = arrival.but(notice_at=chat.now + NOTICE_SECONDS)


def announce_slow(chat: Chat) -> None:
    for arrival in list(table(chat).values()):
        if arrival.notice_at is not None and arrival.notice_at <= chat.now:
            table(chat)[arrival.id] = arrival.but(notice_at=None, is_announced=True)
            chat.reply(arrival.lead, _notice(arrival), urgency=Urgency.NOTICE, silent=True)


def withdraw_notice(chat: Chat, arrival: Arrival) -> None:
    if arrival.is_announced:
        chat.post(Remove(key=f"reply:{arrival.lead.id}", place=arrival.lead.place))


def due(chat: Chat) -> float | None:
    moments: list[float | None] = []
    for arrival in table(chat).values():
        if arrival.state == "gathering":
            moments.append(_gathered_at(chat, arrival))
        elif arrival.state != "ready" and _holds(chat, arrival):
            moments.append(arrival.at + HOLD_SECONDS)
        moments.append(arrival.notice_at)
    return earliest(moments)


def downloads(chat: Chat, arrival_id: str) -> Path:
    return chat.invocation.paths.state / "downloads" / arrival_id


def take_result(chat: Chat, result: TakenIn) -> None:
    shutil.rmtree(downloads(chat, result.id), ignore_errors=True)
    if arrival := table(chat).get(result.id):
        table(chat)[result.id] = arrival.but(state="ready", result=result)


def _line(said: Said) -> object:
    return said.place, said.sender


def _holds(chat: Chat, arrival: Arrival) -> bool:
    return arrival.state == "ready" or chat.now < arrival.at + HOLD_SECONDS


def _gathered_at(chat: Chat, arrival: Arrival) -> float:
    """Telegram does not say that an album has ended."""
    may_grow = arrival.lead.album and len(arrival.items) < FULL_ALBUM
    return arrival.at + (chat.config.telegram.media_group_debounce_s if may_grow else 0)


def _notice(arrival: Arrival) -> str:
    if not arrival.plan or arrival.state == "ready":
        return "⏳ Waiting for your earlier message…"
    return "⏳ Transcribing…" if arrival.plan.transcribes else "⏳ Downloading…"
