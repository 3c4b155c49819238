"""Parcels: copies and zips that wait in the bridge's state until Telegram has them."""

import os
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from actors.guards.paths import Fence
from actors.guards.privacy import drafted
from config.paths import Paths
from messages.files import MAX_SEND, file_size, too_large
from messages.phrases import counted

KEPT_SECONDS = 7 * 86400  # for a parcel that Telegram never took
MAX_UNZIPPED, MAX_MEMBERS = 10 * MAX_SEND, 200_000


class UnsendableError(Exception):
    """Its text is the reason."""


@dataclass
class Members:
    """The files of a folder that may be sent."""

    folder: Path
    files: list[Path] = field(default_factory=list)
    size: int = 0
    left_out: int = 0

    def gather(self, fence: Fence) -> Iterator[None]:
        """Yields after each file. Links are never followed."""
        waiting = [self.folder]
        while waiting:
            prefix = fence.name_of(folder := waiting.pop())
            with os.scandir(folder) as entries:
                for entry in entries:
                    name = os.path.normpath(f"{prefix}/{entry.name}")
                    if entry.is_symlink() or fence.refusal(name) or not os.access(entry, os.R_OK):
                        self.left_out += 1
                    elif entry.is_dir():
                        waiting.append(Path(entry))
                    elif entry.is_file():
                        self._add(entry)
                        yield
        self.files.sort(key=str)

    def _add(self, entry: os.DirEntry[str]) -> None:
        self.files.append(Path(entry))
        self.size += entry.stat().st_size
        if self.size > MAX_UNZIPPED or len(self.files) > MAX_MEMBERS:
            limits = f"{file_size(MAX_UNZIPPED)} or {MAX_MEMBERS} files"
            raise UnsendableError(f"too large: it holds more than {limits}")

    def zip_to(self, parcel: Path) -> None:
        if not self.files:
            raise UnsendableError("it holds no file that may be sent")
        with (
            drafted(parcel) as draft,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
        ):
            for file in self.files:
                archive.write(file, file.relative_to(self.folder.parent), compresslevel=1)
                _require_fit(draft)
            archive.close()
            _require_fit(draft)

    @property
    def note(self) -> str:
        return f"\n{counted(self.left_out, 'denied or linked path')} left out" * bool(self.left_out)


def depot(paths: Paths) -> Path:
    """The folder of parcels, without those that were abandoned."""
    folder = paths.state / "parcels"
    for parcel in folder.glob("*"):
        with suppress(OSError):
            if parcel.stat().st_mtime < time.time() - KEPT_SECONDS:
                parcel.unlink()
    return folder


def require_sendable(file: Path) -> None:
    if not file.is_file():
        raise UnsendableError("not a regular file")
    size = file.stat().st_size
    if problem := too_large(size, MAX_SEND) if size else "empty file":
        raise UnsendableError(problem)


def copy_to(parcel: Path, file: Path) -> None:
    with drafted(parcel) as draft:
        shutil.copyfile(file, draft)


def reason(error: Exception) -> str:
    return (isinstance(error, OSError) and error.strerror) or str(error)


def _require_fit(archive: Path) -> None:
    if archive.stat().st_size > MAX_SEND:
        raise UnsendableError(f"too large: its zip is over the limit of {file_size(MAX_SEND)}")
