"""Which files may not be shown or sent."""

import re
from collections.abc import Iterable
from functools import cache

WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def denied_by(path: str, globs: Iterable[str]) -> str | None:
    """The first glob that matches the path or a folder above it, at any depth and in any case."""
    return next((glob for glob in globs if _pattern(glob).search(path)), None)


@cache
def _pattern(glob: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/|/\*\*$|\*\*|\*|\?|\[[^\]]+\])", glob.removeprefix("**/").strip("/"))
    body = "".join(
        f"[{piece[1:-1].replace('!', '^', piece[1] == '!')}]"
        if index % 2 and piece[0] == "["
        else WILDCARDS.get(piece, re.escape(piece))
        for index, piece in enumerate(pieces)
    )
    return re.compile(rf"(?:^|/){body}(?:/|\Z)", re.IGNORECASE | re.DOTALL)
