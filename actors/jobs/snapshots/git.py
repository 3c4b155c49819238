"""Running git. Paths stay bytes, because a file's name need not be text."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import ConfigDict

from messages.base import Frozen

GIT_SECONDS = 600


class SnapshotError(Exception):
    """Its text is for the user."""


class WithPaths(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


def git(folder: Path, *arguments: str, variables: Mapping[str, str], given: bytes = b"") -> bytes:
    # The bridge may have been started from a hook, whose variables name some other repository.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name == "GIT_CONFIG_GLOBAL"
    }
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],  # which would start a program
            cwd=folder,
            env=inherited | dict(variables),
            input=given,
            capture_output=True,
            timeout=GIT_SECONDS,
            check=False,
            umask=0o077,  # it writes only into the bridge's state
        )
    except subprocess.TimeoutExpired:
        raise SnapshotError(f"git took more than {GIT_SECONDS} s") from None
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise SnapshotError(words[:300] or "git failed")
    return done.stdout


def fields(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]


def terminated(items: Iterable[bytes]) -> bytes:
    return b"".join(item + b"\0" for item in items)


def parents(path: bytes) -> Iterable[bytes]:
    """The nearest first, without the top."""
    while path := path.rpartition(b"/")[0]:
        yield path
