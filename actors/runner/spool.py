"""An engine's input and output as append-only files, so that it outlives its runner."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from actors.runner import keeper
from actors.runner.engines.dialect import SPOOL, Launch
from actors.runner.session.inputs import Exited

VERSION = "1"
MAX_LINE = 64 << 20
LONG_LINE = b"\0"  # stands for a line that is over the limit
BATCH = 1 << 18  # bytes read in one turn, so that a flood leaves the mailbox its share
STDERR_TAIL = 2000


class LineBuffer:
    """Whole lines from pieces of any size."""

    def __init__(self, limit: int = MAX_LINE) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._overflowed = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        *complete, rest = data.split(b"\n")
        for end in complete:
            too_long = self._overflowed or len(self._partial) + len(end) > self._limit
            line = LONG_LINE if too_long else b"".join((self._partial, end))
            self._partial, self._overflowed = bytearray(), False
            yield line
        self._overflowed |= len(self._partial) + len(rest) > self._limit
        if self._overflowed:
            self._partial.clear()
        else:
            self._partial += rest


def last_written(paths: Iterable[str]) -> float:
    moments = [0.0]
    for path in paths:
        with suppress(OSError, ValueError):
            moments.append(os.stat(path).st_mtime)
    return max(moments)


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.offset = 0
        self.bell: int | None = None  # readable after new output, and at the keeper's end
        self._lines = LineBuffer()
        self._keeper: subprocess.Popen[bytes] | None = None

    @property
    def is_readable(self) -> bool:
        return self._read("version") in ("", VERSION)

    @property
    def size(self) -> int:
        return self._size("out")

    @property
    def pid(self) -> int | None:
        """The keeper's. It is the keeper's for sure only while `is_alive`."""
        return int(self._read("pid") or 0) or None

    @property
    def engine_pid(self) -> int | None:
        return int(self._read("engine") or 0) or None

    def attach(self) -> bool:
        """Listen to a keeper that was started earlier. False if none ever was."""
        with suppress(FileNotFoundError):
            self.bell = os.open(self.folder / "out.bell", os.O_RDONLY | os.O_NONBLOCK)
            if self.is_alive() or self.pid:
                return True
            self.detach()
        return False

    def launch(self, launch: Launch, environment: Mapping[str, str], folder: Path) -> None:
        self.remove()
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700)
        for name, content in {"version": VERSION, "in": "", "out": "", **launch.files}.items():
            (self.folder / name).touch(mode=0o600)
            (self.folder / name).write_text(content, encoding="utf-8")
        for name in ("in.bell", "out.bell"):
            os.mkfifo(self.folder / name, 0o600)
        command = [word.replace(SPOOL, str(self.folder)) for word in launch.command]
        with open(self.folder / "out.bell", "r+b", buffering=0) as bell:
            self._keeper = subprocess.Popen(
                [sys.executable, "-IS", keeper.__file__, self.folder, *command],
                env={k: v.replace(SPOOL, str(self.folder)) for k, v in environment.items()},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=bell,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            self.bell = os.open(self.folder / "out.bell", os.O_RDONLY | os.O_NONBLOCK)

    def is_alive(self) -> bool:
        """Also silences the bell."""
        try:
            while self.bell is not None and os.read(self.bell, keeper.CHUNK):
                pass
        except BlockingIOError:
            return True
        return False

    def read(self, until: int) -> Iterator[bytes]:
        """The lines that are complete at offset `until`, and have not been given yet."""
        if self.offset >= until:
            return
        with open(self.folder / "out", "rb") as out:
            out.seek(self.offset)
            while data := out.read(min(BATCH, until - self.offset)):
                self.offset += len(data)
                yield from self._lines.feed(data)

    def last_line(self) -> Iterator[bytes]:
        """What the engine left without a line break."""
        return filter(None, self._lines.feed(b"\n"))

    def write(self, offset: int, data: bytes) -> None:
        """Append what the input still lacks of `data`, which belongs at `offset`."""
        with open(self.folder / "in", "ab") as file:
            file.write(data[max(0, file.tell() - offset) :])
        self.ring()

    def close_input(self) -> None:
        (self.folder / "in.closed").touch(mode=0o600)
        self.ring()

    def ring(self) -> None:
        with suppress(OSError):  # the keeper has ended, which its own bell tells us
            bell = os.open(self.folder / "in.bell", os.O_WRONLY | os.O_NONBLOCK)
            try:
                keeper.ring(bell)
            finally:
                os.close(bell)

    def stderr(self) -> str:
        return self._read("err")[-STDERR_TAIL:].strip()

    def ending(self) -> Exited:
        code, _, reason = self._read("exit").partition(" ")
        return Exited(code=int(code) if code else None, reason=reason, stderr=self.stderr())

    def detach(self) -> None:
        if self.bell is not None:
            os.close(self.bell)
            self.bell = None

    def remove(self) -> None:
        self.detach()
        if self._keeper:
            self._keeper.poll()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _read(self, name: str) -> str:
        try:
            return (self.folder / name).read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return ""

    def _size(self, name: str) -> int:
        try:
            return (self.folder / name).stat().st_size
        except FileNotFoundError:
            return 0
