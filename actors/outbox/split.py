"""Formatted text, measured and cut as Telegram counts it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_ENTITIES = 100  # Telegram silently drops the rest
MAX_LINK_BYTES = 8000  # it refuses a message with about 9.5 kB of addresses
ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# Cutting before one of these would take a character or an emoji apart.
CONTINUATION = re.compile("[\udc00-\udfff\u200d\ufe0f\u20e3\u0300-\u036f]|\ud83c[\udffb-\udfff]")


class Entity(NamedTuple):
    start: int
    end: int
    kind: str
    detail: str = ""


@dataclass(frozen=True)
class Formatted:
    """`units` has one character for each UTF-16 unit, so its indexes are Telegram's offsets."""

    units: str = ""
    entities: tuple[Entity, ...] = ()
    is_cut: bool = field(default=False, repr=False)  # its source goes on

    @classmethod
    def of(cls, text: str) -> "Formatted":
        return cls(as_units(text))

    @classmethod
    def join(cls, separator: str, pieces: "list[Formatted]") -> "Formatted":
        filled = [piece for piece in pieces if piece.units]
        entities: list[Entity] = []
        offset = 0
        for piece in filled:
            entities += (_moved(entity, offset) for entity in piece.entities)
            offset += len(piece.units) + len(separator)
        units = separator.join(piece.units for piece in filled)
        return cls(units, tuple(entities), any(piece.is_cut for piece in pieces))

    @property
    def text(self) -> str:
        return self.units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    def slice(self, start: int, end: int) -> "Formatted":
        inside = (
            entity._replace(
                start=max(entity.start, start) - start, end=min(entity.end, end) - start
            )
            for entity in self.entities
            if entity.start < end and entity.end > start
        )
        return Formatted(self.units[start:end], tuple(e for e in inside if e.end > e.start))


def as_units(text: str) -> str:
    return text if text.isascii() else ASTRAL.sub(_surrogates, text)


def split(whole: Formatted, length: int, entities: int = MAX_ENTITIES) -> Iterator[Formatted]:
    """Parts within the limits. Only the blank space at each cut is lost."""
    whole = Formatted(whole.units, tuple(sorted(whole.entities)))
    starts = [entity.start for entity in whole.entities]
    start, still_open, taken = 0, list[Entity](), 0
    while start < len(whole.units):
        reach = bisect_left(starts, start + length)
        near = [e for e in (*still_open, *whole.entities[taken:reach]) if e.end > start]
        limit = min(start + length, _first_excess(near, entities, start))
        end = (
            len(whole.units) if limit >= len(whole.units) else _cut(whole.units, start, limit, near)
        )
        text = whole.units[start:end].rstrip(" \n")
        if text.strip():
            blank = len(text) - len(text.lstrip("\n"))
            part = Formatted(whole.units, tuple(near)).slice(start + blank, start + len(text))
            yield Formatted(part.units, part.entities[:entities])
        start, still_open, taken = end, near, reach


def _first_excess(entities: list[Entity], allowed: int, start: int) -> int:
    link_bytes = 0
    for count, entity in enumerate(entities, 1):
        link_bytes += len(entity.detail.encode())
        if (count > allowed or link_bytes > MAX_LINK_BYTES) and entity.start > start:
            return entity.start
    return 1 << 62


def _cut(units: str, start: int, limit: int, entities: list[Entity]) -> int:
    """The best place at or before `limit`: after a paragraph, a line or a word, outside a link."""
    earliest = start + (limit - start) // 2
    places = (units.rfind(gap, earliest, limit) for gap in ("\n\n", "\n", " "))
    end = next((place + 1 for place in places if place > start), limit)
    for entity in entities:
        if entity.kind in ("text_link", "code") and earliest < entity.start < end < entity.end:
            return entity.start
    while end > max(start + 1, limit - 32) and (
        CONTINUATION.match(units, end) or units[end - 1] == "\u200d"
    ):
        end -= 1
    splits_pair = "\udc00" <= units[end] <= "\udfff"
    return end + (-1 if end > start + 1 else 1) if splits_pair else end


def _surrogates(found: re.Match[str]) -> str:
    high, low = divmod(ord(found[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def _moved(entity: Entity, offset: int) -> Entity:
    return entity._replace(start=entity.start + offset, end=entity.end + offset)
