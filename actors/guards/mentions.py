"""Claude Code attaches any file that an `@path` in a prompt names, without asking.

In words that are not the user's own, such a mention is escaped. One that names nothing, as a
handle, a decorator or a package's scope does, stays as it was written.
"""

import os
import re
from pathlib import Path

LONGEST = 300
MENTION = re.compile(rf'(?<![!-~])@(?=("[^"]{{1,{LONGEST}}}"|[^ \t\r\n]{{1,{LONGEST}}}))')
# Outside the folder, quoted, a subagent, or an MCP server's resource.
BEYOND_FOLDER = re.compile(r'^[/~"]|\.\.[/#]|^agent-|:.*\w')


def defuse_mentions(text: str, folder: Path, trusted: str = "") -> str:
    """A mention that `trusted` makes too is kept."""
    own = set(MENTION.findall(trusted))
    return MENTION.sub(lambda found: _sign(found[1], folder, is_own=found[1] in own), text)


def defuse_copied(text: str, folder: Path, source: str) -> str:
    """Only the mentions that `text` has from `source`."""
    return MENTION.sub(
        lambda found: _sign(found[1], folder, is_own=f"@{_trimmed(found[1])}" not in source), text
    )


def _sign(word: str, folder: Path, *, is_own: bool) -> str:
    return "@" if is_own or not _may_attach(word, folder) else "\\@"


def _may_attach(word: str, folder: Path) -> bool:
    if len(word) >= LONGEST or BEYOND_FOLDER.search(word) or not os.path.isdir(folder):
        return True
    name = _trimmed(word).partition("#")[0]  # lines may follow, as in `#L10`
    return bool(name) and os.path.lexists(folder / name)


def _trimmed(word: str) -> str:
    """Claude Code reads up to the last ASCII letter, digit or underscore before any space."""
    found = re.match(r"[^\s\ufeff]*[A-Za-z0-9_]", word)
    return found[0] if found else ""
