"""Which files may be shown, sent or written."""

import fnmatch
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from config.paths import Paths

WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class PathRefusedError(Exception):
    """Its text is for the user."""


class Fence:
    """Keeps paths inside a folder, off the deny list, and away from the bridge's own files."""

    def __init__(self, folder: Path, deny_globs: Iterable[str], bridge: Paths) -> None:
        self.root = _real(folder)
        self._globs = tuple(deny_globs)
        own = (bridge.config, bridge.state, bridge.lock, bridge.sockets)
        names = "|".join(re.escape(str(each)) for path in own for each in _both_ends(path))
        # What follows a dot or a tilde is a backup, or the file that an edit is written to first.
        self._own = re.compile(rf"(?:{names})(?:[/.~]|\Z)", re.IGNORECASE)
        self._top = os.path.join(self.root, "")

    def resolve(self, relative: str | PurePosixPath) -> Path:
        """Where a path really leads. It need not exist. Raises PathRefusedError."""
        given = PurePosixPath(relative)
        if given.is_absolute() or ".." in given.parts or given.parts[:1] == ("~",):
            raise PathRefusedError("path outside project. It must be relative, with no `..`.")
        if refusal := self.refusal(str(given)):
            raise PathRefusedError(refusal)
        real = _real(self.root / given)
        # At a loop of links, realpath gives up and leaves the links after it unresolved.
        if not real.is_relative_to(self.root) or _real(real) != real:
            raise PathRefusedError("path outside project. A link leads out of it.")
        if refusal := self.refusal(target := self.name_of(real)):
            raise PathRefusedError(f"{refusal} (resolves to {printable(target)})")
        return real

    def refusal(self, name: str) -> str | None:
        """By the name alone, which is enough where a walk of the folder has followed no link."""
        if UNPRINTABLE.search(name):
            return "path has unprintable characters"
        if glob := denied_by(name, self._globs):
            return f"path denied by rule: `{glob}`"
        if self._own.match(self._top + name):
            return "path denied: it is the bridge's own config or state"
        return None

    def allows(self, relative: str | PurePosixPath) -> bool:
        try:
            self.resolve(relative)
        except PathRefusedError:
            return False
        return True

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def denied_by(path: str, globs: tuple[str, ...]) -> str | None:
    """The first glob that matches the path or a folder above it, at any depth and in any case."""
    if not _pattern(globs).search(bounded := f"/{path}/"):  # the usual case, in one search
        return None
    return next((glob for glob in globs if _pattern((glob,)).search(bounded)), None)


def printable(name: str) -> str:
    return UNPRINTABLE.sub("\ufffd", name)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises at a loop of links


def _both_ends(path: Path) -> tuple[Path, Path]:
    return _real(path.parent) / path.name, _real(path)


@cache
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"/(?:{'|'.join(map(_translated, globs))})/", re.IGNORECASE | re.DOTALL)


def _translated(glob: str) -> str:
    bare = glob.removeprefix("./").removeprefix("**/").strip("/")
    pieces = re.split(r"(\*\*/|/\*\*$|\*\*|\*|\?|\[[^\]]+\])", bare)
    return "".join(
        fnmatch.translate(piece)[:-2]  # without its anchor
        if index % 2 and piece[0] == "["
        else WILDCARDS.get(piece, re.escape(piece))
        for index, piece in enumerate(pieces)
    )
