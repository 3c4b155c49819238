"""/stats: what ran and what it cost."""

from collections.abc import Iterator
from datetime import date, timedelta

from actors.budget.ledger import Ledger, Period, Tally
from config.runs import CostBudget
from messages.content import Content, bold, code, lines, paragraphs, text
from messages.meters import AskStats, bar, coarse
from messages.phrases import counted, dollars, dotted, duration

TITLES = {"today": "Today", "week": "This Week", "all": "All Time"}


def stats(ledger: Ledger, asked: AskStats, budget: CostBudget, now: float) -> Content:
    today = date.fromtimestamp(now)
    days = [today - timedelta(days=ago) for ago in range(7 if asked.period == "week" else 1)]
    periods = [ledger.all_time] if asked.period == "all" else [ledger.day(day) for day in days]
    engines: dict[str, Tally] = {}
    for period in periods:
        for name, tally in _chosen(period, asked).items():
            engines[name] = engines.get(name, Tally()) + tally
    total = sum(engines.values(), Tally())
    ranked = sorted(engines.items(), key=lambda each: -each[1].runs)
    daily = [sum(_chosen(period, asked).values(), Tally()) for period in periods]
    return paragraphs(
        text("📊 ", bold(f"Session Stats — {TITLES[asked.period]}")),
        *(_engine(name, tally, total, now) for name, tally in ranked),
        None if engines else "No runs recorded.",
        text(bold("Total"), f": {_figures(total)}") if len(engines) > 1 else None,
        lines(*_chart(days, daily)) if asked.period == "week" and engines else None,
        day_line(ledger, budget, now),
    )


def day_line(ledger: Ledger, budget: CostBudget, now: float) -> str | None:
    if not budget.enabled or (limit := budget.max_cost_per_day) is None:
        return None
    spent = ledger.today(now)
    share = spent.cost / limit if limit else 1
    return f"Daily budget: {bar(share)} {spent.price} of {dollars(limit)}"


def _chosen(period: Period, asked: AskStats) -> dict[str, Tally]:
    return {name: each for name, each in period.engines.items() if asked.engine in (None, name)}


def _engine(name: str, tally: Tally, total: Tally, now: float) -> Content:
    origins = f" ({tally.triggered} triggered, {tally.runs - tally.triggered} manual)"
    since = now - tally.last_run
    when = "just now" if since < 60 else f"{coarse(since)} ago"
    last = f"last run {when}" if tally.last_run else None
    return lines(
        text(bold(name), f": {_figures(tally)}{origins * bool(tally.triggered)}"),
        dotted(bar(tally.runs / (total.runs or 1)), last),
    )


def _figures(tally: Tally) -> str:
    return dotted(
        counted(tally.runs, "run"),
        counted(tally.actions, "action"),
        duration(tally.seconds),
        tally.price if tally.cost else None,
        f"{tally.unmetered} unmetered" if tally.unmetered else None,
    )


def _chart(days: list[date], daily: list[Tally]) -> Iterator[Content]:
    most = max(tally.runs for tally in daily) or 1
    for day, tally in reversed(list(zip(days, daily, strict=True))):
        figures = dotted(counted(tally.runs, "run"), tally.price if tally.cost else None)
        yield text(code(f"{day:%a} {bar(tally.runs / most)}"), f" {figures}")
