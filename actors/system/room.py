"""How much room there is for another engine. It is quick enough to ask before every start."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from messages.watch import Room


def engines(spools: Path) -> list[str]:
    """The marks of those that run, the longest silent first. Each has a spool until it ends."""
    wrote_at = dict.fromkeys((folder.name for folder in spools.glob("*")), math.inf)
    for mark in wrote_at:
        with suppress(FileNotFoundError):
            wrote_at[mark] = (spools / mark / "out").stat().st_mtime
    return sorted(wrote_at, key=wrote_at.__getitem__)


def measure(spools: Path) -> Room:
    return Room(available_mb=psutil.virtual_memory().available >> 20, engines=len(engines(spools)))
