"""Asks each installed engine for its version."""

from concurrent.futures import ThreadPoolExecutor

from actors.jobs.table import perform
from actors.system.engine_programs import installed_version
from config.settings import Config
from messages.base import Message
from messages.system import Invocation
from messages.workspace import AskVersions, VersionsFound


@perform.register
def ask_versions(work: AskVersions, config: Config, _invocation: Invocation) -> list[Message]:
    engines = [agent for agent in config.agents if not config.engine_problem(agent.name)]
    with ThreadPoolExecutor() as pool:
        found = {engine.name: pool.submit(installed_version, engine, config) for engine in engines}
    versions = {name: version.result() or "unknown" for name, version in found.items()}
    return [VersionsFound(place=work.tap.place, tap=work.tap, versions=versions)]
