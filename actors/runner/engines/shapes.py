"""What several engines say in the same shape."""

import difflib
import json
from itertools import islice

from actors.runner.engines.dialect import Json
from actors.runner.engines.events import Action, ActionEnded
from messages.runs import EngineCommand

MAX_COMPARED_LINES = 2000  # comparing is quadratic at worst
MAX_DESCRIPTION = 200


def diff(old: str, new: str) -> str:
    """An edit as lines that begin with `-`, `+` or a space."""
    before, after = old.splitlines(), new.splitlines()
    if not before or len(before) + len(after) > MAX_COMPARED_LINES:
        return "\n".join([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    return "\n".join(islice(difflib.unified_diff(before, after, n=2, lineterm=""), 3, None))


def arguments(given: object) -> str:
    """A tool's arguments, for the user to read."""
    return json.dumps(given, indent=1, ensure_ascii=False)


def todos(key: str, steps: list[Json]) -> tuple[Action, ActionEnded]:
    done = sum(step["status"] == "completed" for step in steps)
    return Action(id=key, kind="note", subject=f"todos {done}/{len(steps)}"), ActionEnded(id=key)


def command(given: Json) -> EngineCommand:
    description = given.get("description") or ""
    return EngineCommand(name=given["name"], description=description[:MAX_DESCRIPTION])
