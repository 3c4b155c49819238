"""The whole config, as one frozen value."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, StringConstraints, model_validator

from config.engines import BUILT_IN, Engine, EngineSettings, describe
from config.runs import (
    AutoContinue,
    CostBudget,
    Footer,
    Loop,
    Preamble,
    Progress,
    Security,
    Watchdog,
)
from config.table import Table
from config.telegram import Telegram, TelegramId, Transports
from config.triggers import Triggers

EngineName = Annotated[str, StringConstraints(to_lower=True)]


class Project(Table):
    path: Path
    """Its folder. `~` is expanded, and a relative path starts at the config's folder."""
    worktrees_dir: Path = Path(".worktrees")
    """Where `@branch` makes worktrees, relative to `path` unless absolute."""
    default_engine: EngineName | None = None
    """Instead of the global one."""
    worktree_base: str | None = None
    """What new branches start from."""
    chat_id: TelegramId | None = None
    """A chat whose messages go to this project."""


def by_chat(projects: Mapping[str, Project]) -> dict[int, str]:
    return {project.chat_id: alias for alias, project in projects.items() if project.chat_id}


class Plugins(Table):
    """Any other key is the table of the plugin with that id."""

    model_config = ConfigDict(extra="allow")

    enabled: tuple[str, ...] = ()
    """The distributions whose plugins may load. Empty means all."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        return given


class Settings(Table):
    watch_config: bool = True
    """Apply edits to this file as they are saved. Turning it on needs a restart."""
    keep_warm: bool = True
    """Keep a spare process of a default engine that is slow to start."""
    default_engine: EngineName = ""
    """If unset, the first installed of codex, claude, opencode and pi."""
    default_project: str | None = None
    """For messages that name none. If unset, they run where the bridge started."""
    transport: Literal["telegram"] = "telegram"
    """There is only one."""
    transports: Transports = Transports()
    projects: dict[str, Project] = {}
    engines: dict[str, EngineSettings] = {}
    progress: Progress = Progress()
    footer: Footer = Footer()
    preamble: Preamble = Preamble()
    cost_budget: CostBudget = CostBudget()
    watchdog: Watchdog = Watchdog()
    auto_continue: AutoContinue = AutoContinue()
    loop: Loop = Loop()
    security: Security = Security()
    triggers: Triggers = Triggers()
    plugins: Plugins = Plugins()

    @property
    def telegram(self) -> Telegram:
        return self.transports.telegram


class Config(Settings):
    """The settings, and what loading found out about them."""

    problems: dict[str, str] = {}  # by the dotted key of each table that was left out
    inert_keys: tuple[str, ...] = ()
    secret_values: tuple[str, ...] = ()
    project_chats: dict[int, str] = {}  # the alias of each project that has a chat
    moved_chats: dict[int, int] = {}

    def engine(self, name: str) -> Engine:
        return describe(name, self.engine_table(name))

    def engine_table(self, name: str) -> EngineSettings:
        return self.engines.get(name) or EngineSettings()

    @property
    def agents(self) -> list[Engine]:
        engines = map(self.engine, {**BUILT_IN, **self.engines})
        return [engine for engine in engines if engine.is_agent]

    def engine_problem(self, name: str) -> str | None:
        """Why the engine cannot run, with the fix."""
        if problem := self.problems.get(f"engines.{name}"):
            return problem
        if name not in BUILT_IN and name not in self.engines:
            return f"unknown engine `{name}`; use one of {', '.join(a.name for a in self.agents)}"
        engine = self.engine(name)
        if shutil.which(engine.program):
            return None
        fix = f"install it with `{engine.install}`" if engine.install else "install it"
        return f"{engine.title} is not installed (no `{engine.program}` on PATH); {fix}"

    def project_of(self, chat_id: int) -> str | None:
        return self.project_chats.get(chat_id)

    def serves(self, chat_id: int) -> bool:
        is_named = chat_id in (self.telegram.chat_id, *self.telegram.allowed_user_ids)
        return is_named or chat_id in self.project_chats

    @property
    def topic_chats(self) -> list[int]:
        """The chats in the scope of `topics`."""
        topics, main = self.telegram.topics, [self.telegram.chat_id or 0]
        own = list(self.project_chats)
        scopes = {"main": main, "projects": own, "all": [*main, *own], "auto": own or main}
        return [chat_id for chat_id in scopes[topics.scope] if chat_id and topics.enabled]

    def secrets(self) -> set[str]:
        """The token in use may be one that the file no longer has."""
        return {*self.secret_values, self.telegram.bot_token} - {""}

    def with_telegram(self, telegram: Telegram) -> Self:
        return self.model_copy(update={"transports": Transports(telegram=telegram)})

    def with_chats_moved(self, moves: Mapping[int, int]) -> Self:
        """A group that becomes a supergroup gets a new id, which the file does not know."""

        def moved(table: Telegram | Project) -> Any:
            return table.model_copy(
                update={"chat_id": moves.get(table.chat_id or 0, table.chat_id)}
            )

        projects = {alias: moved(project) for alias, project in self.projects.items()}
        changes = {
            "projects": projects,
            "project_chats": by_chat(projects),
            "moved_chats": dict(moves),
        }
        return self.with_telegram(moved(self.telegram)).model_copy(update=changes)
