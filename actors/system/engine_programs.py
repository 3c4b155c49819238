"""Asks an engine's program about itself. Each call may take seconds, so none is for a mailbox."""

import os
import re
import subprocess
from pathlib import Path

from actors.system import environment
from config.engines import Engine
from config.settings import Config

TIMEOUT = 30


def variables(engine: Engine, config: Config) -> dict[str, str]:
    own = environment.own_variables(engine, Path.home())
    return environment.allowed(os.environ, config.security, own) | {"NO_COLOR": "1"}


def run(engine: Engine, config: Config, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Raises OSError or `subprocess.TimeoutExpired`."""
    return subprocess.run(
        [engine.program, *arguments],
        env=variables(engine, config),
        cwd=Path.home(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT,
        check=False,
    )


def installed_version(engine: Engine, config: Config) -> str | None:
    """None if it does not say."""
    try:
        said = run(engine, config, "--version")
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"\d+(\.\d+)+[\w.-]*", said.stdout + said.stderr)
    return found[0] if found and not said.returncode else None


def is_signed_in(engine: Engine, config: Config) -> bool | None:
    """None if it cannot tell, or if its own config names a provider that needs no sign-in."""
    own = environment.own_configs(engine, Path.home()) if engine.own_provider else ()
    if not engine.login_check or any(re.search(engine.own_provider, text) for text in own):
        return None
    try:
        said = run(engine, config, *engine.login_check)
    except (OSError, subprocess.TimeoutExpired):
        return None
    admits = engine.signed_out and engine.signed_out in said.stdout + said.stderr
    return not said.returncode and not admits
