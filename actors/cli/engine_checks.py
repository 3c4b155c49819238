"""What `untether doctor` finds out about the engines."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from actors.cli.finding import Finding
from actors.system import engine_programs, environment
from config.engines import Engine, version_numbers
from config.settings import Config
from config.spellings import ENV_PREFIX

CREDENTIAL = re.compile(r"(?i)token|secret|passw|api_?key|credential")


def check(config: Config) -> Iterator[Finding]:
    # A bad table is reported with the config.
    agents = [agent for agent in config.agents if f"engines.{agent.name}" not in config.problems]
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(partial(_check_engine, config=config), agents)
    installed = [agent for agent in agents if not config.engine_problem(agent.name)]
    passed = set(environment.allowed(os.environ, config.security))
    passed = passed.union(*(engine_programs.variables(agent, config) for agent in installed))
    withheld = [n for n in os.environ if n not in passed and CREDENTIAL.search(n)]
    if names := ", ".join(sorted(n for n in withheld if not n.startswith(ENV_PREFIX))):
        fix = "add those that engines need to security.env_extra_allow"
        yield Finding("environment", "warning", f"withheld from engines: {names}; {fix}")


def _check_engine(engine: Engine, config: Config) -> Finding:
    name = f"engine {engine.name}"
    defaults = (project.default_engine for project in config.projects.values())
    is_needed = engine.name in (config.default_engine or config.agents[0].name, *defaults)
    fault = partial(Finding, name, "error" if is_needed else "warning")
    if problem := config.engine_problem(engine.name):
        is_wanted = is_needed or engine.name in config.engines
        return fault(problem) if is_wanted else Finding(name, "ok", "not installed, and not needed")
    if not engine.install:  # a user's own command, whose options we do not know
        return Finding(name, "ok", "found")
    if not (version := engine_programs.installed_version(engine, config)):
        return fault(f"it does not tell its version; reinstall it with `{engine.install}`")
    if problem := engine.version_problem(version):
        return fault(problem)
    if engine_programs.is_signed_in(engine, config) is False:
        return fault(f"{version}, not signed in; run `{engine.login}`")
    if version_numbers(version) < version_numbers(engine.tested_version):
        fix = f"update it with `{engine.install}`"
        return Finding(name, "warning", f"{version}, tested with {engine.tested_version}; {fix}")
    return Finding(name, "ok", f"{version}, deprecated" if engine.is_deprecated else version)
