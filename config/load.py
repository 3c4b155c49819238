"""From the file and the environment to a `Config`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from config.engines import BUILT_IN, EngineSettings, load_engine
from config.file import SECRET_KEY, ConfigError, Document, flatten, parse_value, read
from config.settings import Config, Project, Settings
from config.table import checked
from config.triggers import load_triggers

ENV_PREFIX = "UNTETHER__"
RESERVED_NAMES = frozenset(
    {"cancel", "continue", "file", "new", "agent", "model", "reasoning", "trigger", "topic", "ctx"}
)
# These tune Untether's internals. A file that has them loads.
INERT_KEYS = (
    "watchdog.detect_unanswerable_control_requests",
    "watchdog.detect_catalog_staleness",
    "watchdog.notify_catalog_refresh",
    "watchdog.catalog_refresh_min_interval_s",
    "watchdog.hold_for_async_hooks",
    "auto_continue.resend_empty_resume",
    "auto_continue.empty_resume_fresh",
    "auto_continue.quarantine_on_forced_teardown",
    "auto_continue.serialize_session_owner",
    "auto_continue.session_handoff_timeout_s",
    "auto_continue.session_handoff_bg_timeout_s",
    "loop.own_schedule",
    "loop.min_interval_seconds",
    "loop.redundancy_check_interval",
    "transports.telegram.files.outbox_stale_policy",
    "engines.amp.stream_json_input",
)
OLD_TOPIC_MODES = {"multi_project_chat": "main", "per_project_chat": "projects"}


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
    try:
        _modernise(document)
        _override(document, environ or {})
        return _assemble(document, path)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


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


def _assemble(document: Document, path: Path) -> Config:
    inert = tuple(key for key in INERT_KEYS if _pop(document, key) is not None)
    given = {name: _table(document, name) for name in ("engines", "projects", "triggers")}
    settings = checked(Settings, {k: v for k, v in document.items() if k not in given})
    problems: dict[str, str] = {}

    @contextmanager
    def left_out_if_bad(key: str) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            problems[key] = f"{path}: {error}"

    engines: dict[str, EngineSettings] = {}
    for name, table in given["engines"].items():
        with left_out_if_bad(f"engines.{name}"):
            engines[name] = load_engine(name, table)
    names = {*BUILT_IN, *engines}
    projects: dict[str, Project] = {}
    for alias, table in given["projects"].items():
        with left_out_if_bad(f"projects.{alias.lower()}"):
            project = _anchored(checked(Project, table, f"projects.{alias}"), path.parent)
            if clash := _clash(alias.lower(), project, projects, names, settings):
                raise ConfigError(f"projects.{alias}: {clash}")
            projects[alias.lower()] = project
    default_project = (settings.default_project or "").lower() or None
    if default_project and default_project not in map(str.lower, given["projects"]):
        problems["default_project"] = f"{path}: default_project: no project `{default_project}`"
        default_project = None
    if settings.default_engine not in ("", None, *BUILT_IN, *given["engines"]):
        known = ", ".join(sorted(names))
        problems["default_engine"] = f"{path}: default_engine: unknown engine; use one of {known}"
    triggers, bad_triggers = load_triggers(given["triggers"], names, projects)
    problems |= {key: f"{path}: {problem}" for key, problem in bad_triggers.items()}
    found = {"engines": engines, "projects": projects, "triggers": triggers}
    found |= {"default_project": default_project, "problems": problems, "inert_keys": inert}
    return Config.model_validate(dict(settings) | found | {"secret_values": _secrets(document)})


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


def _modernise(document: Document) -> None:
    """Accept older spellings in memory. Starting never rewrites the file."""
    telegram = _table(document, "transports.telegram")
    for key in ("bot_token", "chat_id", "allow_any_user"):
        if key in document:
            telegram.setdefault(key, document.pop(key))
    if (mode := _pop(telegram, "topics.mode")) is not None:
        telegram["topics"].setdefault("scope", OLD_TOPIC_MODES.get(str(mode), mode))
    for name in BUILT_IN.keys() & document.keys():
        merged = _table(document, name) | _table(document, f"engines.{name}")
        document["engines"][name] = merged
        del document[name]


def _override(document: Document, environ: Mapping[str, str]) -> None:
    for name, text in environ.items():
        if name.upper().startswith(ENV_PREFIX):
            *tables, key = name[len(ENV_PREFIX) :].lower().split("__")
            # Pydantic reads numbers and switches from text, and a numeric secret stays text.
            value = parse_value(text) if text.lstrip().startswith(("[", "{")) else text
            (_table(document, ".".join(tables)) if tables else document)[key] = value


def _table(document: Document, key: str) -> Document:
    for name in key.split("."):
        document = document.setdefault(name, {})
        if not isinstance(document, dict):
            raise ConfigError(f"{key}: must be a table, written as [{key}]")
    return document


def _pop(document: Any, key: str) -> object:
    name, _, rest = key.partition(".")
    if not isinstance(document, dict):
        return None
    return _pop(document.get(name), rest) if rest else document.pop(name, None)
