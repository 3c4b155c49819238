"""Putting a file back. Nothing is written through a link, or over what the change did not leave."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from actors.jobs.snapshots.paths import parents
from actors.jobs.snapshots.records import Modes
from actors.jobs.snapshots.survey import MAX_FILE
from actors.jobs.snapshots.vault import FILE, LINK, PROGRAM, Entry

OTHER = Entry("other", "")  # such as a socket
DRAFT = ".untether-undo"


def entry_at(folder: Path, path: bytes) -> Entry | None:
    """What a snapshot would hold for `path` now."""
    whole = _whole(folder, path)
    if any(os.path.islink(_whole(folder, parent)) for parent in parents(path)):
        return None
    try:
        status = whole.lstat()
        if stat.S_ISLNK(status.st_mode):
            return Entry(LINK, _blob_id(os.fsencode(os.readlink(whole))))
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE:
            mode = PROGRAM if status.st_mode & stat.S_IXUSR else FILE
            return Entry(mode, _blob_id(whole.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except PermissionError:
        return OTHER
    return None if stat.S_ISDIR(status.st_mode) else OTHER


def remove(folder: Path, path: bytes) -> None:
    """With the folders that this leaves empty."""
    _whole(folder, path).unlink()
    with suppress(OSError):
        for parent in parents(path):
            _whole(folder, parent).rmdir()


def write(folder: Path, path: bytes, mode: str, content: bytes, private: Modes) -> None:
    """It is no more open than it was, or is. Raises OSError if something stands in the way."""
    whole = _whole(folder, path)
    for parent in reversed(list(parents(path))):
        if (inner := _whole(folder, parent)).is_symlink() or not inner.is_dir():
            inner.mkdir(private.get(parent, 0o777) | stat.S_IRWXU)
    if whole.is_dir() and not whole.is_symlink():
        whole.rmdir()
    draft = whole.with_name(DRAFT)
    draft.unlink(missing_ok=True)
    try:
        if mode == LINK:
            os.symlink(content, os.fsencode(draft))
        else:
            draft.touch(exist_ok=False)
            model = whole if whole.is_file() and not whole.is_symlink() else draft
            bits = model.stat().st_mode & 0o777
            if path in private:
                bits = private[path] & (bits if model is whole else 0o777)
            draft.chmod(0o600)
            draft.write_bytes(content)
            draft.chmod(bits | (bits & 0o444) >> 2 if mode == PROGRAM else bits & ~0o111)
        draft.replace(whole)
    finally:
        draft.unlink(missing_ok=True)


def _whole(folder: Path, path: bytes) -> Path:
    return folder / os.fsdecode(path)


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
