"""Phrases that both the session's notices and its views use."""

import math
import re
from collections.abc import Sequence
from datetime import datetime

from messages.runs import Options

CLAUDE_MODEL = re.compile(r"claude-([a-z]+)-(\d+)(?:-(\d{1,2}))?(?:-\d{8})?(\[1m\])?")
NAMED = 3


def short_model(model: str) -> str:
    if not (found := CLAUDE_MODEL.fullmatch(model)):
        return model
    family, major, minor, long = found.groups()
    return f"{family} {major}{f'.{minor}' if minor else ''}{' (1M)' if long else ''}"


def agent_name(options: Options) -> str:
    return options.info.title.partition(" ")[0]


def listed(names: Sequence[str]) -> str:
    more = f" (+{len(names) - NAMED} more)" if len(names) > NAMED else ""
    return " · ".join(names[:NAMED]) + more


def minutes(seconds: float) -> int:
    return math.ceil(seconds / 60)


def clock_time(moment: float, now: float) -> str:
    """In the host's zone, with the day unless it is within a day from now."""
    return datetime.fromtimestamp(moment).strftime("%H:%M" if moment - now < 86400 else "%a %H:%M")
