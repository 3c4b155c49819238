"""Reading an engine's table, and refusing what would not work."""

import re

from config.engines.built_in import BUILT_IN, describe
from config.engines.engine import EngineSettings
from config.file import ConfigError
from config.table import UnknownKeyError, checked

NAME = re.compile(r"[a-z0-9_]{1,32}")  # what Telegram takes as a command


def load_engine(name: str, given: object) -> EngineSettings:
    where = f"engines.{name}"
    written = given if isinstance(given, dict) else {}
    if name not in BUILT_IN and not written.get("command"):
        raise ConfigError(
            f"{where}: unknown engine; use one of {', '.join(BUILT_IN)}, "
            'or name an ACP agent with command = ["program", "argument"]'
        )
    if not NAME.fullmatch(name):
        raise ConfigError(f"{where}: a name takes up to 32 of a-z, 0-9 and _")
    engine = describe(name, EngineSettings())
    if unknown := set(written) - set(engine.keys):
        key = min(unknown)
        raise ConfigError(f"{where}.{key}: {UnknownKeyError(key, engine.keys or ['none'])}")
    table = checked(EngineSettings, given, where)
    if table.permission_mode not in (None, *engine.modes):
        raise ConfigError(f"{where}.permission_mode: use one of {', '.join(engine.modes)}")
    if blocked := [flag for flag in _flags(table.extra_args) if flag in engine.blocked_flags]:
        fixes = (
            f"{flag} (use `{key}`)" if (key := engine.blocked_flags[flag]) else flag
            for flag in blocked
        )
        raise ConfigError(f"{where}.extra_args: the bridge sets these; remove {', '.join(fixes)}")
    for argument in table.extra_args:
        if engine.blocked_values and (found := re.search(engine.blocked_values, argument)):
            raise ConfigError(f"{where}.extra_args: remove {found[0]} (use `permission_mode`)")
    return table


def _flags(arguments: tuple[str, ...]) -> list[str]:
    flags: list[str] = []
    for argument in arguments:
        if re.fullmatch(r"-[A-Za-z]+", argument):
            flags += (f"-{letter}" for letter in argument[1:])
        elif re.match(r"-[A-Za-z]", argument):  # with its value attached
            flags.append(argument[:2])
        else:
            flags.append(argument.partition("=")[0])
    return flags
