"""An edit as lines that begin with `-`, `+` or a space."""

import difflib
from itertools import islice

MAX_COMPARED_LINES = 2000  # comparing is quadratic at worst


def diff(old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    if not before or len(before) + len(after) > MAX_COMPARED_LINES:
        return "\n".join([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    return "\n".join(islice(difflib.unified_diff(before, after, n=2, lineterm=""), 3, None))
