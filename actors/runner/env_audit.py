"""Logs the variables that reached an engine past the allowlist, as a wrapper script can cause."""

from contextlib import suppress

import psutil

from actors.system import environment
from actors.system.logs import log
from messages.runs import Options

SET_BY_SHELLS = frozenset({"PWD", "OLDPWD", "SHLVL", "_"})


def report(engine_pid: int | None, options: Options) -> None:
    if engine_pid and options.security.env_audit and options.info.is_agent:
        with suppress(psutil.Error):  # it has ended already
            for name in leaked(psutil.Process(engine_pid), options):
                log.warning(f"{options.engine}.env_audit.leaked_var", name=name)


def leaked(engine: psutil.Process, options: Options) -> list[str]:
    """The engine's parent is the keeper, which has exactly what the bridge gave."""
    found, given = engine.environ(), psutil.Process(engine.ppid()).environ()
    allowed = environment.allowed(found, options.security, options.info.variables)
    return sorted(found.keys() - {*given, *allowed, *SET_BY_SHELLS})
