"""Reading the `[triggers]` tables. A bad trigger is left out and named, and the others go on."""

from collections.abc import Collection, Iterator
from typing import TypeVar

from config.engines import BUILT_IN, EngineSettings, describe
from config.file import ConfigError
from config.table import checked
from config.triggers.packed import Packed
from config.triggers.tables import CronTrigger, Trigger, Triggers, Webhook

T = TypeVar("T", bound=Trigger)


def load_triggers(
    given: dict[str, object], engines: Collection[str], projects: Collection[str]
) -> tuple[Triggers, dict[str, str]]:
    """The usable triggers, and what is wrong with each of the others."""
    problems: dict[str, str] = {}

    def usable(name: str, model: type[T], settings: Triggers) -> Iterator[T]:
        taken: set[str] = set()
        for where, table in _entries(name, given.get(name, [])):
            try:
                trigger = checked(model, table, where)
                clash = _unknown(trigger, engines, projects) or _clash(trigger, taken, settings)
                if clash:
                    raise ConfigError(f"{where}: {clash}")
            except ConfigError as error:
                problems[where] = str(error)
            else:
                yield trigger

    try:
        settings = checked(Triggers, given | {"crons": (), "webhooks": ()}, "triggers")
        crons = tuple(usable("crons", CronTrigger, settings))
        webhooks = tuple(usable("webhooks", Webhook, settings))
    except ConfigError as error:
        return Triggers(), {"triggers": f"{error}; all triggers are off until this is corrected"}
    return settings.model_copy(update={"crons": Packed(crons), "webhooks": webhooks}), problems


def _entries(name: str, tables: object) -> Iterator[tuple[str, object]]:
    if not isinstance(tables, list):
        raise ConfigError(f"triggers.{name}: write each one as [[triggers.{name}]]")
    for number, table in enumerate(tables, 1):
        named = table.get("id") if isinstance(table, dict) else None
        yield f"triggers.{name}.{named or number}", table


def _unknown(trigger: Trigger, engines: Collection[str], projects: Collection[str]) -> str | None:
    if trigger.project not in (None, *projects):
        return f"unknown project `{trigger.project}`"
    names = sorted(name for name in engines if name not in BUILT_IN or BUILT_IN[name].is_agent)
    if trigger.engine not in (None, *names):
        return f"unknown engine `{trigger.engine}`; use one of {', '.join(names)}"
    if trigger.permission_mode is None and trigger.reasoning is None:
        return None
    # Without an engine of its own, it may come to run on any.
    agents = [describe(name, EngineSettings()) for name in names if trigger.engine in (None, name)]
    choices = {
        "permission_mode": [mode for agent in agents for mode in (*agent.modes, *agent.old_modes)],
        "reasoning": [level for agent in agents for level in agent.reasoning_levels],
    }
    for key, valid in choices.items():
        if getattr(trigger, key) not in (None, *valid):
            return f"{key} must be one of: {', '.join(dict.fromkeys(valid)) or '(none)'}"
    return None


def _clash(trigger: Trigger, taken: set[str], settings: Triggers) -> str | None:
    names = {f"id `{trigger.id}`"}
    if isinstance(trigger, Webhook):
        names.add(f"path `{trigger.path}`")
        is_open = trigger.auth == "none" and not settings.server.is_loopback
        if is_open and not settings.allow_unauthenticated_webhooks:
            return (
                f"anyone who reaches {settings.server.host} could call it; give it a secret, "
                "or set triggers.allow_unauthenticated_webhooks"
            )
    if repeated := names & taken:
        return f"the {min(repeated)} is used twice; only the first counts"
    taken |= names
    return None
