"""What `untether doctor` says about the budget: whether its limits only alert, or stop runs."""

from collections.abc import Iterator

from actors.cli.finding import Finding
from config.settings import Config
from messages.phrases import dollars


def check(config: Config) -> Iterator[Finding]:
    budget = config.cost_budget
    given = {"run": budget.max_cost_per_run, "day": budget.max_cost_per_day}
    limits = " and ".join(f"{dollars(x)} per {name}" for name, x in given.items() if x is not None)
    if limits and not budget.enabled:
        yield Finding("budget", "warning", f"{limits}, but off; set cost_budget.enabled = true")
    elif limits and not budget.auto_cancel:
        fix = "set cost_budget.auto_cancel = true to stop runs"
        yield Finding("budget", "ok", f"{limits}; it only alerts: {fix}")
    elif limits:
        yield Finding("budget", "ok", f"{limits}; runs stop at the limit")
    elif budget.enabled:
        fix = "set cost_budget.max_cost_per_run or max_cost_per_day"
        yield Finding("budget", "warning", f"on, but without a limit; {fix}")
