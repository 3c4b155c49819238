"""Plain objects never set timers. They say when they are next due, in seconds since the epoch."""

from collections.abc import Iterable


def earliest(moments: Iterable[float | None]) -> float | None:
    return min((moment for moment in moments if moment is not None), default=None)
