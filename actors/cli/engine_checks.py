"""What `untether doctor` finds out about the engines."""

import os
import re
import subprocess
from collections.abc import Iterator

from actors.cli.finding import Finding
from actors.runner import environment
from config.engines import Engine
from config.settings import Config

CREDENTIAL = re.compile(r"(?i)token|secret|passw|api_?key|credential")


def check(config: Config) -> Iterator[Finding]:
    for engine in config.agents:
        is_needed = engine.name == (config.default_engine or config.agents[0].name)
        if f"engines.{engine.name}" in config.problems:
            continue  # reported with the config
        if problem := config.engine_problem(engine.name):
            yield Finding(f"engine {engine.name}", "error" if is_needed else "warning", problem)
        else:
            yield _check_installed(engine, config)
    passed = environment.allowed(os.environ, config.security)
    withheld = [n for n in os.environ if n not in passed and CREDENTIAL.search(n)]
    if names := ", ".join(sorted(n for n in withheld if not n.startswith(environment.NEVER))):
        fix = "add those that engines need to security.env_extra_allow"
        yield Finding("environment", "warning", f"withheld from engines: {names}; {fix}")


def _check_installed(engine: Engine, config: Config) -> Finding:
    def ask(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [engine.program, *arguments],
            env=environment.allowed(os.environ, config.security),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=30,
            check=False,
        )

    name = f"engine {engine.name}"
    try:
        version = ask("--version").stdout.strip().partition("\n")[0]
        if engine.login_check and ask(*engine.login_check).returncode:
            return Finding(name, "error", f"{version}, not signed in; run `{engine.login}`")
    except subprocess.TimeoutExpired:
        return Finding(name, "error", f"it does not answer; reinstall it with `{engine.install}`")
    return Finding(name, "ok", version)
