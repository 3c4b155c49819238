"""Imports that leave out what the bridge would never use."""

import importlib
import sys

# structlog and httpx load these, if installed, for tracebacks and a command line of their own.
UNUSED = ("rich", "click")


def import_lean(*names: str) -> None:
    hidden = [name for name in UNUSED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        for name in names:
            importlib.import_module(name)
    finally:
        for name in hidden:
            del sys.modules[name]
