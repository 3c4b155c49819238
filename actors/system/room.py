"""How much room there is for another engine. It is quick enough to ask before every start."""

from pathlib import Path

import psutil

from messages.watch import Room


def engines(spools: Path) -> list[str]:
    """The marks of those that are running: each has a spool for as long as it does."""
    return [folder.name for folder in spools.glob("*")]


def measure(spools: Path) -> Room:
    return Room(available_mb=psutil.virtual_memory().available >> 20, engines=len(engines(spools)))
