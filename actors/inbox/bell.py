"""A descriptor that becomes readable when a file may have changed."""

import os
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

MAX_LINKS = 40
# Not openings, or reading the file would ring the bell.
CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileModifiedEvent, events.FileAttribEvent),
    *(events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
]


class Bell(events.FileSystemEventHandler):
    """It watches folders, because editors save by renaming. Its threads only write to a pipe."""

    def __init__(self) -> None:
        self.descriptor, self._clapper = os.pipe()
        os.set_blocking(self._clapper, False)
        self._steps: frozenset[str] = frozenset()
        self._observer = Observer()
        self._observer.start()

    def follow(self, path: Path) -> None:
        """Call it again after each change: a symlink may lead elsewhere now. Raises OSError."""
        steps = _steps_to(path)
        self._steps = frozenset(map(str, steps))
        self._observer.unschedule_all()
        for folder in {step.parent for step in steps}:
            self._observer.schedule(self, str(folder), event_filter=CHANGES)

    def silence(self) -> None:
        os.read(self.descriptor, 1 << 16)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
        os.close(self._clapper)
        os.close(self.descriptor)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if self._steps & {event.src_path, event.dest_path}:
            with suppress(BlockingIOError):  # it is ringing already
                os.write(self._clapper, b".")


def _steps_to(path: Path) -> list[Path]:
    """Each symlink on the way to the file, then the file or the first thing that is missing."""
    links: list[Path] = []
    here, ahead = Path(), list(path.absolute().parts)
    while ahead and len(links) < MAX_LINKS:
        here = Path(os.path.normpath(here / ahead.pop(0)))
        if here.is_symlink():
            links.append(here)
            here, ahead = here.parent, [*here.readlink().parts, *ahead]
        elif not here.exists():
            break
    return [*links, here]
