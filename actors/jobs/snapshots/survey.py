"""Which files a snapshot holds. The user's repository is only read, for what it ignores."""

import os
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from actors.jobs.snapshots.git import SnapshotError, fields, git, parents

MAX_FILE = 25 << 20
MAX_FILES, MAX_TOTAL = 200_000, 2 << 30
KERNEL_TICK = 0.01  # a file's time may be this far behind the clock
COARSE_TICK = 2.0  # on a file system that keeps only whole seconds
READABLE_BY_ALL = 0o044

Modes = dict[bytes, int]  # of the files and folders that not everyone may read; git forgets them


@dataclass
class Survey:
    files: list[bytes] = field(default_factory=list)
    unseen: set[bytes] = field(default_factory=set)  # files and folders that are left out
    private: Modes = field(default_factory=dict)


def survey(folder: Path, left_out: Collection[bytes]) -> Survey:
    """`left_out` are files and folders to pass over, beyond those that git ignores."""

    def listed(*options: str) -> list[bytes]:
        arguments = ("ls-files", "-z", "--others", "--exclude-standard", *options)
        return [path.rstrip(b"/") for path in fields(git(folder, *arguments, variables={}))]

    top, total = os.fsencode(os.path.realpath(folder)), 0

    @cache
    def is_real(inner: bytes) -> bool:
        return not inner or (
            is_real(inner.rpartition(b"/")[0]) and not os.path.islink(top + b"/" + inner)
        )

    paths = dict.fromkeys(listed("--cached"))
    if len(paths) > MAX_FILES:
        raise SnapshotError(f"the folder has more than {MAX_FILES:,} files that git sees")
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
    for inner in _holders(found.files):
        with suppress(OSError):
            _note_mode(found, inner, os.lstat(top + b"/" + inner))
    if total > MAX_TOTAL:
        raise SnapshotError(f"the folder has more than {MAX_TOTAL >> 30} GB that git sees")
    return found


def is_under(path: bytes, places: Collection[bytes]) -> bool:
    return path in places or any(parent in places for parent in parents(path))


def touched_at(folder: Path, path: bytes) -> float:
    """The last change to the inode, which no program can set back. Now, if it has just gone."""
    try:
        status = os.lstat(os.fsencode(folder) + b"/" + path)
    except OSError:
        return time.time()
    return status.st_ctime + (0 if status.st_ctime_ns % 10**9 else COARSE_TICK)


def is_written_before(folder: Path, path: bytes, moment: float) -> bool:
    """Moving a file keeps the time of its writing."""
    with suppress(OSError):
        return os.lstat(os.fsencode(folder) + b"/" + path).st_mtime < moment - KERNEL_TICK
    return False


def last_touched(folder: Path, files: Collection[bytes]) -> float:
    """A deletion shows in the time of the folder that held the file."""
    return max(touched_at(folder, path) for path in (*files, *_holders(files))) + KERNEL_TICK


def _holders(files: Collection[bytes]) -> set[bytes]:
    nearest = {path.rpartition(b"/")[0] for path in files}
    return {b"", *nearest, *(parent for inner in nearest for parent in parents(inner))}


def _note_mode(found: Survey, path: bytes, status: os.stat_result) -> None:
    if status.st_mode & READABLE_BY_ALL != READABLE_BY_ALL:
        found.private[path] = stat.S_IMODE(status.st_mode)


def _innermost(ignored: list[bytes]) -> set[bytes]:
    """Git also lists a folder that merely has nothing but ignored files."""
    return set(ignored) - {parent for path in ignored for parent in parents(path)}
