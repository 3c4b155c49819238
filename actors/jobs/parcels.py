"""Parcels: copies and zips that wait in the bridge's state until Telegram has them."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from actors.guards.paths import Fence, printable
from actors.guards.privacy import drafted
from config.paths import Paths
from messages.files import MAX_SEND, file_size, too_large
from messages.phrases import counted

KEPT_SECONDS = 7 * 86400  # for a parcel that Telegram never took
MAX_UNZIPPED, MAX_MEMBERS = 10 * MAX_SEND, 200_000
READ_AHEAD = 64 << 10  # bytes of each file


class UnsendableError(Exception):
    """Its text is the reason."""


@dataclass
class Members:
    """The files of a folder that may be sent."""

    folder: Path
    files: list[str] = field(default_factory=list)  # paths within the folder
    size: int = 0
    left_out: int = 0

    def gather(self, fence: Fence) -> Iterator[None]:
        """Yields after each file. Links are never followed."""
        top = f"{fence.name_of(self.folder)}/".removeprefix("./")
        waiting = [""]
        while waiting:
            with os.scandir(self.folder / (inner := waiting.pop())) as entries:
                for entry in entries:
                    name = inner + entry.name
                    if entry.is_symlink() or fence.refusal(top + name):
                        self.left_out += 1
                    elif entry.is_file():
                        self._add(name, entry.path)
                        yield
                    elif not os.access(entry, os.R_OK | os.X_OK):
                        self.left_out += 1
                    elif entry.is_dir():
                        waiting.append(f"{name}/")

    def _add(self, name: str, path: str) -> None:
        try:
            self.size += _read_ahead(path)
            self.files.append(name)
        except PermissionError:
            self.left_out += 1
        except FileNotFoundError:
            return
        if self.size > MAX_UNZIPPED or len(self.files) > MAX_MEMBERS:
            limits = f"{file_size(MAX_UNZIPPED)} or {MAX_MEMBERS} files"
            raise UnsendableError(f"too large: it holds more than {limits}")

    def zip_to(self, parcel: Path) -> int:
        """Gives the number of files in it."""
        if not self.files:
            raise UnsendableError("it holds no file that may be sent")
        _keep_freed_memory()
        folder, top = str(self.folder), printable(self.folder.name)
        with drafted(parcel) as draft, draft.open("wb") as written:
            with ZipFile(
                written, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as zipped:
                for name in sorted(self.files):
                    with suppress(FileNotFoundError):  # an agent may be at work in the folder
                        zipped.write(f"{folder}/{name}", f"{top}/{name}")
                    _require_fit(written)
            _require_fit(written)
        return len(zipped.infolist())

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


def _keep_freed_memory() -> None:
    """Until glibc has seen a large block freed, it hands each file's compressor back to the kernel.

    Fetching those pages again for the next file takes longer than all else that is done with it.
    """
    bytearray(4 << 20)


def _read_ahead(path: str) -> int:
    """Gives its size. The disk fetches it meanwhile, so the zip need not wait for each in turn."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        if sys.platform == "linux":
            os.posix_fadvise(descriptor, 0, READ_AHEAD, os.POSIX_FADV_WILLNEED)
        return os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)


def _require_fit(archive: BinaryIO) -> None:
    if archive.tell() > MAX_SEND:
        raise UnsendableError(f"too large: its zip is over the limit of {file_size(MAX_SEND)}")
