"""Every kind of actor, and what happens when one ends."""

from collections.abc import Callable
from dataclasses import dataclass

from config.settings import Config
from messages.system import Invocation


def _with_telegram(_config: Config, invocation: Invocation) -> bool:
    return invocation.with_telegram


def _with_triggers(config: Config, invocation: Invocation) -> bool:
    return invocation.with_telegram and config.triggers.enabled


def _watching(config: Config, invocation: Invocation) -> bool:
    return invocation.with_telegram and config.watch_config


def _on_demand(_config: Config, _invocation: Invocation) -> bool:
    return False


@dataclass(frozen=True)
class Kind:
    """Whatever ends unasked is started again, at once and then with a growing delay."""

    actor_class: str
    starts_at_boot: Callable[[Config, Invocation], bool] = _on_demand  # others wait for mail
    keeps_store: bool = True  # after it has retired
    preloaded: bool = True  # imported before the first fork, so all processes share its memory
    winds_down: int | None = None  # its place in the order of a stop; None just ends


KINDS = {
    "inbox": Kind("actors.inbox.actor.Inbox", _with_telegram, winds_down=0),
    "outbox": Kind("actors.outbox.actor.Outbox", _with_telegram, winds_down=2),
    "chat": Kind("actors.chat.actor.ChatActor"),
    "runner": Kind("actors.runner.actor.Runner", keeps_store=False, winds_down=1),
    "job": Kind("actors.jobs.actor.Job", keeps_store=False),
    "watchdog": Kind("actors.watchdog.actor.Watchdog"),
    "budget": Kind("actors.budget.actor.Budget"),
    "scheduler": Kind("actors.scheduler.actor.Scheduler", _with_triggers, preloaded=False),
    "settings": Kind("actors.settings.actor.SettingsWatcher", _watching, preloaded=False),
}

RESTART_DELAYS = (0, 0, 0, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30)  # by how often it died young, in a row
HEALTHY_AFTER = 3.0  # seconds of life that clear that count


def kind_of(name: str) -> Kind:
    return KINDS[name.partition(":")[0]]
