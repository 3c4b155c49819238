"""How much room there is for another engine. It is quick enough to ask before every start."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from messages.watch import Room

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
CEILINGS = ("memory.max", "memory.high")  # past one a process is killed, past the other throttled
CACHES = ("active_file", "inactive_file", "slab_reclaimable")  # the kernel drops these for room


class Memory(NamedTuple):
    total: int
    available: int


def measure(spools: Path) -> Room:
    return Room(available_mb=available_mb(), engines=len(engines(spools)))


def engines(spools: Path) -> list[str]:
    """The marks of those that run, the longest silent first. Each has a spool until it ends."""
    wrote_at = dict.fromkeys((folder.name for folder in spools.glob("*")), math.inf)
    for mark in wrote_at:
        with suppress(FileNotFoundError):
            wrote_at[mark] = (spools / mark / "out").stat().st_mtime
    return sorted(wrote_at, key=wrote_at.__getitem__)


def available_mb() -> int:
    return memory().available >> 20


def memory(membership: Path = MEMBERSHIP, cgroups: Path = CGROUPS) -> Memory:
    """The machine's, or that of the container or systemd unit around us if it has less left."""
    machine = psutil.virtual_memory()
    limits = filter(None, map(_limit, _own_cgroups(membership, cgroups)))
    return min([Memory(machine.total, machine.available), *limits], key=lambda each: each.available)


def _own_cgroups(membership: Path, cgroups: Path) -> Iterator[Path]:
    """Ours in the v2 hierarchy and those above it, since each one's limit applies."""
    with suppress(OSError):  # not Linux
        for line in membership.read_bytes().splitlines():
            if line.startswith(b"0::/"):
                own = Path(os.fsdecode(line.removeprefix(b"0::/")))
                yield from (cgroups / folder for folder in (own, *own.parents))


def _limit(cgroup: Path) -> Memory | None:
    try:
        ceilings = [(cgroup / name).read_text().strip() for name in CEILINGS]
        if not (limits := [int(ceiling) for ceiling in ceilings if ceiling != "max"]):
            return None
        charged = int((cgroup / "memory.current").read_text())
        stat = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
    except OSError:  # its memory is not accounted for
        return None
    used = charged - sum(int(stat.get(name, 0)) for name in CACHES)
    return Memory(min(limits), max(0, min(limits) - used))
