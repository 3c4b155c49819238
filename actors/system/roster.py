"""The supervisor's children: which process each joins, and when a dead one starts again."""

import time
from collections import Counter
from dataclasses import dataclass, field

from thespian.actors import ActorAddress

from actors.system.children import kind_of
from messages.system import Mail, RunStatus

MAX_GUESTS = 20  # in one process, where they take turns to wait for the disk
RESTART_DELAYS = (0, 0, 0, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30)  # by how often it died young, in a row
HEALTHY_AFTER = 3.0  # seconds of life that clear that count


@dataclass
class Child:
    address: ActorAddress | None = None  # None while it waits to be started
    pid: int | None = None
    started_at: float = 0  # by the monotonic clock
    restarts: int = 0
    early_deaths: int = 0
    forwarded: int = 0
    retiring: bool = False
    held: list[Mail] = field(default_factory=list)
    runs: tuple[RunStatus, ...] = ()

    @property
    def keeps_failing(self) -> bool:
        return self.early_deaths >= len(RESTART_DELAYS)

    def note_death(self) -> float:
        """The seconds until it is to start again."""
        young = time.monotonic() < self.started_at + HEALTHY_AFTER
        self.early_deaths = self.early_deaths + 1 if young else 0
        self.restarts += 1
        return RESTART_DELAYS[min(self.early_deaths, len(RESTART_DELAYS) - 1)]


class Roster(dict[str, Child]):
    def at(self, address: ActorAddress) -> list[str]:
        return [name for name, child in self.items() if child.address == address]

    def neighbour_for(self, name: str) -> Child | None:
        """Whose process it is to share. One that has died young may be what kills a process."""
        pool = kind_of(name).pool
        if not pool or self[name].early_deaths:
            return None
        alike = (child for other, child in self.items() if kind_of(other).pool is pool)
        guests = [child for child in alike if child.pid and not child.early_deaths]
        counts = Counter(child.pid for child in guests)
        if len(counts) < pool.size or min(counts.values()) >= MAX_GUESTS:
            return None
        return min(guests, key=lambda child: counts[child.pid])
