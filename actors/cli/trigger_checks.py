"""What `untether doctor` finds out about the triggers. Those that do not load have their rows."""

from collections.abc import Iterator
from functools import cache

from actors.cli.finding import Finding
from config.settings import Config
from config.targets import auto_denied, target_of
from messages.phrases import counted


def check(config: Config) -> Iterator[Finding]:
    triggers, server = config.triggers, config.triggers.server
    counts = f"{counted(len(triggers.crons), 'cron')}, {counted(len(triggers.webhooks), 'webhook')}"
    if triggers.enabled:
        address = f" on {server.host}:{server.port}" * bool(triggers.webhooks)
        yield Finding("triggers", "ok", counts + address)
    elif triggers.crons or triggers.webhooks:
        yield Finding("triggers", "warning", f"disabled, with {counts}; set triggers.enabled")
    described, problem_of = cache(config.engine), cache(config.engine_problem)
    for key, trigger in triggers.active.items():
        name = target_of(config, trigger).engine
        engine = described(name)
        if not (trigger.runs_agent and name):
            continue
        if problem := problem_of(name):
            yield Finding(f"trigger {key}", "error", problem)
        elif trigger.permission_mode not in (None, *engine.modes, *engine.old_modes):
            fix = f"for {name}, permission_mode is one of {', '.join(engine.modes)}"
            yield Finding(f"trigger {key}", "error", fix)
    for key, line in auto_denied(config):
        fix = f"unattended, so commands that need approval are denied; to allow them, add {line}"
        yield Finding(f"trigger {key}", "warning", fix)
