"""Tells the budget what each turn cost, and the user how that stands against the limits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from actors.runner.engines.events import Described, TurnEnded
from actors.runner.session.closing import BUDGET
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Part
from actors.runner.session.policies.daily_limit import DailyLimit, daily_limit
from actors.runner.session.policies.spare import Spare
from actors.runner.session.turn import Began, Ended
from messages.content import lines
from messages.meters import AskPrice, Price, Spent, needs_price
from messages.phrases import dollars
from messages.runs import Options, Usage
from messages.screen import Amend

if TYPE_CHECKING:
    from actors.runner.session.session import Session


@dataclass(frozen=True)
class Standing:
    """A cost against its limit."""

    subject: str
    scope: str
    cost: float
    limit: float

    @property
    def is_over(self) -> bool:
        return self.cost >= self.limit

    @property
    def percent(self) -> int:
        return 100 if self.is_over else min(99, round(100 * self.cost / self.limit))

    @property
    def mark(self) -> str:
        return "🛑 budget" if self.is_over else f"⚠️ {self.percent}%"

    @property
    def line(self) -> str:
        sign, verb = ("🛑", "exceeded") if self.is_over else ("⚠️", f"is {self.percent}% of")
        budget = f"{self.scope} budget {dollars(self.limit)}"
        return f"{sign} {self.subject} cost {dollars(self.cost)} {verb} {budget}"


class Costs(Part):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._prices: dict[str, Price | None] = {}  # None while the budget is being asked
        self._total = 0.0  # of this process
        self._unpriced: list[Usage] = []
        self._unjudged: Ended | None = None  # its final went out before its price was known
        self._has_said_unmetered = False

    @property
    def model(self) -> str:
        return self.session.facts.model or self.session.options.model or ""

    def on(self, news: object) -> None:
        session = self.session
        if not session.launch or not session.options.info.is_agent:
            return
        match news:
            case Began() | Described() if not session.dialect.abilities.cost:
                if not session.part(Spare).is_unused:  # an idle bridge keeps no budget running
                    self._ask_price()
            case TurnEnded(usage=usage) if _is_billable(usage):
                self._spend(usage)
            case Exited() if _is_billable(usage := session.dialect.usage):  # of a turn cut short
                self._spend(usage)
            case Ended(usage=usage) if _is_billable(usage):
                self._annotate(news)
            case Price():
                self._prices[news.model] = news
                self._catch_up(news)

    def _ask_price(self) -> None:
        if self.model and self.model not in self._prices:
            self._prices[self.model] = None
            self.session.post(AskPrice(model=self.model))

    def _cost(self, usage: Usage) -> float | None:
        price = self._prices.get(self.model)
        return price.of(usage) if price and usage.cost is None else usage.cost

    def _is_awaiting_price(self, usage: Usage) -> bool:
        return usage.cost is None and bool(self.model) and not self._prices.get(self.model)

    def _spend(self, usage: Usage) -> None:
        session, engine = self.session, self.session.options.engine
        session.post(Spent(engine=engine, model=self.model, usage=usage, at=session.now))
        if self._is_awaiting_price(usage):
            self._unpriced.append(usage)
            self._ask_price()
        else:
            self._count(self._cost(usage))

    def _count(self, cost: float | None) -> None:
        self._total += cost or 0
        self.session.part(DailyLimit).add(cost or 0)

    def _annotate(self, ended: Ended) -> None:
        if self._is_awaiting_price(ended.usage):
            self._unjudged = ended
            return
        turn, cost = ended.turn, self._cost(ended.usage)
        turn.is_cost_estimated = cost is not None and ended.usage.cost is None
        ended.usage = ended.usage.but(cost=cost)
        turn.cost_mark, notes = self._judge(cost, turn.prompt.options, _has_cost_line(ended))
        turn.footnotes[:0] = notes

    def _catch_up(self, price: Price) -> None:
        unpriced, self._unpriced = self._unpriced, []
        ended, self._unjudged = self._unjudged, None
        for usage in unpriced:
            self._count(price.of(usage))
        if not ended:
            return
        prompt, cost = ended.turn.prompt, price.of(ended.usage)
        _, notes = self._judge(cost, prompt.options, has_cost_line=False)
        if cost is not None and _has_cost_line(ended):
            notes.insert(0, f"💰≈{dollars(cost)}")
        if notes and ended.is_shown:
            amend = Amend(key=ended.key, place=prompt.place, label="budget", line=lines(*notes))
            self.session.post(amend)

    def _judge(
        self, cost: float | None, options: Options, has_cost_line: bool
    ) -> tuple[str, list[str]]:
        """The mark for the cost line, and the lines for the footer."""
        budget = options.budget
        if cost is None:
            return "", self._unmetered() if budget.enabled else []
        standings = self._standings(cost, options)
        alerts = [each for each in standings if each.percent >= budget.warn_at_pct]
        worst = max(alerts, key=lambda each: each.percent, default=None)
        notes = [] if has_cost_line else [each.line for each in alerts]
        for over in (each for each in alerts if each.is_over):
            figures = {"scope": over.scope, "cost": over.cost, "limit": over.limit}
            self.log("cost_budget.exceeded", "error", **figures)
        if budget.enabled and budget.auto_cancel:
            notes += self._stop_if_spent(options)
        if 0 < (alert := budget.warn_run_above_usd) <= cost:
            self.log("cost.run_outlier", "warning", scope="run", cost=cost, limit=alert)
            if budget.notify_run_outlier:
                notes.append(f"💸 This run cost {dollars(cost)} (over the {dollars(alert)} alert)")
        return worst.mark if worst and has_cost_line else "", notes

    def _standings(self, cost: float, options: Options) -> list[Standing]:
        per_run, per_day = options.budget.max_cost_per_run, daily_limit(options)
        standings = []
        if options.budget.enabled and per_run is not None:
            standings.append(Standing("Run", "per-run", cost, per_run))
        if per_day is not None:
            today = self.session.part(DailyLimit).spent_today
            standings.append(Standing("Daily", "daily", today, per_day))
        return standings

    def _stop_if_spent(self, options: Options) -> list[str]:
        """An open session could go on spending by itself."""
        lifetime = self.session.lifetime
        over = next((each for each in self._standings(self._total, options) if each.is_over), None)
        if not over or not lifetime.is_open:
            return []
        lifetime.close(BUDGET)
        who = "this session" if over.scope == "per-run" else "today"
        limit = f"{over.scope} budget of {dollars(over.limit)}"
        return [f"🛑 Stopped: {who} has cost {dollars(over.cost)}, against a {limit}."]

    def _unmetered(self) -> list[str]:
        has_said, self._has_said_unmetered = self._has_said_unmetered, True
        words = f"ℹ️ No price is known for {self.model or 'this model'}, so it is unmetered."
        return [] if has_said else [words]


def _is_billable(usage: Usage) -> bool:
    return usage.cost is not None or needs_price(usage)


def _has_cost_line(ended: Ended) -> bool:
    return ended.outcome == "done" and ended.turn.prompt.options.footer.show_api_cost


PART = Costs
