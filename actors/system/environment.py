"""What an engine may see of the bridge's environment."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from config.engines import Engine
from config.runs import Security
from config.spellings import ENV_PREFIX

NAMES = frozenset(
    """
    PATH HOME USER LOGNAME SHELL TERM LANG TMPDIR TMP TEMP TZ NO_COLOR CI FORCE_COLOR COLORTERM
    CLICOLOR CLICOLOR_FORCE XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
    XDG_STATE_HOME PYTHONPATH PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONIOENCODING
    LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH SSH_AUTH_SOCK SSH_AGENT_PID
    GIT_CONFIG_GLOBAL GIT_SSH_COMMAND ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL
    OPENAI_API_KEY OPENAI_BASE_URL OPENAI_ORG_ID OPENAI_PROJECT_ID GOOGLE_API_KEY
    GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GOOGLE_APPLICATION_CREDENTIALS GEMINI_API_KEY
    XAI_API_KEY GROQ_API_KEY CEREBRAS_API_KEY DEEPSEEK_API_KEY MISTRAL_API_KEY FIREWORKS_API_KEY
    GITHUB_TOKEN GITHUB_PERSONAL_ACCESS_TOKEN GH_TOKEN CLOUDFLARE_API_TOKEN CLOUDFLARE_ACCOUNT_ID
    BWS_ACCESS_TOKEN PROJECT_ROOT DIRENV_DIR HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy
    https_proxy all_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
    GIT_SSL_CAINFO
    """.split()  # noqa: SIM905
)
PREFIXES = (
    "CLAUDE_",
    "MCP_",
    "MAX_MCP_",
    "LC_",
    "UV_",
    "NPM_",
    "PNPM_",
    "NODE_",
    "PIP_",
    "UNTETHER_",
)


def allowed(
    environ: Mapping[str, str], security: Security, own: Collection[str] = ()
) -> dict[str, str]:
    """`own` are the engine's own variables, in which `*` stands for anything."""
    names = {*NAMES, *security.env_extra_allow}
    prefixes = (*PREFIXES, *security.env_extra_prefix_allow)
    return {
        name: value
        for name, value in environ.items()
        if name in names or name.startswith(prefixes) or any(fnmatchcase(name, o) for o in own)
        if not name.upper().startswith(ENV_PREFIX)  # the bridge's settings and secrets
    }


def own_variables(engine: Engine, folder: Path) -> set[str]:
    """Those that the engine reads by itself, and those that its config files name."""
    names = set(engine.variables)
    for config in own_configs(engine, folder):
        for found in re.finditer(engine.names_variables, config):
            names.update(re.findall(r"\w+", " ".join(filter(None, found.groups()))))
    return names


def own_configs(engine: Engine, folder: Path) -> Iterator[str]:
    for path in files(engine.own_configs, folder):
        with suppress(OSError):  # the engine will say so itself
            if path.is_file():
                yield path.read_text(encoding="utf-8", errors="replace")


def files(patterns: Collection[str], folder: Path) -> Iterator[Path]:
    """A pattern is within `folder`, unless it starts with `~` or a variable."""
    for pattern in patterns:
        expanded = os.path.expanduser(os.path.expandvars(pattern))
        yield from (folder / name for name in glob.glob(expanded, root_dir=folder, recursive=True))
