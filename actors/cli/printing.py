"""Plain lines for a terminal or a pipe. Light to import, unlike the chat's screen."""

import re
import time

from messages.phrases import duration
from messages.system import RunStatus

CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # an agent must not drive the terminal


def printable(words: str) -> str:
    return CONTROL_CODES.sub("", words)


def run_line(run: RunStatus) -> str:
    age = duration(time.time() - run.since)
    return printable(f"{run.id}  {run.state:<8}{run.engine:<10}{age:<9}{run.text}")
