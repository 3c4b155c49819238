"""The files that triggers read and write."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from actors.guards.paths import Fence, PathRefusedError, denied_by
from actors.scheduler.failure import FailedError
from actors.system.sockets import is_private
from config.paths import Paths
from config.telegram import DENY_GLOBS
from config.templates import fixed_prefix, render

MAX_LEVELS = 15


class Disk:
    """Relative paths start at `folder`. Every method raises FailedError."""

    def __init__(self, folder: Path, deny_globs: Iterable[str], bridge: Paths) -> None:
        self._folder, self._globs, self._bridge = folder, (*DENY_GLOBS, *deny_globs), bridge

    def read(self, template: str, max_bytes: int) -> str:
        with _reported():
            path = self._resolve(template, {})
            if path.exists() and not path.is_file():  # a pipe would never answer
                raise FailedError(f"{path} is not a file")
            with path.open("rb") as file:
                content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise FailedError(f"{path} has more than {max_bytes} bytes")
        return content.decode(errors="replace")

    def write(self, template: str, data: object, content: bytes, on_conflict: str) -> Path:
        with _reported():
            path = self._resolve(template, data)
            if path.exists() and on_conflict == "error":
                raise FailedError(f"{path} exists already")
            if path.exists() and on_conflict == "append_timestamp":
                path = path.with_stem(f"{path.stem}_{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
                with (draft := Path(scratch, "draft")).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
        return path

    def uploads_template(self) -> str:
        folder = Path(tempfile.gettempdir(), "untether-uploads")
        with _reported():
            folder.mkdir(mode=0o700, exist_ok=True)
        if not is_private(folder):
            raise FailedError(f"{folder} is open to other users; set file_destination")
        return f"{folder}/{{{{file.filename}}}}"

    def _resolve(self, template: str, data: object) -> Path:
        """Under the last folder that the template itself spells out."""
        fixed = "".join(fixed_prefix(template).rpartition("/")[:2])
        rest = render(template.removeprefix(fixed), data)
        if rest.rpartition("/")[2] in ("", "."):
            raise FailedError("the path has no file name")
        folder = self._folder / os.path.expanduser(fixed)
        path = Fence(folder, self._globs, self._bridge).resolve(rest)
        if glob := denied_by(str(folder / rest), self._globs) or denied_by(str(path), self._globs):
            raise FailedError(f"path denied by rule: `{glob}`")
        if len(path.parents) > MAX_LEVELS:
            raise FailedError(f"the path has more than {MAX_LEVELS} levels")
        return path


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except PathRefusedError as refusal:
        raise FailedError(str(refusal)) from None
    except OSError as error:
        raise FailedError(f"{error.strerror}: {error.filename2 or error.filename}") from None
