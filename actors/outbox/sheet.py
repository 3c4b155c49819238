"""Formatted text as it is being written, a piece at a time."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from actors.outbox.split import Entity, Formatted, as_units


@dataclass
class Sheet:
    most_units: int = sys.maxsize
    most_entities: int = sys.maxsize
    bullet: str = ""  # waits for the first words of its item
    _pieces: list[str] = field(default_factory=list)
    _entities: list[Entity] = field(default_factory=list)
    _open: list[str] = field(default_factory=list)
    _length: int = 0
    _breaks: int = 0  # owed before the next words

    @property
    def is_full(self) -> bool:
        return self._length > self.most_units or len(self._entities) > self.most_entities

    @property
    def formatted(self) -> Formatted:
        return Formatted("".join(self._pieces), tuple(self._entities))

    def write(self, words: str) -> None:
        if words or self.bullet:
            self._pieces.append(units := as_units("\n" * self._breaks + self.bullet + words))
            self._length += len(units)
            self._breaks, self.bullet = 0, ""

    def end_line(self, *, with_blank: bool = False) -> None:
        """However often it is asked for, it is done once, and only between words."""
        if self._length and not self.bullet:
            self._breaks = max(self._breaks, 1 + with_blank)

    @contextmanager
    def styled(self, kind: str, detail: str = "") -> Iterator[None]:
        """Telegram takes no style within itself, and would drop a link for the code in it."""
        is_barred = kind in self._open or (kind == "code" and "text_link" in self._open)
        start = self._length + self._breaks + len(as_units(self.bullet))
        self._open.append(kind)
        yield
        self._open.pop()
        if self._length > start and not is_barred:
            self._entities.append(Entity(start, self._length, kind, detail))
