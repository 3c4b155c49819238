"""Prices what is spent, enters it in the ledger, and keeps the runners told of the day's total."""

from collections.abc import MutableMapping
from typing import Protocol

from actors.budget.ledger import Ledger, next_midnight
from actors.system.clock import earliest
from messages.base import Frozen, Message
from messages.meters import DayTotal, LookUpPrice, Price, Spent

PRICE_LIFETIME = 7 * 86400.0  # an upgrade brings new prices
LOOKUP_PATIENCE = 60.0  # after which tokens count as unmetered
LISTENER_LIFETIME = 86400.0  # no session lasts longer


class Post(Protocol):
    def __call__(self, message: Message, to: str | None = None, /) -> None: ...


class Listener(Frozen):
    since: float


class Lookup(Frozen):
    """Those who wait for one model's price."""

    began_at: float
    spent: tuple[Spent, ...] = ()
    runners: frozenset[str] = frozenset()


class Books:
    def __init__(
        self,
        ledger: Ledger,
        prices: MutableMapping[str, Price],
        lookups: MutableMapping[str, Lookup],
        listeners: MutableMapping[str, Listener],
        post: Post,
    ) -> None:
        self._ledger, self._prices, self._lookups = ledger, prices, lookups
        self._listeners, self._post = listeners, post
        self._questions: dict[str, str] = {}  # prompt ids by runner, while the total is not final

    def due(self) -> float | None:
        return earliest(lookup.began_at + LOOKUP_PATIENCE for lookup in self._lookups.values())

    def tick(self, now: float) -> None:
        for model, lookup in list(self._lookups.items()):
            if lookup.began_at + LOOKUP_PATIENCE <= now:
                old = self._prices.get(model, Price(model=model))
                self.learn(old, now)  # still out of date, so it is looked up again next time

    def spend(self, spent: Spent, sender: str, now: float) -> None:
        self._listeners.pop(sender, None)
        if spent.usage.cost is not None or not spent.model:
            self._ledger.spend(spent, spent.usage.cost)
        elif price := self._price(spent.model, now):
            self._ledger.spend(spent, price.of(spent.usage))
        else:
            lookup = self._look_up(spent.model, now)
            self._lookups[spent.model] = lookup.but(spent=(*lookup.spent, spent))
        self._publish(now)

    def ask_price(self, model: str, runner: str, now: float) -> None:
        if price := self._price(model, now):
            self._post(price, runner)
        else:
            lookup = self._look_up(model, now)
            self._lookups[model] = lookup.but(runners=lookup.runners | {runner})

    def learn(self, price: Price, now: float) -> None:
        self._prices[price.model] = price
        lookup = self._lookups.pop(price.model, Lookup(began_at=now))
        for spent in lookup.spent:
            self._ledger.spend(spent, price.of(spent.usage))
        for runner in lookup.runners:
            self._post(price, runner)
        self._publish(now)

    def ask_total(self, prompt_id: str, runner: str, now: float) -> None:
        self._listeners[runner], self._questions[runner] = Listener(since=now), prompt_id
        self._publish(now, only_answers=True)

    def forget(self, runner: str) -> None:
        self._listeners.pop(runner, None)

    def _price(self, model: str, now: float) -> Price | None:
        """Old rates serve until the new ones have been looked up."""
        price = self._prices.get(model)
        if price and now >= price.found_at + PRICE_LIFETIME:
            self._lookups[model] = self._look_up(model, now)
            return price if price.rates else None
        return price

    def _look_up(self, model: str, now: float) -> Lookup:
        if model not in self._lookups:
            self._post(LookUpPrice(id=model))
        return self._lookups.get(model, Lookup(began_at=now))

    def _publish(self, now: float, *, only_answers: bool = False) -> None:
        if any(lookup.spent for lookup in self._lookups.values()):
            return
        cost, until = self._ledger.today(now).cost, next_midnight(now)
        questions, self._questions = self._questions, {}
        for runner, listener in [] if only_answers else list(self._listeners.items()):
            if now < listener.since + LISTENER_LIFETIME:
                questions.setdefault(runner, "")
            else:
                del self._listeners[runner]
        for runner, prompt_id in questions.items():
            self._post(DayTotal(runner=runner, cost=cost, until=until, prompt_id=prompt_id))
