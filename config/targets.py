"""Where a trigger's runs take place, and what they may do there. No chat's choice affects where."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from config.engines import Engine
from config.settings import Config
from config.triggers import Trigger

NEVER_ASKING = ("auto", "dontAsk", "read-only")  # besides each engine's full mode


class Target(NamedTuple):
    chat_id: int
    project: str | None
    engine: str


def current_id(config: Config, chat_id: int) -> int:
    """A group gets a new id when it becomes a supergroup."""
    return config.moved_chats.get(chat_id, chat_id)


def target(
    config: Config, project: str | None, engine: str | None, chat_id: int | None = None
) -> Target:
    named = config.projects.get(project or "")
    chat_id = chat_id or (named and named.chat_id) or config.telegram.chat_id or 0
    chat_id = current_id(config, chat_id)
    project = project or config.project_of(chat_id) or config.default_project
    found = config.projects.get(project or "")
    engine = engine or (found and found.default_engine) or config.default_engine
    return Target(chat_id, project, engine)


def target_of(config: Config, trigger: Trigger) -> Target:
    return target(config, trigger.project, trigger.engine, trigger.chat_id)


def line_to_add(engine: Engine) -> str:
    modes = [f'"{mode}"' for mode in ("auto", engine.full_mode) if mode in engine.modes]
    return f"permission_mode = {' or '.join(modes)}"


def auto_denied(config: Config) -> Iterator[tuple[str, str]]:
    """Each trigger whose requests nobody could approve, and the line that would let them pass."""
    described, tables = cache(config.engine), cache(config.engine_table)
    for key, trigger in config.triggers.active.items():
        name = target_of(config, trigger).engine
        engine, table = described(name), tables(name)
        mode = engine.old_modes.get(trigger.permission_mode or "", trigger.permission_mode)
        mode = mode or engine.mode_for(table, is_bounded=True)
        is_free = mode in (*NEVER_ASKING, engine.full_mode) or "Bash" in table.allowed_tools
        if trigger.runs_agent and not is_free:
            yield key, line_to_add(engine)
