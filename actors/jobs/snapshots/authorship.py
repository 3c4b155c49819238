"""Which of the files that changed during a turn may not be the turn's own work."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from actors.jobs.snapshots.paths import touched_at
from actors.jobs.snapshots.vault import Difference

SLACK = 2.0  # seconds; we learn of a command a little after it starts, and its children may lag


@dataclass(frozen=True)
class Doings:
    """What the engine has told of a turn."""

    edited: Collection[str] | None = None  # None if it may have changed anything at any time
    commands_ran: Collection[tuple[float, float]] = ()  # when it may have changed other files too

    def unclaimed(self, folder: Path, found: list[Difference], began_at: float) -> set[bytes]:
        if self.edited is None:
            return set()
        own = {_real(folder, path) for path in self.edited}
        return {
            each.path
            for each in found
            if not self._fits_a_command(folder, each, began_at)
            and _real(folder, each.path) not in own
        }

    def _fits_a_command(self, folder: Path, each: Difference, began_at: float) -> bool:
        """A deleted file has no time, and one that moved with its folder keeps an old one."""
        if not each.new or (at := touched_at(folder, each.path)) < began_at - SLACK:
            return bool(self.commands_ran)
        return any(start - SLACK <= at <= end + SLACK for start, end in self.commands_ran)


def _real(folder: Path, path: str | bytes) -> str:
    return os.path.realpath(folder / os.fsdecode(path))
