"""Logs the variables that reached an engine past the allowlist, as a wrapper script can cause."""

from contextlib import suppress

import psutil

from actors.system import environment
from actors.system.logs import log
from messages.runs import Options

SET_BY_SHELLS = frozenset({"PWD", "OLDPWD", "SHLVL", "_"})


def report(keeper_pid: int | None, options: Options) -> None:
    if keeper_pid and options.security.env_audit and options.info.is_agent:
        with suppress(psutil.Error):  # it has ended already
            for name in leaked(psutil.Process(keeper_pid), options):
                log.warning(f"{options.engine}.env_audit.leaked_var", name=name)


def leaked(keeper: psutil.Process, options: Options) -> list[str]:
    """The keeper has exactly what the bridge gave, and the engine is its child."""
    found = {name: "" for engine in keeper.children() for name in engine.environ()}
    allowed = environment.allowed(found, options.security, options.info.variables)
    return sorted(found.keys() - {*keeper.environ(), *allowed, *SET_BY_SHELLS})
