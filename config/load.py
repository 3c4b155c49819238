"""From the file and the environment to a `Config`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from config import spellings
from config.engines import BUILT_IN, EngineSettings, load_engine
from config.file import SECRET_KEY, ConfigError, Document, flatten, read
from config.settings import Config, Project, Settings, by_chat
from config.table import checked
from config.triggers import load_triggers

READ_ONE_BY_ONE = ("engines", "projects", "triggers")  # so that a bad entry is only left out
RESERVED_NAMES = frozenset(
    {"cancel", "continue", "file", "new", "agent", "model", "reasoning", "trigger", "topic", "ctx"}
)


def load(path: Path, *, optional: bool = False) -> Config:
    """Raises ConfigError. A bad engine, project or trigger is only left out: see `problems`."""
    document = {} if optional and not path.exists() else read(path)
    config = validate(document, path, os.environ)
    if config.default_engine:
        return config
    usable = (agent.name for agent in config.agents if not config.engine_problem(agent.name))
    return config.model_copy(update={"default_engine": next(usable, "")})


def load_runnable(path: Path, engine: str | None) -> Config:
    """A config that the bridge can start with. `engine` overrides the default one."""
    config = load(path)
    chosen = config.model_copy(update={"default_engine": engine}) if engine else config
    require_runnable(chosen, path)
    return config


def validate(document: Document, path: Path, environ: Mapping[str, str] | None = None) -> Config:
    variables: dict[str, str] = {}

    def with_source(problem: object) -> str:
        key = str(problem).partition(":")[0].lower()
        return f"{variables.get(key, path)}: {problem}"

    try:
        spellings.modernise(document)
        variables |= spellings.override(document, environ or {})
        config = _assemble(document, path.parent)
    except ConfigError as error:
        raise ConfigError(with_source(error)) from None
    problems = {key: with_source(problem) for key, problem in config.problems.items()}
    return config.model_copy(update={"problems": problems})


def require_runnable(config: Config, path: Path) -> None:
    """What the Telegram bridge needs beyond a valid file."""
    telegram = config.telegram
    for key in ("bot_token", "chat_id"):
        if not getattr(telegram, key):
            raise ConfigError(
                f"{path}: transports.telegram.{key} is missing; run `untether --onboard`"
            )
    if not telegram.allowed_user_ids and not telegram.allow_any_user:
        raise ConfigError(
            f"{path}: transports.telegram.allowed_user_ids is empty; "
            "add your user id, which `untether chat-id` prints"
        )
    if problem := config.engine_problem(config.default_engine or config.agents[0].name):
        raise ConfigError(problem)


def _assemble(document: Document, folder: Path) -> Config:
    inert = spellings.take_inert(document)
    given = {name: spellings.table_at(document, name) for name in READ_ONE_BY_ONE}
    settings = checked(Settings, {k: v for k, v in document.items() if k not in given})
    problems: dict[str, str] = {}

    @contextmanager
    def left_out_if_bad(key: str) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            problems[key] = str(error)

    engines: dict[str, EngineSettings] = {}
    for name, table in given["engines"].items():
        with left_out_if_bad(f"engines.{name}"):
            engines[name] = load_engine(name, table)
    names = {*BUILT_IN, *engines}
    projects: dict[str, Project] = {}
    for alias, table in given["projects"].items():
        with left_out_if_bad(f"projects.{alias.lower()}"):
            project = _anchored(checked(Project, table, f"projects.{alias}"), folder)
            if clash := _clash(alias.lower(), project, projects, names, settings):
                raise ConfigError(f"projects.{alias}: {clash}")
            projects[alias.lower()] = project
    default_project = (settings.default_project or "").lower() or None
    if default_project and default_project not in map(str.lower, given["projects"]):
        problems["default_project"] = f"default_project: no project `{default_project}`"
        default_project = None
    if settings.default_engine not in ("", None, *BUILT_IN, *given["engines"]):
        known = ", ".join(sorted(names))
        problem = f"unknown engine `{settings.default_engine}`; use one of {known}"
        problems["default_engine"] = f"default_engine: {problem}"
    triggers, bad_triggers = load_triggers(given["triggers"], names, projects)
    problems |= bad_triggers
    found = {
        "engines": engines,
        "projects": projects,
        "default_project": default_project,
        "triggers": triggers,
        "problems": problems,
        "inert_keys": inert,
        "secret_values": _secrets(document),
        "project_chats": by_chat(projects),
    }
    return Config.model_validate(dict(settings) | found)


def _secrets(document: Document) -> list[str]:
    """From the document, which also has the tables that were left out."""
    values = (value for key, value in flatten(document) if SECRET_KEY.search(key))
    return [value.strip() for value in values if isinstance(value, str)]


def _anchored(project: Project, folder: Path) -> Project:
    root = Path(os.path.normpath(folder / os.path.expanduser(project.path)))
    worktrees = root / os.path.expanduser(project.worktrees_dir)
    return project.model_copy(update={"path": root, "worktrees_dir": worktrees})


def _clash(
    alias: str, project: Project, others: dict[str, Project], engines: set[str], settings: Settings
) -> str | None:
    if alias in others or alias in engines or alias in RESERVED_NAMES:
        return "that name is taken by a project, an engine or a command; choose another"
    if not re.fullmatch(r"[\w.-]+", alias):
        return "a name may hold only letters, digits, `_`, `.` and `-`"
    if project.default_engine not in (None, *engines):
        return f"unknown default_engine; use one of {', '.join(sorted(engines))}"
    taken = {settings.telegram.chat_id, *(other.chat_id for other in others.values())}
    if project.chat_id and project.chat_id in taken:
        return "its chat_id is the main chat's or another project's; give it a chat of its own"
    return None
