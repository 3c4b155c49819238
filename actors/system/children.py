"""Every kind of actor, and what happens when one ends."""

import os
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from actors.system.shell import Shell
from config.settings import Config
from messages.system import Invocation


def _with_telegram(_config: Config, invocation: Invocation) -> bool:
    return invocation.with_telegram


def _with_triggers(config: Config, invocation: Invocation) -> bool:
    return invocation.with_telegram and config.triggers.enabled


def _on_demand(_config: Config, _invocation: Invocation) -> bool:
    return False


@dataclass(frozen=True, eq=False)
class Pool:
    """Processes to share. So many actors get one each, and any more join them."""

    size: int


TELEGRAM, CHATS, RUNNERS = Pool(1), Pool(1), Pool(max(4, os.cpu_count() or 1))


@dataclass(frozen=True)
class Kind:
    """Whatever ends unasked is started again, at once and then with a growing delay."""

    actor_class: str
    starts_at_boot: Callable[[Config, Invocation], bool] = _on_demand  # others wait for mail
    pool: Pool | None = None  # without one, it has a process to itself
    starts_in_turn: bool = False  # when many are asked for at once
    keeps_store: bool = True  # after it has retired
    # Code that is imported before a fork is shared with the child, and is not waited for.
    imported_by: Literal["launcher", "supervisor", "itself"] = "itself"
    winds_down: int | None = None  # its place in the order of a stop; None just ends

    def load(self) -> type[Shell]:
        found: type[Shell] = pkgutil.resolve_name(self.actor_class)
        return found


KINDS = {
    "inbox": Kind(
        "actors.inbox.actor.Inbox",
        _with_telegram,
        pool=TELEGRAM,
        imported_by="launcher",
        winds_down=0,
    ),
    "outbox": Kind(
        "actors.outbox.actor.Outbox",
        _with_telegram,
        pool=TELEGRAM,
        imported_by="launcher",
        winds_down=2,
    ),
    "chat": Kind("actors.chat.actor.ChatActor", pool=CHATS, imported_by="launcher"),
    "runner": Kind(
        "actors.runner.actor.Runner",
        pool=RUNNERS,
        starts_in_turn=True,
        keeps_store=False,
        imported_by="supervisor",
        winds_down=1,
    ),
    "job": Kind("actors.jobs.actor.Job", keeps_store=False, imported_by="supervisor"),
    "scheduler": Kind("actors.scheduler.actor.Scheduler", _with_triggers),
    "watchdog": Kind("actors.watchdog.actor.Watchdog"),
    "budget": Kind("actors.budget.actor.Budget"),
    "settings": Kind("actors.settings.actor.SettingsActor"),
}


def kind_of(name: str) -> Kind:
    return KINDS[name.partition(":")[0]]
