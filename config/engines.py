"""What each engine is, and its table in the config."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from config.file import ConfigError
from config.table import Table, UnknownKeyError, checked

MODES = ("read-only", "ask", "edit", "full")  # of every engine but Claude Code, which has its own
MODE_LABELS = {
    **{"read-only": "Read-only", "ask": "Ask", "edit": "Edit files", "full": "Full access"},
    **{"plan": "Plan", "plan-auto": "Plan-auto"},
}
NAME = re.compile(r"[a-z0-9_]{1,32}")  # what Telegram takes as a command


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
    startup_files: tuple[str, ...] = ()  # read only as it starts; in the run's folder, or under `~`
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


CLAUDE = Engine(
    name="claude",
    title="Claude Code",
    program="claude",
    install="npm install -g @anthropic-ai/claude-code",
    login="claude auth login",
    login_check=("auth", "status"),
    resume="claude --resume {}",
    resume_pattern=r"claude\s+(?:--resume|-r)",
    keys=(
        *("model", "permission_mode", "extra_args", "allowed_tools"),
        *("dangerously_skip_permissions", "use_api_billing"),
    ),
    modes=(
        *("default", "manual", "acceptEdits", "plan", "plan-auto"),
        *("auto", "dontAsk", "bypassPermissions"),
    ),
    default_mode="acceptEdits",
    asking_mode="default",
    full_mode="bypassPermissions",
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
    own_configs=("~/.claude.json", ".mcp.json"),
    names_variables=r"\$\{(\w+)",
    tested_version="2.1.358",
    mode_labels={
        **{"acceptEdits": "Off", "plan": "On", "plan-auto": "Plan-auto"},
        **{"auto": "Auto", "default": "Ask"},
    },
    variables=("ANTHROPIC_*",),
    quota_url="https://api.anthropic.com/api/oauth/usage",
    has_quota=True,
    has_loops=True,
    can_fork=True,
)
CODEX = Engine(
    name="codex",
    title="Codex",
    program="codex",
    install="npm install -g @openai/codex",
    login="codex login",
    login_check=("login", "status"),
    own_provider=r"""(?m)^\s*model_provider\s*=\s*["'](?!openai["'])""",
    device_login=("login", "--device-auth"),
    resume="codex resume {}",
    resume_pattern=r"codex\s+(?:exec\s+)?resume",
    keys=("model", "permission_mode", "extra_args", "profile"),
    modes=(*MODES, "plan", "plan-auto"),
    plan_mode="plan",
    mode_title="Approval policy",
    mode_labels=MODE_LABELS | {"read-only": "Safe", "edit": "Full auto"},
    old_modes={"safe": "read-only", "auto": "edit"},
    reasoning_levels=("low", "medium", "high", "xhigh"),
    blocked_flags={
        **dict.fromkeys(("--json", "--color", "--skip-git-repo-check", "--output-schema"), ""),
        **dict.fromkeys(("-o", "--output-last-message", "-C", "--cd", "--worktree", "--"), ""),
        **dict.fromkeys(("--ignore-rules", "--ignore-user-config"), ""),
        **dict.fromkeys(("-a", "--ask-for-approval", "--approve-for-me"), "permission_mode"),
        **dict.fromkeys(("--yolo", "--not-so-yolo"), "permission_mode"),
        "--dangerously-bypass-approvals-and-sandbox": "permission_mode",
        "--dangerously-bypass-hook-trust": "",
    },
    blocked_values=r"(?i)danger-full-access|:danger|bypass|dangerously",
    variables=("CODEX_*", "OPENAI_*", "AZURE_OPENAI_*"),
    own_configs=("~/.codex/*config.toml", "$CODEX_HOME/*config.toml", ".codex/config.toml"),
    names_variables=(
        r"\benv_vars\s*=\s*\[([^]]*)|\b(?:env_key|bearer_token_env_var)\s*=\s*(\S+)"
        r"|\benv_http_headers(?:\s*=\s*\{([^}]*)|\]([^[]*))"
    ),
    tested_version="0.177.4",
    has_quota=True,
    can_fork=True,
)
# OpenCode and Pi each serve dozens of providers.
PROVIDER_VARIABLES = (
    *("*_API_KEY", "ANTHROPIC_*", "AWS_*", "AZURE_*", "GOOGLE_*", "VERTEX_*"),
    *("HF_TOKEN", "COPILOT_GITHUB_TOKEN", "CLOUDFLARE_GATEWAY_ID"),
)
OPENCODE = Engine(
    name="opencode",
    title="OpenCode",
    program="opencode",
    install="npm install -g opencode-ai@1",
    login="opencode auth login",
    resume="opencode --session {}",
    resume_pattern=r"opencode\s+(?:run\s+)?(?:--session|-s)",
    keys=("model", "permission_mode"),
    modes=(*MODES, "plan"),
    plan_mode="plan",
    reasoning_levels=("low", "medium", "high", "xhigh", "max"),
    variables=("OPENCODE_*", *PROVIDER_VARIABLES),
    own_configs=(
        *("~/.config/opencode/*.json*", "$XDG_CONFIG_HOME/opencode/*.json*", "$OPENCODE_CONFIG"),
        *("$OPENCODE_CONFIG_DIR/opencode.json*", "opencode.json*", ".opencode/opencode.json*"),
    ),
    names_variables=r"\{env:(\w+)\}",
    tested_version="1.19.5",
    refused_major=2,
    starts_slowly=True,
    startup_files=(
        *("opencode.json", "opencode.jsonc", ".opencode", ".opencode/opencode.json"),
        *("~/.config/opencode", "~/.config/opencode/opencode.json"),
        *("~/.config/opencode/opencode.jsonc", "~/.local/share/opencode/auth.json"),
    ),
    can_fork=True,
)
PI = Engine(
    name="pi",
    title="Pi",
    program="pi",
    install="npm install -g @mariozechner/pi-coding-agent",
    login="pi",
    login_check=("--list-models",),
    signed_out="No models available",
    resume="pi --session {}",
    resume_pattern=r"pi\s+--session",
    keys=("model", "provider", "permission_mode", "extra_args"),
    reasoning_levels=("off", "minimal", "low", "medium", "high", "xhigh"),
    blocked_flags=dict.fromkeys(
        ("--mode", "--print", "--continue", "--resume", "--session", "--fork", "--no-session"), ""
    ),
    variables=("PI_*", *PROVIDER_VARIABLES),
    own_configs=("~/.pi/agent/[am]*.json", "$PI_CODING_AGENT_DIR/[am]*.json"),  # auth and models
    names_variables=r':\s*"\$?([A-Z][A-Z0-9_]+)"',
    tested_version="0.73.1",
    starts_slowly=True,
    startup_files=(
        *("AGENTS.md", "CLAUDE.md", ".pi/settings.json", ".pi/SYSTEM.md", ".pi/extensions"),
        *(f"~/.pi/agent/{name}.json" for name in ("settings", "models", "auth")),
        *("~/.pi/agent/AGENTS.md", "~/.pi/agent/extensions", "~/.pi/agent/skills"),
    ),
    can_fork=True,
)
GEMINI = Engine(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    install="npm install -g @google/gemini-cli",
    login="gemini",
    resume="gemini --resume {}",
    resume_pattern=r"gemini\s+(?:--resume|-r)",
    keys=("model", "permission_mode", "skip_trust"),
    modes=(*MODES, "plan"),
    plan_mode="plan",
    mode_title="Approval mode",
    old_modes={"default": "read-only", "auto_edit": "edit", "yolo": "full"},
    variables=("GEMINI_*", "GOOGLE_*"),
    own_configs=("~/.gemini/settings.json", ".gemini/settings.json"),
    names_variables=r"\$\{?(\w+)",
    tested_version="0.72.0",
    starts_slowly=True,
    startup_files=(
        *("GEMINI.md", ".env", ".gemini/settings.json", "~/.gemini/oauth_creds.json"),
        *(f"~/.gemini/{name}" for name in ("GEMINI.md", ".env", "settings.json")),
    ),
    is_deprecated=True,
)
AMP = Engine(
    name="amp",
    title="Amp",
    program="amp",
    install="npm install -g @sourcegraph/amp",
    login="amp login",
    resume="amp threads continue {}",
    resume_pattern=r"amp\s+threads\s+continue",
    keys=("model", "mode", "permission_mode", "dangerously_allow_all"),
    modes=("edit", "full"),  # it cannot ask
    variables=("AMP_*",),
    has_threads=True,
    own_configs=("~/.config/amp/settings.json", ".amp/settings.json"),
    names_variables=r"\$\{(\w+)",
    is_deprecated=True,
)
SHELL = Engine(
    name="shell",
    title="Shell",
    program="sh",
    modes=(),
    default_mode="",
    asking_mode="",
    full_mode="",
    is_agent=False,
)

# In order of preference for the default engine.
BUILT_IN = {engine.name: engine for engine in (CODEX, CLAUDE, OPENCODE, PI, GEMINI, AMP, SHELL)}


def describe(name: str, table: EngineSettings) -> Engine:
    """An engine that is not built in is an ACP agent."""
    return BUILT_IN.get(name) or Engine(
        name=name,
        title=name,
        program=table.command[0] if table.command else name,
        resume=f"{name} resume {{}}",
        resume_pattern=rf"{re.escape(name)}\s+resume",
        keys=("command", "model", "permission_mode", "env_vars"),
        variables=table.env_vars,
    )


def version_numbers(version: str) -> tuple[int, ...]:
    """Empty if `version` holds none."""
    found = re.search(r"\d+(?:\.\d+)+", version)
    return tuple(map(int, found[0].split("."))) if found else ()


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
