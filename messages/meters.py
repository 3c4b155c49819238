"""Between the budget and those who spend, ask about it, or look things up for it."""

import math
from typing import Literal

from messages.base import BUDGET, Frozen, Message, Place, Signal, ToChat, Work
from messages.content import Piece, text
from messages.incoming import Said
from messages.phrases import dollars
from messages.runs import Outcome, Prompt, SessionRef, ToRunner, Usage
from messages.screen import Show

ONCE = "once-"  # begins the id of a prompt that the user has let past the daily limit
BAR_CELLS = 10


def reply(said: Said, body: Piece) -> Show:
    """The answer to a command that its chat has passed on."""
    return Show(key=f"reply:{said.id}", place=said.place, body=text(body), reply_to=said.message_id)


def bar(share: float) -> str:
    filled = min(BAR_CELLS, max(round(share * BAR_CELLS), int(share > 0)))
    return "█" * filled + "░" * (BAR_CELLS - filled)


def coarse(seconds: float) -> str:
    """A time that may be days: 5m, 2h 05m, 3d 4h."""
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    if hours >= 24:
        return f"{hours // 24}d {hours % 24}h"
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m"


class ToBudget(Message):
    recipient = BUDGET


class Rates(Frozen):
    """Dollars per token."""

    input: float
    cached: float
    output: float


class Price(ToBudget):
    """What a model costs. It goes from a job to the budget, and from there to runners."""

    model: str
    rates: Rates | None = None  # None if no price is known
    found_at: float = 0

    def of(self, usage: Usage) -> float | None:
        if not (rates := self.rates):
            return None
        fresh = max(0, usage.input_tokens - usage.cached_tokens)
        cached = usage.cached_tokens * rates.cached
        return fresh * rates.input + cached + usage.output_tokens * rates.output


def needs_price(usage: Usage) -> bool:
    return usage.cost is None and usage.input_tokens + usage.output_tokens > 0


class AskPrice(ToBudget, Signal):
    model: str


class LookUpPrice(Work):
    """Its id is the model."""


class Spent(ToBudget):
    """What an engine has reported, also for a turn that was cancelled or never shown."""

    engine: str
    model: str
    usage: Usage
    at: float


class Deed(Frozen):
    """An action, as an export shows it."""

    kind: str
    tool: str
    subject: str
    ok: bool | None = None  # None if it never ended


class Ran(ToBudget):
    """A turn has ended."""

    place: Place
    session: SessionRef
    model: str
    prompt: str | None  # None if the agent began it by itself
    trigger: str | None = None
    began_at: float
    ended_at: float
    outcome: Outcome
    steps: int = 0
    deeds: tuple[Deed, ...] = ()
    answer: str = ""
    error: str = ""
    usage: Usage = Usage()


class AskDayTotal(ToBudget, Signal):
    """The sender is told the total now, and whenever it changes until its turn has ended."""

    prompt_id: str = ""


class DayTotal(ToRunner, Signal):
    cost: float
    until: float  # midnight
    prompt_id: str = ""  # that was asked about


class OverBudget(ToChat):
    """The prompt was not run, because the day's budget is spent."""

    prompt: Prompt
    day: DayTotal

    @property
    def words(self) -> str:
        limit = self.prompt.options.budget.max_cost_per_day or 0
        return f"🛑 Daily budget reached ({dollars(self.day.cost)} of {dollars(limit)})."


class Window(Frozen):
    """One window of a subscription's quota."""

    percent: float
    resets_at: float | None = None


class Quota(ToBudget, Signal):
    """From an engine or a job to the budget, and from there to runners."""

    engine: str
    windows: dict[str, Window] = {}  # by name, such as `5h` or `7-day`
    at: float = 0
    extra: str = ""  # about credits beyond the subscription

    def current(self, now: float) -> dict[str, Window]:
        """Without the windows that have been reset since."""
        return {name: w for name, w in self.windows.items() if (w.resets_at or math.inf) > now}


class QuotaFetched(ToBudget):
    quota: Quota
    error: str = ""
    token_expires_at: float | None = None
    mismatches: tuple[str, ...] = ()  # the fields that were not as expected


class AskQuota(ToBudget, Signal):
    engine: str
    quota_url: str


class FetchQuota(Work):
    """Its id is the engine."""

    url: str


class AskStats(ToBudget):
    said: Said
    engine: str | None = None
    period: Literal["today", "week", "all"] = "today"


class AskUsage(ToBudget):
    said: Said
    engine: str
    title: str
    quota_url: str = ""
    debug: bool = False


class AskExport(ToBudget):
    said: Said
    as_json: bool = False


class CheckLogins(Work):
    said: Said
