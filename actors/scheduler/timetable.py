"""Every timer and trigger, when each is next due, and which are paused or spent."""

from collections.abc import Iterable, Iterator, MutableMapping
from typing import Literal, NamedTuple

from actors.scheduler.times import next_after
from actors.system.clock import earliest
from messages.base import Frozen
from messages.schedules import Schedule, Timer

GRACE = 10 * 60  # seconds by which a cron's firing may be late
ALL = "*"  # the key whose pause is that of all triggers
TRIGGER_KINDS = ("cron", "webhook")


class History(Frozen):
    """It outlives its timer, so that a typo in the config neither resumes nor rearms a trigger."""

    fired_at: float | None = None
    is_paused: bool = False
    is_spent: bool = False


NO_HISTORY = History()


class Slot(Frozen):
    timer: Timer
    next_at: float | None = None


class Firing(NamedTuple):
    timer: Timer
    due_at: float
    verdict: Literal["due", "missed", "expired"]


class Timetable:
    """Reads from memory, since it is consulted after every message, and writes through."""

    def __init__(
        self, slots: MutableMapping[str, Slot], histories: MutableMapping[str, History]
    ) -> None:
        self._stored_slots, self._stored_histories = slots, histories
        self._slots, self._histories = dict(slots), dict(histories)
        self._live: dict[str, float] = {}  # when each is due that is neither paused nor spent
        self._review(self._slots)

    @property
    def timers(self) -> dict[str, Timer]:
        return {key: slot.timer for key, slot in self._slots.items()}

    def history(self, key: str) -> History:
        return self._histories.get(key, NO_HISTORY)

    def note(self, key: str, **changes: object) -> None:
        self._histories[key] = self._stored_histories[key] = self.history(key).but(**changes)
        self._review(self._slots if key == ALL else [key])

    def is_paused(self, key: str) -> bool:
        is_trigger = key.partition(":")[0] in TRIGGER_KINDS
        return self.history(key).is_paused or (is_trigger and self.history(ALL).is_paused)

    def set(self, timer: Timer, after: float) -> None:
        upcoming = next_after(timer.cron, timer.timezone, after) if timer.cron else timer.at
        self._put(Slot(timer=timer, next_at=earliest([upcoming, timer.until])))

    def move(self, timer: Timer, chat_id: int) -> None:
        if chat_id != timer.place.chat_id:
            moved = timer.but(place=timer.place.but(chat_id=chat_id))
            self._put(self._slots[timer.key].but(timer=moved))

    def drop(self, key: str) -> None:
        self._remove(key)
        self._forget(key)

    def configure(self, timers: Iterable[Timer], now: float, *, is_complete: bool) -> None:
        """`is_complete`: a trigger that is missing was removed, and is not just off or broken."""
        given = {timer.key: timer for timer in timers}
        for key in [key for key, slot in self._slots.items() if slot.timer.in_config]:
            if key not in given:
                self._remove(key)
        for key, timer in given.items():
            slot = self._slots.get(key)
            if not slot or (slot.timer.cron, slot.timer.timezone) != (timer.cron, timer.timezone):
                # The current minute counts, unless it has fired in it.
                self.set(timer, max(now // 60 * 60 - 1, self.history(key).fired_at or 0))
            elif slot.timer != timer:
                self._put(slot.but(timer=timer))
        for key in self._histories.keys() - {ALL, *self._slots} if is_complete else ():
            self._forget(key)

    def pause(self, key: str) -> None:
        self.note(key, is_paused=True)

    def resume(self, key: str, now: float) -> None:
        """What a cron would have fired meanwhile is not made up for."""
        paused = [slot for each, slot in self._slots.items() if self.is_paused(each)]
        self.note(key, is_paused=False)
        for slot in paused:
            if not self.is_paused(slot.timer.key):
                self.set(slot.timer, now)

    def fired(self, timer: Timer, now: float) -> None:
        if timer.once and not timer.in_config:
            self.drop(timer.key)
        else:
            self.note(timer.key, fired_at=now)

    def due(self) -> float | None:
        return min(self._live.values(), default=None)

    def take_due(self, now: float) -> Iterator[Firing]:
        for key, due_at in list(self._live.items()):
            if due_at <= now:
                yield self._advance(self._slots[key].timer, due_at, now)

    def schedule(self, timer: Timer) -> Schedule:
        standing = {"is_paused": self.is_paused(timer.key), "next_at": self._live.get(timer.key)}
        return Schedule(**vars(timer) | vars(self.history(timer.key)) | standing)

    def _advance(self, timer: Timer, due_at: float, now: float) -> Firing:
        if timer.until is not None and now >= timer.until:
            self.drop(timer.key)
            return Firing(timer, due_at, "expired")
        if timer.cron:
            self.set(timer, now)
        if timer.cron and due_at <= now - GRACE:
            recent = next_after(timer.cron, timer.timezone, now - GRACE)
            if recent > now:
                return Firing(timer, due_at, "missed")
            due_at = recent
        self.fired(timer, now)
        if timer.once and timer.in_config:
            self.note(timer.key, is_spent=True)
        return Firing(timer, due_at, "due")

    def _review(self, keys: Iterable[str]) -> None:
        for key in keys:
            slot = self._slots.get(key)
            is_spent = slot and slot.timer.once and self.history(key).is_spent
            if slot and slot.next_at is not None and not is_spent and not self.is_paused(key):
                self._live[key] = slot.next_at
            else:
                self._live.pop(key, None)

    def _put(self, slot: Slot) -> None:
        self._slots[slot.timer.key] = self._stored_slots[slot.timer.key] = slot
        self._review([slot.timer.key])

    def _remove(self, key: str) -> None:
        if self._slots.pop(key, None):
            del self._stored_slots[key]
        self._review([key])

    def _forget(self, key: str) -> None:
        if self._histories.pop(key, None):
            del self._stored_histories[key]
