"""When a cron expression next fires.

A job with fixed hours follows the wall clock and fires once on the days when that jumps: an hour
later if its time is skipped, and at the first of the two if it is repeated. A job that runs every
hour keeps its rhythm through both changes.
"""

from datetime import UTC, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from config import cron
from messages.schedules import local_time


def next_after(expression: str, timezone: str | None, after: float) -> float:
    zone = ZoneInfo(timezone) if timezone else None
    is_hourly = len(cron.parse(expression).hours) == 24
    wall = local_time(after, timezone).replace(tzinfo=UTC, fold=0, microsecond=0)
    starts = [wall]
    if is_hourly and (shift := _coming_repeat(after, timezone)):
        starts.append(wall - shift)
    found: list[float] = []
    for start in starts:
        moments: list[float] = []
        while not moments:
            start = _trigger(expression).get_next_fire_time(None, start + timedelta(seconds=1))
            first, second = (start.replace(tzinfo=zone, fold=n).timestamp() for n in (0, 1))
            passes = (first, second) if is_hourly and second > first else (first,)
            moments = [moment for moment in passes if moment > after]
        found += moments
    return min(found)


def _coming_repeat(moment: float, timezone: str | None) -> timedelta:
    """How far the clock is about to go back, if it is in the stretch that will be repeated."""
    return timedelta(
        seconds=round(local_time(moment, timezone).replace(fold=1).timestamp() - moment)
    )


@lru_cache(maxsize=64)
def _trigger(expression: str) -> Any:
    """In UTC, which stands in for a wall clock that never jumps."""
    # Imported here, so that a scheduler that has no cron starts without it.
    from apscheduler.triggers.combining import OrTrigger
    from apscheduler.triggers.cron import CronTrigger

    def listed(values: tuple[int, ...], count: int) -> str:
        return "*" if len(values) == count else ",".join(map(str, values))

    parsed = cron.parse(expression)
    times = {
        "minute": listed(parsed.minutes, 60),
        "hour": listed(parsed.hours, 24),
        "month": listed(parsed.months, 12),
        "timezone": UTC,
    }
    # By name, because APScheduler counts weekdays from Monday.
    weekdays = {"day_of_week": ",".join(cron.WEEKDAYS[day] for day in parsed.weekdays)}
    days = {"day": listed(parsed.days, 31)}
    if parsed.either_day:
        return OrTrigger([CronTrigger(**times, **days), CronTrigger(**times, **weekdays)])
    return CronTrigger(**times, **days, **weekdays)
