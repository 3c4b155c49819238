"""Knows the day's total while a daily limit is in force, and stops prompts once it is spent."""

import math

from actors.runner.session.inputs import Tick
from actors.runner.session.part import Part
from actors.runner.session.turn import Began
from messages.meters import ONCE, AskDayTotal, DayTotal, OverBudget
from messages.runs import Options, Prompt

ASK_AGAIN = 2.0


class DailyLimit(Part):
    _day: DayTotal | None = None
    _asked_at: float | None = None
    _cleared = ""  # the id of the prompt that may run

    @property
    def spent_today(self) -> float:
        return self._day.cost if self._day and self.session.now < self._day.until else 0

    def add(self, cost: float) -> None:
        """Our own cost counts before the budget has heard of it."""
        until = self._day.until if self._day and self.session.now < self._day.until else math.inf
        self._day = DayTotal(runner=self.session.runner, cost=self.spent_today + cost, until=until)

    def holds_back(self, prompt: Prompt) -> bool:
        stops = daily_limit(prompt.options) is not None and prompt.options.budget.auto_cancel
        if not stops or prompt.id == self._cleared or prompt.id.startswith(ONCE):
            return False
        if self._asked_at is None:
            self._asked_at = self.session.now
            self.session.post(AskDayTotal(prompt_id=prompt.id))
        return True

    def due(self) -> float | None:
        return None if self._asked_at is None else self._asked_at + ASK_AGAIN

    def on(self, news: object) -> None:
        match news:
            case DayTotal():
                self._day = news
                if news.prompt_id:
                    self._asked_at = None
                    self._decide(news)
            case Tick() if self.is_due:
                self._asked_at = None
            case Began(turn=turn) if daily_limit(turn.prompt.options) is not None:
                if turn.id != self._cleared:
                    self.session.post(AskDayTotal())
                self._cleared = ""  # a retry has the same id

    def _decide(self, day: DayTotal) -> None:
        session = self.session
        for prompt in (each for each in session.queue.waiting if each.id == day.prompt_id):
            limit = daily_limit(prompt.options)
            if limit is None or day.cost < limit:
                self._cleared = prompt.id
                return
            session.queue.remove(prompt.id)
            refused = prompt.but(session=session.ref or prompt.session)
            session.post(over := OverBudget(place=prompt.place, prompt=refused, day=day))
            session.post(session.turns.finished(prompt, "error").but(answer=over.words))
            self.log("cost_budget.exceeded", "error", scope="daily", cost=day.cost, limit=limit)


def daily_limit(options: Options) -> float | None:
    budget = options.budget
    return budget.max_cost_per_day if budget.enabled and options.info.is_agent else None


PART = DailyLimit
