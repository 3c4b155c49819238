"""The kinds of value that triggers take, each checked as the config loads."""

import re
from pathlib import PurePosixPath
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from config import cron, templates

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")


def _schedule(expression: str) -> str:
    cron.parse(expression)
    return expression


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown time zone `{name}`; use a name such as Europe/Paris") from None
    return name


def _url(template: str) -> str:
    fixed = templates.fixed_prefix(templates.well_formed(template))
    if not re.match(r"https?://[^/?#\s]+[/?]", fixed + "/" * (fixed == template)):
        raise ValueError("must start with http:// or https:// and a host that has no placeholder")
    return template


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or CONTROL_CHARACTERS.search(value):
            raise ValueError(f"the header {name!r} has a character that HTTP does not allow")
        templates.well_formed(value)
    return headers


def _file(template: str) -> str:
    if ".." in PurePosixPath(template).parts or CONTROL_CHARACTERS.search(template):
        raise ValueError("a path may hold neither `..` nor control characters")
    return templates.well_formed(template)


Name = Annotated[str | None, AfterValidator(lambda name: (name or "").lower() or None)]
Schedule = Annotated[str, AfterValidator(_schedule)]
Zone = Annotated[str, AfterValidator(_zone)]
Template = Annotated[str, AfterValidator(templates.well_formed)]
Url = Annotated[str, AfterValidator(_url)]
Headers = Annotated[dict[str, str], AfterValidator(_headers)]
FilePath = Annotated[str, AfterValidator(_file)]
