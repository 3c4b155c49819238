"""Plain text from and for a terminal. Light to import, unlike the chat's screen."""

import re
import time

from messages.phrases import duration
from messages.system import RunStatus

CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # an agent must not drive the terminal


def printable(words: str) -> str:
    return CONTROL_CODES.sub("", words)


def as_text(argument: str) -> str:
    """Python keeps undecodable bytes as halves of characters, which no store takes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def run_line(run: RunStatus) -> str:
    age = duration(time.time() - run.since)
    return printable(f"{run.id}  {run.state:<8}{run.engine:<10}{age:<9}{run.text}")
