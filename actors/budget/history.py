"""The latest sessions of each chat, turn by turn, for /export and /usage."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass

from messages.base import Frozen, Place, short_id
from messages.meters import Price, Ran, needs_price
from messages.runs import Usage

KEPT_SESSIONS = 20  # in each chat
MAX_SESSION_SIZE = 2 << 20  # characters; past it, a session's oldest turns are dropped


class Shelved(Frozen):
    key: str
    engine: str
    thread_id: int | None


class Shelf(Frozen):
    sessions: tuple[Shelved, ...] = ()  # the latest last


class Contents(Frozen):
    dropped: int = 0  # also the number of its first turn
    sizes: tuple[int, ...] = ()
    used: dict[str, Usage] = {}  # by all its turns: what has a cost, and the rest by model

    @property
    def numbers(self) -> range:
        return range(self.dropped, self.dropped + len(self.sizes))


@dataclass(frozen=True)
class Priced:
    usage: Usage
    is_estimated: bool = False


@dataclass(frozen=True)
class Transcript:
    turns: list[Ran]
    dropped: int
    total: Priced
    last: Priced


class History:
    def __init__(
        self,
        shelves: MutableMapping[str, Shelf],
        contents: MutableMapping[str, Contents],
        turns: MutableMapping[str, Ran],
        prices: Mapping[str, Price],
    ) -> None:
        self._shelves, self._contents, self._turns, self._prices = shelves, contents, turns, prices

    def add(self, ran: Ran) -> None:
        chat, session = ran.place.chat, ran.session
        key = short_id(chat, session.runner)
        others = [each for each in self._shelves.get(chat, Shelf()).sessions if each.key != key]
        shelved = [*others, Shelved(key=key, engine=session.engine, thread_id=ran.place.thread_id)]
        self._shelves[chat] = Shelf(sessions=tuple(shelved[-KEPT_SESSIONS:]))
        for old in shelved[:-KEPT_SESSIONS]:
            for number in self._contents.pop(old.key).numbers:
                del self._turns[f"{old.key}/{number}"]
        contents = self._contents.get(key, Contents())
        self._turns[f"{key}/{contents.numbers.stop}"] = ran
        dropped, sizes = contents.dropped, [*contents.sizes, len(ran.model_dump_json())]
        while len(sizes) > 1 and sum(sizes) > MAX_SESSION_SIZE:
            del self._turns[f"{key}/{dropped}"], sizes[0]
            dropped += 1
        model = ran.model if needs_price(ran.usage) else ""
        used = contents.used | {model: contents.used.get(model, Usage()) + ran.usage}
        self._contents[key] = Contents(dropped=dropped, sizes=tuple(sizes), used=used)

    def latest(self, place: Place, engine: str | None = None) -> Transcript | None:
        for each in reversed(self._shelves.get(place.chat, Shelf()).sessions):
            if each.thread_id == place.thread_id and engine in (None, each.engine):
                contents = self._contents[each.key]
                turns = [self._turns[f"{each.key}/{number}"] for number in contents.numbers]
                last = self._priced({turns[-1].model: turns[-1].usage})
                return Transcript(turns, contents.dropped, self._priced(contents.used), last)
        return None

    def _priced(self, used: Mapping[str, Usage]) -> Priced:
        total, is_estimated = Usage(), False
        for model, usage in used.items():
            price = self._prices.get(model) if needs_price(usage) else None
            estimate = price.of(usage) if price else None
            is_estimated |= estimate is not None
            total += usage if estimate is None else usage.but(cost=estimate)
        return Priced(total, is_estimated)
