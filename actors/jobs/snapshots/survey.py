"""Which files a snapshot holds. The user's repository is only read, for what it ignores."""

import os
import stat
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from actors.jobs.snapshots.git import SnapshotError, fields, git, parents

MAX_FILE = 25 << 20
MAX_FILES, MAX_TOTAL = 200_000, 2 << 30
KERNEL_TICK = 0.01  # a file's time may be this far behind the clock
COARSE_TICK = 2.0  # on a file system that keeps only whole seconds


@dataclass
class Survey:
    files: list[bytes] = field(default_factory=list)
    unseen: set[bytes] = field(default_factory=set)  # files and folders that are left out
    private: set[bytes] = field(default_factory=set)  # git would forget that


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
            if not status.st_mode & 0o044:
                found.private.add(path)
        elif not stat.S_ISDIR(status.st_mode) or os.path.lexists(whole + b"/.git"):
            found.unseen.add(path)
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


def last_touched(folder: Path, files: Collection[bytes]) -> float:
    """A deletion shows in the time of the folder that held the file."""
    holders = {path.rpartition(b"/")[0] for path in files}
    folders = {b"", *holders, *(parent for holder in holders for parent in parents(holder))}
    return max(touched_at(folder, path) for path in (*files, *folders)) + KERNEL_TICK


def _innermost(ignored: list[bytes]) -> set[bytes]:
    """Git also lists a folder that merely has nothing but ignored files."""
    return set(ignored) - {parent for path in ignored for parent in parents(path)}
