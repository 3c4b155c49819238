"""The private folder of Unix sockets, and the framed streams between them."""

import os
import pickle
import secrets
import socket
import stat
import struct
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

from config.file import ConfigError

HEADER = struct.Struct("!I")
ADMIN = "admin.sock"


@dataclass(frozen=True)
class UnixAddress:
    path: str

    def __str__(self) -> str:
        return os.path.basename(self.path)


def is_private(folder: Path) -> bool:
    """Whoever can reach a socket can make us unpickle, which is to run their code."""
    found = folder.lstat()
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def prepare(folder: Path) -> None:
    """Create the folder, or empty it of an earlier system's sockets."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not is_private(folder):
        raise ConfigError(f"{folder} must be a folder of yours with mode 700; remove it")
    for old in folder.glob("*.sock"):
        old.unlink(missing_ok=True)


def is_listening(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


class Listener:
    def __init__(self, folder: str, name: str | None = None) -> None:
        # Never reused, so mail for a dead actor cannot reach a new one.
        self.path = os.path.join(folder, name or f"{os.getpid()}-{secrets.token_hex(3)}.sock")
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.bind(self.path)
        os.chmod(self.path, 0o600)
        self.socket.listen(1024)
        self.socket.setblocking(False)
        self.remove = Finalize(None, Path(self.path).unlink, (True,), exitpriority=0)


class Outgoing:
    """A one-way stream to another actor. Each frame has a token, given back once it has left."""

    def __init__(self, path: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.setblocking(False)
        self.socket.connect_ex(path)  # a failure shows at the first write
        self.unsent: deque[tuple[memoryview, Any]] = deque()
        self.backlog = 0

    def add(self, value: object, token: object) -> None:
        body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        self.unsent.append((memoryview(HEADER.pack(len(body)) + body), token))
        self.backlog += HEADER.size + len(body)

    def flush(self) -> Iterator[Any]:
        """Raises OSError if the other end is gone."""
        while self.unsent:
            frame, token = self.unsent[0]
            try:
                count = self.socket.send(frame)
            except BlockingIOError:
                return
            self.backlog -= count
            if count < len(frame):
                self.unsent[0] = frame[count:], token
            else:
                yield self.unsent.popleft()[1]


class Incoming:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        connection.setblocking(False)
        self._buffer = bytearray()

    def read(self) -> Iterator[Any]:
        """The values that are now complete. Raises EOFError or OSError at the stream's end."""
        if not (chunk := self.socket.recv(1 << 16)):
            raise EOFError
        self._buffer += chunk
        while len(self._buffer) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(self._buffer)[0]
            if len(self._buffer) < end:
                return
            body = self._buffer[HEADER.size : end]
            del self._buffer[:end]
            yield pickle.loads(body)
