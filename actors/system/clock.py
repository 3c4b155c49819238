"""Plain objects never set timers. They say when they are next due, in seconds since the epoch."""

import time
from collections.abc import Iterable


def earliest(moments: Iterable[float | None]) -> float | None:
    return min((moment for moment in moments if moment is not None), default=None)


def on_wall_clock(monotonic: float | None) -> float | None:
    """For what is timed by the monotonic clock, so that setting the time back cannot delay it."""
    return None if monotonic is None else time.time() + monotonic - time.monotonic()
