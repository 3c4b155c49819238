"""Which files a snapshot holds. The user's repository is only read, for what it ignores."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from actors.jobs.git import fields, git
from actors.jobs.snapshots.paths import holders, parents
from actors.jobs.snapshots.records import Modes

MAX_FILE = 25 << 20
MAX_FILES, MAX_TOTAL = 200_000, 2 << 30
READABLE_BY_ALL = 0o044


class TooLargeError(Exception):
    """Its text is for the user."""


@dataclass
class Survey:
    files: list[bytes] = field(default_factory=list)
    unseen: set[bytes] = field(default_factory=set)  # files and folders that are left out
    private: Modes = field(default_factory=dict)


def survey(folder: Path, left_out: Collection[bytes]) -> Survey:
    """`left_out` are files and folders to pass over, beyond those that git ignores."""

    def listed(*options: str) -> list[bytes]:
        arguments = ("ls-files", "-z", "--others", "--exclude-standard", *options)
        return [path.rstrip(b"/") for path in fields(git(folder, *arguments))]

    top, total = os.fsencode(os.path.realpath(folder)), 0

    @cache
    def is_real(inner: bytes) -> bool:
        return not inner or (
            is_real(inner.rpartition(b"/")[0]) and not os.path.islink(top + b"/" + inner)
        )

    paths = dict.fromkeys(listed("--cached"))
    if len(paths) > MAX_FILES:
        raise TooLargeError(f"the folder has more than {MAX_FILES:,} files that git sees")
    found = Survey(unseen=_innermost(listed("--ignored", "--directory")) | set(left_out))
    passed_over = tuple(path + b"/" for path in left_out)
    for path in paths:
        if (path + b"/").startswith(passed_over) or not is_real(path.rpartition(b"/")[0]):
            continue
        whole = top + b"/" + path
        try:
            status = os.lstat(whole)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except PermissionError:
            found.unseen.add(path)
            continue
        is_plain = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE
        if stat.S_ISLNK(status.st_mode) or (is_plain and os.access(whole, os.R_OK)):
            found.files.append(path)
            total += status.st_size
            _note_mode(found, path, status)
        elif not stat.S_ISDIR(status.st_mode) or os.path.lexists(whole + b"/.git"):
            found.unseen.add(path)
    for inner in holders(found.files):
        with suppress(OSError):
            _note_mode(found, inner, os.lstat(top + b"/" + inner))
    if total > MAX_TOTAL:
        raise TooLargeError(f"the folder has more than {MAX_TOTAL >> 30} GB that git sees")
    return found


def _note_mode(found: Survey, path: bytes, status: os.stat_result) -> None:
    if status.st_mode & READABLE_BY_ALL != READABLE_BY_ALL:
        found.private[path] = stat.S_IMODE(status.st_mode)


def _innermost(ignored: list[bytes]) -> set[bytes]:
    """Git also lists a folder that merely has nothing but ignored files."""
    return set(ignored) - {parent for path in ignored for parent in parents(path)}
