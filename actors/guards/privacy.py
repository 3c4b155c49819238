"""Files and folders that only their owner may read, whatever the umask."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """With the missing folders above it, which `mkdir` would leave open."""
    if not folder.parent.exists():
        make_private_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A file to write to, which then becomes `path`. So that is complete as soon as it exists."""
    make_private_folder(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent)
    os.close(descriptor)
    try:
        yield Path(name)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)


def write_privately(path: Path, content: bytes | bytearray) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)
