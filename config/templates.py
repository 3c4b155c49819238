"""Text with `{{a.b.0}}` in it. What is filled in is never read as a template again."""

import json
import re
from collections.abc import Callable

PLACEHOLDER = re.compile(r"\{\{\s*([\w-]+(?:\.[\w-]+)*)\s*\}\}")
MAX_INDEX_DIGITS = 9


def well_formed(template: str) -> str:
    """Raises ValueError."""
    if broken := re.search(r"\{\{.{0,20}", PLACEHOLDER.sub(" ", template)):
        raise ValueError(f"`{broken[0]}` is not a placeholder; write one like {{{{build.status}}}}")
    return template


def variables(template: str) -> set[str]:
    return {name.partition(".")[0] for name in PLACEHOLDER.findall(template)}


def fixed_prefix(template: str) -> str:
    return PLACEHOLDER.split(template, maxsplit=1)[0]


def render(template: str, data: object, escape: Callable[[str], str] = str) -> str:
    return PLACEHOLDER.sub(lambda found: escape(as_text(_walk(data, found[1]))), template)


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _walk(data: object, name: str) -> object:
    for step in name.split("."):
        if isinstance(data, list) and step.isdecimal() and len(step) <= MAX_INDEX_DIGITS:
            data = data[int(step)] if int(step) < len(data) else None
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return data
