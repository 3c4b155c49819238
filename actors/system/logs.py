"""Structured logs. Every process writes whole lines to the same places, with secrets removed."""

import logging
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog
from structlog.typing import EventDict

from actors.guards.redaction import redact_all

log = structlog.get_logger()


def log_setting(name: str) -> str | None:
    return os.environ.get(f"UNTETHER_{name}") or os.environ.get(f"TAKOPI_{name}")


def is_on(name: str) -> bool:
    return (log_setting(name) or "").lower() in ("1", "true", "yes", "on")


class Writer:
    """The last processor: redacts an event and writes it to stdout and the log file."""

    def __init__(self, *, console: bool, file: Path | None) -> None:
        self.secrets: Collection[str] = ()
        as_json = structlog.processors.JSONRenderer(default=str)
        colors = is_on("LOG_COLOR") if log_setting("LOG_COLOR") else sys.stdout.isatty()
        for_people = structlog.dev.ConsoleRenderer(
            colors=colors, exception_formatter=structlog.dev.plain_traceback
        )
        self._outputs: dict[int, Any] = {}
        if console:
            self._outputs[1] = as_json if log_setting("LOG_FORMAT") == "json" else for_people
        if file:
            self._outputs[os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)] = as_json

    def __call__(self, _logger: object, level: str, event: EventDict) -> Any:
        clean = redact_all(dict(event), self.secrets)
        for descriptor, render in self._outputs.items():
            with suppress(OSError):  # a full disk or a closed terminal must not end an actor
                line = f"{render(None, level, dict(clean))}\n"
                os.write(descriptor, line.encode(errors="replace"))
        raise structlog.DropEvent


class Libraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        log.warning(record.name, detail=record.getMessage(), exc_info=record.exc_info)


def configure(*, debug: bool = False, console: bool = True) -> None:
    named = logging.getLevelNamesMapping().get((log_setting("LOG_LEVEL") or "").upper())
    file = log_setting("LOG_FILE") or ("debug.log" if debug else None)
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            structlog.processors.format_exc_info,
            Writer(console=console, file=Path(file).expanduser() if file else None),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(
            logging.DEBUG if debug else named or logging.INFO
        ),
        cache_logger_on_first_use=True,
    )
    # Below warnings, httpx and python-telegram-bot log addresses that hold the token.
    logging.basicConfig(handlers=[Libraries()], level=logging.WARNING, force=True)


def hide(secrets: Collection[str]) -> None:
    """Redact these too, from now on, in this process."""
    for processor in structlog.get_config()["processors"]:
        if isinstance(processor, Writer):
            processor.secrets = {*processor.secrets, *secrets}
