"""The other ways to write a key: older spellings, and variables. All end as one document."""

from collections.abc import Mapping
from typing import Any

from config.engines import BUILT_IN
from config.file import ConfigError, Document, parse_value

ENV_PREFIX = "UNTETHER__"
ONCE_AT_TOP_LEVEL = ("bot_token", "chat_id", "allow_any_user")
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


def modern(path: list[str]) -> list[str]:
    """The spelling of a key that wins if the file has both."""
    if path[0] in ONCE_AT_TOP_LEVEL:
        return ["transports", "telegram", *path]
    return ["engines", *path] if path[0] in BUILT_IN else path


def modernise(document: Document) -> None:
    """In memory: starting never rewrites the file."""
    telegram = table_at(document, "transports", "telegram")
    for key in document.keys() & ONCE_AT_TOP_LEVEL:
        telegram.setdefault(key, document.pop(key))
    if (mode := _pop(telegram, "topics.mode")) is not None:
        telegram["topics"].setdefault("scope", OLD_TOPIC_MODES.get(str(mode), mode))
    for name in BUILT_IN.keys() & document.keys():
        merged = table_at(document, name) | table_at(document, "engines", name)
        document["engines"][name] = merged
        del document[name]


def override(document: Document, environ: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that it applied, by their dotted keys."""
    applied = {}
    for variable, text in environ.items():
        if variable.upper().startswith(ENV_PREFIX):
            *tables, key = path = modern(variable[len(ENV_PREFIX) :].lower().split("__"))
            # Pydantic reads numbers and switches from text, and a numeric secret stays text.
            value = parse_value(text) if text.lstrip().startswith(("[", "{")) else text
            table_at(document, *tables)[key] = value
            applied[".".join(path)] = variable
    return applied


def take_inert(document: Document) -> tuple[str, ...]:
    return tuple(key for key in INERT_KEYS if _pop(document, key) is not None)


def table_at(document: Document, *path: str) -> Document:
    """It is added if it is missing."""
    for depth, name in enumerate(path, 1):
        is_alias = path[:depth] == ("projects", name)
        document = document.setdefault(spelt(name, document) if is_alias else name, {})
        if not isinstance(document, dict):
            key = ".".join(path[:depth])
            raise ConfigError(f"{key}: must be a table, written as [{key}]")
    return document


def spelt(alias: str, projects: Mapping[str, Any]) -> str:
    """As the file has it, since aliases ignore case."""
    return next((key for key in projects if key.lower() == alias.lower()), alias)


def _pop(document: Any, key: str) -> object:
    name, _, rest = key.partition(".")
    if not isinstance(document, dict):
        return None
    return _pop(document.get(name), rest) if rest else document.pop(name, None)
