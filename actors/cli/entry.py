"""From the process's arguments to a command, and from its errors to one line."""

import gc
import io
import os
import sys

from actors.system.lean import import_lean
from config.file import ConfigError


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack some of what we print
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if sys.argv[1:] or "_UNTETHER_COMPLETE" in os.environ:
            from actors.cli.app import dispatch

            dispatch(sys.argv[1:])
        else:  # the bridge runs for weeks, and need not carry a parser that has nothing to parse
            start_bridge()
    except ConfigError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.strerror or error}{f': {error.filename}' * bool(error.filename)}")
    except KeyboardInterrupt:
        sys.exit(130)


def start_bridge(
    *,
    debug: bool = False,
    onboard: bool = False,
    final_notify: bool = True,
    engine: str | None = None,
) -> None:
    gc.disable()  # nearly all that is imported now lives for good
    import_lean("structlog", "httpx")
    from actors.cli import daemon

    daemon.run(debug=debug, onboard=onboard, final_notify=final_notify, engine=engine)
