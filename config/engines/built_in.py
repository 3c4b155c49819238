"""The engines that need no setting up."""

import re

from config.engines import session_stores
from config.engines.engine import MODE_LABELS, MODES, Engine, EngineSettings

CLAUDE = Engine(
    name="claude",
    title="Claude Code",
    program="claude",
    sessions=session_stores.CLAUDE,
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
    sessions=session_stores.CODEX,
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
SHARED_SKILLS = (".agents/skills/*/SKILL.md", "~/.agents/skills/*/SKILL.md")
OPENCODE_HOMES = ("~/.config/opencode", "$XDG_CONFIG_HOME/opencode", "$OPENCODE_CONFIG_DIR")
OPENCODE = Engine(
    name="opencode",
    title="OpenCode",
    program="opencode",
    sessions=session_stores.OPENCODE,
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
        *("opencode.json*", "$OPENCODE_CONFIG"),
        *(f"{folder}/opencode/config.json" for folder in ("~/.config", "$XDG_CONFIG_HOME")),
        *(f"{folder}/opencode/auth.json" for folder in ("~/.local/share", "$XDG_DATA_HOME")),
        *(
            f"{folder}/{files}"
            for folder in (".opencode", *OPENCODE_HOMES)
            for files in (
                *("opencode.json*", "agent*/**/*.md", "mode*/*.md", "command*/**/*.md"),
                *("skill*/**/SKILL.md", "plugin*/*", "tool*/*"),
            )
        ),
        *(".claude/skills/*/SKILL.md", "~/.claude/skills/*/SKILL.md", *SHARED_SKILLS),
    ),
    can_fork=True,
)
PI_HOMES = ("~/.pi/agent", "$PI_CODING_AGENT_DIR")
PI = Engine(
    name="pi",
    title="Pi",
    program="pi",
    sessions=session_stores.PI,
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
    own_configs=tuple(f"{folder}/[am]*.json" for folder in PI_HOMES),  # auth and models
    names_variables=r':\s*"\$?([A-Z][A-Z0-9_]+)"',
    tested_version="0.73.1",
    starts_slowly=True,
    startup_files=(
        *("AGENTS.md", "CLAUDE.md", ".pi/settings.json", ".pi/*SYSTEM.md"),
        *(
            f"{folder}/{files}"
            for folder in PI_HOMES
            for files in ("settings.json", "models.json", "auth.json", "*.md")
        ),
        *(
            f"{folder}/{files}"
            for folder in (".pi", *PI_HOMES)
            for files in ("extensions/*", "extensions/*/*", "prompts/*.md", "skills/*/SKILL.md")
        ),
        *SHARED_SKILLS,
    ),
    can_fork=True,
)
GEMINI = Engine(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    sessions=session_stores.GEMINI,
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
