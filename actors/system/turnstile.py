"""Spaces out the starts of a crowd of runners.

Starting an engine takes a whole core for a while. A hundred that started together would all be
ready late, and the acknowledgements would wait behind them.
"""

import os
from collections import deque
from collections.abc import Iterator

START_SECONDS = 0.08  # of one core, for a runner, its keeper and the lightest of engines
BURST = 4  # for each core


class Turnstile:
    def __init__(self, cores: int = os.cpu_count() or 1) -> None:
        self._gap = START_SECONDS / cores
        self._slack = self._gap * (BURST * cores - 1)
        self._waiting: deque[str] = deque()
        self._busy_until = 0.0

    def enter(self, name: str) -> None:
        self._waiting.append(name)

    def due(self) -> float | None:
        return self._busy_until - self._slack if self._waiting else None

    def admit(self, now: float) -> Iterator[str]:
        while (due := self.due()) is not None and due <= now:
            self._busy_until = max(self._busy_until, now) + self._gap
            yield self._waiting.popleft()
