"""What each engine is, and its table in the config."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from config.file import ConfigError
from config.table import Table, UnknownKeyError, checked


class EngineSettings(Table):
    model: str | None = None
    permission_mode: str | None = None
    extra_args: tuple[str, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    dangerously_skip_permissions: bool = False
    use_api_billing: bool = False


@dataclass(frozen=True)
class Engine:
    name: str
    title: str
    program: str
    install: str = ""
    login: str = ""
    login_check: tuple[str, ...] = ()  # arguments that make it fail if it is signed out
    resume: str = ""  # the command that resumes session `{}` in a terminal
    resume_pattern: str = ""  # every spelling of that command, up to the id
    keys: tuple[str, ...] = ()
    modes: tuple[str, ...] = ()
    default_mode: str = ""
    asking_mode: str = ""  # the default where no project bounds what an edit may touch
    plan_mode: str = ""
    reasoning_levels: tuple[str, ...] = ()
    blocked_flags: Mapping[str, str] = field(default_factory=dict)  # flag: the key to use instead
    starts_slowly: bool = False  # slower than the merge window, so a spare is kept
    is_agent: bool = True

    def mode_for(self, table: EngineSettings, *, is_bounded: bool) -> str:
        if table.dangerously_skip_permissions:
            return "bypassPermissions"
        return table.permission_mode or (self.default_mode if is_bounded else self.asking_mode)

    def resume_command(self, session_id: str) -> str:
        return self.resume.format(shlex.quote(session_id))


CLAUDE = Engine(
    name="claude",
    title="Claude Code",
    program="claude",
    install="npm install -g @anthropic-ai/claude-code",
    login="claude auth login",
    login_check=("auth", "status"),
    resume="claude --resume {}",
    resume_pattern=r"claude\s+(?:--resume|-r)",
    keys=tuple(EngineSettings.model_fields),
    modes=(
        *("default", "manual", "acceptEdits", "plan", "plan-auto"),
        *("auto", "dontAsk", "bypassPermissions"),
    ),
    default_mode="acceptEdits",
    asking_mode="default",
    plan_mode="plan",
    reasoning_levels=("low", "medium", "high", "xhigh", "max"),
    blocked_flags={
        **dict.fromkeys(("-p", "--print", "--output-format", "--input-format", "--"), ""),
        **dict.fromkeys(("-r", "--resume", "-c", "--continue"), ""),
        **dict.fromkeys(("--permission-prompt-tool", "--permission-prompts"), "permission_mode"),
        "--permission-mode": "permission_mode",
        **dict.fromkeys(("--allowedTools", "--allowed-tools"), "allowed_tools"),
        "--dangerously-skip-permissions": "dangerously_skip_permissions",
        "--allow-dangerously-skip-permissions": "dangerously_skip_permissions",
    },
)
SHELL = Engine(name="shell", title="Shell", program="sh", is_agent=False)

# In order of preference for the default engine.
BUILT_IN = {engine.name: engine for engine in (CLAUDE, SHELL)}


def describe(name: str, table: EngineSettings) -> Engine:
    return BUILT_IN[name]


def load_engine(name: str, given: object) -> EngineSettings:
    where = f"engines.{name}"
    if name not in BUILT_IN:
        raise ConfigError(f"{where}: unknown engine; use one of {', '.join(BUILT_IN)}")
    table = checked(EngineSettings, given, where)
    engine = describe(name, table)
    if unknown := table.model_fields_set - set(engine.keys):
        key = min(unknown)
        raise ConfigError(f"{where}.{key}: {UnknownKeyError(key, engine.keys or ['none'])}")
    if table.permission_mode not in (None, *engine.modes):
        raise ConfigError(f"{where}.permission_mode: use one of {', '.join(engine.modes)}")
    if blocked := [flag for flag in _flags(table.extra_args) if flag in engine.blocked_flags]:
        fixes = (
            f"{flag} (use `{key}`)" if (key := engine.blocked_flags[flag]) else flag
            for flag in blocked
        )
        raise ConfigError(f"{where}.extra_args: the bridge sets these; remove {', '.join(fixes)}")
    return table


def _flags(arguments: tuple[str, ...]) -> list[str]:
    flags: list[str] = []
    for argument in arguments:
        if re.fullmatch(r"-[A-Za-z]+", argument):
            flags += (f"-{letter}" for letter in argument[1:])
        else:
            flags.append(argument.partition("=")[0])
    return flags
