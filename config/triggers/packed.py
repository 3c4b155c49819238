"""A long list of tables that is cheap to hand on. Every actor gets the config; few read these."""

import pickle
from collections.abc import Collection, Iterable, Iterator
from typing import Generic, TypeVar

from config.table import Table

T = TypeVar("T", bound=Table)


class Packed(Collection[T], Generic[T]):
    """Each pass over it unpacks it anew, so whoever needs it often keeps a copy."""

    def __init__(self, tables: Iterable[T]) -> None:
        listed = list(tables)
        self._count, self._packed = len(listed), pickle.dumps(listed)

    def __iter__(self) -> Iterator[T]:
        yield from pickle.loads(self._packed)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, table: object) -> bool:
        return table in list(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Collection) and list(self) == list(other)
