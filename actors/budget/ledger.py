"""What was spent and run, summed by day and for all time, so that no report reads a history."""

from collections.abc import MutableMapping
from datetime import date, datetime, time, timedelta
from pathlib import Path

from pydantic import Field, ValidationError

from actors.system.logs import log
from messages.base import Frozen
from messages.meters import Ran, Spent
from messages.phrases import dollars

ALL_TIME = "all"


class Tally(Frozen):
    runs: int = 0
    triggered: int = 0
    actions: int = 0
    seconds: float = 0
    cost: float = 0
    estimated: int = 0  # reports that were priced from their tokens
    unmetered: int = 0  # those that could not be
    last_run: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        sums = {name: value + getattr(other, name) for name, value in self}
        return Tally(**sums | {"last_run": max(self.last_run, other.last_run)})

    @property
    def price(self) -> str:
        return f"{'≈' * bool(self.estimated)}{dollars(self.cost)}"


class Period(Frozen):
    engines: dict[str, Tally] = {}
    imported: float | None = None  # what Untether had spent

    @property
    def total(self) -> Tally:
        return sum(self.engines.values(), Tally(cost=self.imported or 0))


class UntetherDay(Frozen):
    date: date
    total_usd: float = Field(ge=0, allow_inf_nan=False)


class Ledger:
    def __init__(self, periods: MutableMapping[str, Period]) -> None:
        self._periods = periods

    @property
    def all_time(self) -> Period:
        return self._periods.get(ALL_TIME, Period())

    def day(self, day: date) -> Period:
        return self._periods.get(day.isoformat(), Period())

    def today(self, now: float) -> Tally:
        return self.day(date.fromtimestamp(now)).total

    def spend(self, spent: Spent, cost: float | None) -> None:
        is_estimated = cost is not None and spent.usage.cost is None
        tally = Tally(cost=cost or 0, estimated=is_estimated, unmetered=cost is None)
        self._add(spent.engine, tally, spent.at)

    def count(self, ran: Ran) -> None:
        is_prompted = ran.prompt is not None  # a wake-up goes on with the run before it
        tally = Tally(
            runs=is_prompted,
            triggered=is_prompted and ran.trigger is not None,
            actions=ran.steps,
            seconds=ran.ended_at - ran.began_at,
            last_run=ran.ended_at,
        )
        self._add(ran.session.engine, tally, ran.ended_at)

    def import_once(self, path: Path, now: float) -> None:
        """A switch from Untether in the middle of a day must not begin that day afresh."""
        if self.all_time.imported is not None:
            return
        today, cost = date.fromtimestamp(now), 0.0
        try:
            theirs = UntetherDay.model_validate_json(path.read_bytes())
            cost = theirs.total_usd if theirs.date == today else 0
        except FileNotFoundError:
            pass
        except (OSError, ValidationError) as error:
            log.warning("cost_budget.import_failed", path=str(path), error=str(error))
        self._periods[ALL_TIME] = self.all_time.but(imported=cost)
        self._periods[today.isoformat()] = self.day(today).but(imported=cost)

    def _add(self, engine: str, tally: Tally, at: float) -> None:
        for key in (date.fromtimestamp(at).isoformat(), ALL_TIME):
            period = self._periods.get(key, Period())
            engines = period.engines | {engine: period.engines.get(engine, Tally()) + tally}
            self._periods[key] = period.but(engines=engines)


def next_midnight(now: float) -> float:
    return datetime.combine(date.fromtimestamp(now) + timedelta(days=1), time()).timestamp()
