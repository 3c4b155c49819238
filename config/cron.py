"""Cron expressions, read as crontab(5) reads them."""

import re
from functools import lru_cache
from typing import NamedTuple

WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
LONGEST_MONTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
TERM = re.compile(r"(?:\*|(\w{1,3})(?:-(\w{1,3}))?)(?:/(\d{1,3}))?", re.ASCII)


class Unit(NamedTuple):
    name: str
    low: int
    high: int
    names: tuple[str, ...] = ()


UNITS = (
    Unit("minute", 0, 59),
    Unit("hour", 0, 23),
    Unit("day", 1, 31),
    Unit("month", 1, 12, MONTHS),
    Unit("weekday", 0, 7, WEEKDAYS),
)


class Cron(NamedTuple):
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]
    months: tuple[int, ...]
    weekdays: tuple[int, ...]  # Sunday is 0
    either_day: bool  # both the day and the weekday are set, so one match is enough


def parse(expression: str) -> Cron:
    """Raises ValueError."""
    fields = SHORTHANDS.get(expression.lower(), expression.lower()).split()
    if len(fields) != len(UNITS):
        raise ValueError("needs 5 fields (minute hour day month weekday), such as `0 9 * * 1-5`")
    minutes, hours, days, months, weekdays = map(_values, fields, UNITS)
    either_day = not fields[2].startswith("*") and not fields[4].startswith("*")
    if not either_day and all(days[0] > LONGEST_MONTHS[month - 1] for month in months):
        raise ValueError(f"never fires: none of its months has a day {days[0]}")
    weekdays = tuple(sorted({day % 7 for day in weekdays}))
    return Cron(minutes, hours, days, months, weekdays, either_day)


def in_words(expression: str) -> str:
    """The common shapes in words, and the rest as written."""
    cron = parse(expression)
    is_daily = len(cron.weekdays) == 7
    if len(cron.days) < 31 or len(cron.months) < 12 or cron.either_day:
        return expression
    if len(cron.hours) == 24 and is_daily:
        step = 60 // len(cron.minutes)
        if step == 60:
            return f"hourly at :{cron.minutes[0]:02}"
        if cron.minutes == tuple(range(0, 60, step)) and not 60 % step:
            return "every minute" if step == 1 else f"every {step} minutes"
    times = [f"{hour:02}:{minute:02}" for hour in cron.hours for minute in cron.minutes]
    if len(times) > 3:
        return expression
    named = ", ".join(WEEKDAYS[day].title() for day in cron.weekdays)
    days = "daily" if is_daily else "Mon–Fri" if cron.weekdays == (1, 2, 3, 4, 5) else named
    return f"{days} at {', '.join(times)}"


@lru_cache(maxsize=1024)
def _values(field: str, unit: Unit) -> tuple[int, ...]:
    values: set[int] = set()
    for term in field.split(","):
        if not (found := TERM.fullmatch(term)):
            raise ValueError(f"`{term[:20]}` is not a valid {unit.name}")
        first, last, step = found.groups()
        low = _number(first, unit) if first else unit.low
        high = _number(last, unit) if last else low if first and not step else unit.high
        high = 7 if last == "sun" and low else high
        if low > high or not int(step or 1):
            raise ValueError(f"`{term}` matches no {unit.name}")
        values.update(range(low, high + 1, int(step or 1)))
    return tuple(sorted(values))


def _number(word: str, unit: Unit) -> int:
    if word in unit.names:
        return unit.low + unit.names.index(word)
    if not (word.isdigit() and unit.low <= int(word) <= unit.high):
        raise ValueError(f"the {unit.name} must be from {unit.low} to {unit.high}, not `{word}`")
    return int(word)
