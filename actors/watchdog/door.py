"""Lets engines start, oldest prompt first, as the limits on their number and memory allow."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from actors.system.logs import log
from config.runs import Watchdog
from messages.base import Message
from messages.runs import Release
from messages.watch import ASK_AGAIN, AskRoom, Room, RoomDecided, RoomUnwanted

LEASE = 3 * ASK_AGAIN  # for a runner to say again that it waits
STARTING_SECONDS = 3.0  # for an admitted engine to show up
CLOSING_SECONDS = 2.0  # for an idle session to close, before another is asked to
RELEASE_AGAIN = 10.0  # one with background work stays, and may be done later


@dataclass
class Waiter:
    since: float
    heard_at: float
    was_told: bool = False


class Door:
    def __init__(self) -> None:
        self.waiting: dict[str, Waiter] = {}  # all by mark
        self._admitted: dict[str, float] = {}
        self._released: dict[str, float] = {}

    def hear(self, news: AskRoom | RoomUnwanted, now: float) -> None:
        self._admitted.pop(news.mark, None)
        if isinstance(news, AskRoom):
            self.waiting.setdefault(news.mark, Waiter(news.since, now)).heard_at = now
        else:
            self.waiting.pop(news.mark, None)

    def review(
        self,
        now: float,
        limits: Watchdog,
        available_mb: int,
        engines: Sequence[str],
        busy_runners: Collection[str],
    ) -> Iterator[Message]:
        """`engines` are the marks of those that run, the longest unused first."""
        self.waiting = {m: w for m, w in self.waiting.items() if now < w.heard_at + LEASE}
        self._released = {m: at for m, at in self._released.items() if now < at + RELEASE_AGAIN}
        self._admitted = {
            mark: at
            for mark, at in self._admitted.items()
            if now < at + STARTING_SECONDS and mark not in engines
        }
        idle = [m for m in engines if _runner(m) not in busy_runners and m not in self._released]
        closing = sum(now < self._released.get(mark, 0) + CLOSING_SECONDS for mark in engines)
        for mark, waiter in sorted(self.waiting.items(), key=lambda each: each[1].since):
            room = Room(available_mb=available_mb, engines=len(engines) + len(self._admitted))
            if not (lack := room.lack(limits)):
                del self.waiting[mark]
                self._admitted[mark] = now
                yield RoomDecided(runner=_runner(mark), mark=mark)
            elif closing:
                closing -= 1
            elif idle:
                self._released[idle[0]] = now
                yield Release(runner=_runner(idle.pop(0)))
            elif not waiter.was_told:
                waiter.was_told = True
                log.error(f"subprocess.prespawn.{lack}_blocked", **room.model_dump())
                yield RoomDecided(runner=_runner(mark), mark=mark, reason=_reason(room, limits))


def _runner(mark: str) -> str:
    return f"runner:{mark.partition('-')[0]}"


def _reason(room: Room, limits: Watchdog) -> str:
    if room.lack(limits) == "concurrency":
        figures = f"{room.engines}/{limits.max_concurrent_engine_runs}"
        return f"🛑 Too many engine runs in flight ({figures}). This starts when one has ended."
    return (
        f"🛑 Insufficient RAM to start engine: {room.available_mb} MB available, "
        f"{room.needed_mb(limits)} MB needed with {room.engines} running. This starts when there "
        "is room, or lower watchdog.prespawn_ram_block_mb."
    )
