"""Paths within a folder, as git gives them, and when they were last touched."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

KERNEL_TICK = 0.01  # a file's time may be this far behind the clock
COARSE_TICK = 2.0  # on a file system that keeps only whole seconds


def parents(path: bytes) -> Iterator[bytes]:
    """The nearest first, without the top."""
    while path := path.rpartition(b"/")[0]:
        yield path


def holders(files: Collection[bytes]) -> set[bytes]:
    """Every folder above one of them, with the top."""
    nearest = {path.rpartition(b"/")[0] for path in files}
    return {b"", *nearest, *(parent for inner in nearest for parent in parents(inner))}


def is_under(path: bytes, places: Collection[bytes]) -> bool:
    return path in places or any(parent in places for parent in parents(path))


def touched_at(folder: Path, path: bytes) -> float:
    """The last change to the inode, which no program can set back.

    A deletion shows in the time of the folder that held the file.
    """
    try:
        status = os.lstat(os.fsencode(folder) + b"/" + path)
    except OSError:
        return touched_at(folder, path.rpartition(b"/")[0]) if path else time.time()
    return status.st_ctime + (0 if status.st_ctime_ns % 10**9 else COARSE_TICK)


def last_touched(folder: Path, paths: Collection[bytes]) -> float:
    """At the latest."""
    return max(touched_at(folder, path) for path in paths) + KERNEL_TICK


def is_written_before(folder: Path, path: bytes, moment: float) -> bool:
    """Moving a file keeps the time of its writing."""
    with suppress(OSError):
        return os.lstat(os.fsencode(folder) + b"/" + path).st_mtime < moment - KERNEL_TICK
    return False
