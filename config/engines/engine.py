"""What is known of an engine, and its table in the config."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from config.engines.session_stores import SessionStore
from config.table import Table

MODES = ("read-only", "ask", "edit", "full")  # of every engine but Claude Code, which has its own
MODE_LABELS = {
    **{"read-only": "Read-only", "ask": "Ask", "edit": "Edit files", "full": "Full access"},
    **{"plan": "Plan", "plan-auto": "Plan-auto"},
}


class EngineSettings(Table):
    model: str | None = None
    """The model, unless /model sets another. For Amp it is only a label."""
    permission_mode: str | None = None
    """What runs without asking; see the page on engines."""
    extra_args: tuple[str, ...] = ()
    """More arguments for the engine's command line."""
    allowed_tools: tuple[str, ...] = ()
    """Tools that Claude Code may use without asking."""
    dangerously_skip_permissions: bool = False
    """Claude Code never asks."""
    use_api_billing: bool = False
    """Pass `ANTHROPIC_API_KEY` to Claude Code, which then bills the API."""
    profile: str | None = None
    """The Codex profile to apply."""
    provider: str | None = None
    """The provider of Pi's model."""
    skip_trust: bool = False
    """Gemini CLI trusts every folder."""
    mode: str | None = None
    """Amp's mode, which picks its model."""
    dangerously_allow_all: bool = False
    """Amp skips its own permission rules."""
    command: tuple[str, ...] = ()
    """The command of an ACP agent that is not built in."""
    env_vars: tuple[str, ...] = ()
    """More variables for that agent; `*` stands for anything."""


@dataclass(frozen=True)
class Engine:
    name: str
    title: str
    program: str
    install: str = ""
    login: str = ""
    login_check: tuple[str, ...] = ()  # arguments that make it fail if it is signed out
    signed_out: str = ""  # what it then prints, if it does not fail
    own_provider: str = ""  # a pattern for a config of its own under which it needs no sign-in
    device_login: tuple[str, ...] = ()  # arguments that sign it in by a link and a code
    resume: str = ""  # the command that resumes session `{}` in a terminal
    resume_pattern: str = ""  # every spelling of that command, up to the id
    keys: tuple[str, ...] = ()
    modes: tuple[str, ...] = MODES
    default_mode: str = "edit"
    asking_mode: str = "ask"  # the default where no project bounds what an edit may touch
    full_mode: str = "full"  # the one that never asks
    plan_mode: str = ""
    mode_title: str = "Permission mode"  # its page in /config
    mode_labels: Mapping[str, str] = field(default_factory=lambda: MODE_LABELS)  # those offered
    old_modes: Mapping[str, str] = field(default_factory=dict)  # Untether's names for ours
    reasoning_levels: tuple[str, ...] = ()
    blocked_flags: Mapping[str, str] = field(default_factory=dict)  # flag: the key to use instead
    blocked_values: str = ""  # a pattern for arguments that would lift the sandbox
    variables: tuple[str, ...] = ()  # its own, beyond the allowlist; `X_*` is a prefix
    own_configs: tuple[str, ...] = ()  # globs of its config files, which may name more variables
    names_variables: str = ""  # a pattern for where they do; its groups hold the names
    tested_version: str = ""
    refused_major: int | None = None  # the first major version that cannot be used
    starts_slowly: bool = False  # slower than the merge window, so a spare is kept
    startup_files: tuple[str, ...] = ()  # globs of what it reads only as it starts
    sessions: SessionStore | None = None  # what /sessions and /continue read
    quota_url: str = ""  # where a subscription's quota can be asked for
    has_quota: bool = False  # a subscription whose usage the footer can show
    has_loops: bool = False
    has_threads: bool = False  # kept by its service, and listed by /threads
    can_fork: bool = False  # `SessionRef.start` may be `fork`
    is_deprecated: bool = False
    is_agent: bool = True

    def mode_for(self, table: EngineSettings, *, is_bounded: bool) -> str:
        if table.dangerously_skip_permissions or table.dangerously_allow_all:
            return self.full_mode
        return table.permission_mode or (self.default_mode if is_bounded else self.asking_mode)

    def version_problem(self, version: str) -> str | None:
        if self.refused_major is None or version_numbers(version) < (self.refused_major,):
            return None
        return (
            f"🛑 {self.title} {version} isn't supported yet. "
            f"Go back with `{self.install}`. The session is kept."
        )

    def resume_command(self, session_id: str) -> str:
        return self.resume.format(shlex.quote(session_id))


def version_numbers(version: str) -> tuple[int, ...]:
    """Empty if `version` holds none."""
    found = re.search(r"\d+(?:\.\d+)+", version)
    return tuple(map(int, found[0].split("."))) if found else ()
