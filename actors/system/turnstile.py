"""Lets only a few runners start at a time.

A hundred that started together would finish no sooner, and the outbox would wait behind them all.
"""

import os
from collections import deque
from collections.abc import Iterator

PATIENCE = 0.25  # seconds after which one that has not been heard from makes way


class Turnstile:
    def __init__(self, at_once: int = os.cpu_count() or 1) -> None:
        self._at_once = at_once
        self._waiting: deque[str] = deque()
        self._starting: dict[str, float] = {}  # when each makes way at the latest

    def enter(self, name: str) -> None:
        self._waiting.append(name)

    def leave(self, name: str) -> None:
        self._starting.pop(name, None)

    def due(self) -> float | None:
        if not self._waiting:
            return None
        return min(self._starting.values()) if len(self._starting) >= self._at_once else 0

    def admit(self, now: float) -> Iterator[str]:
        self._starting = {name: until for name, until in self._starting.items() if until > now}
        while self._waiting and len(self._starting) < self._at_once:
            self._starting[name := self._waiting.popleft()] = now + PATIENCE
            yield name
