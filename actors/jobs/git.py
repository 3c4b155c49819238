"""Running git. Its output stays bytes, because a file's name need not be text."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from actors.guards.redaction import redact
from actors.system import environment
from config.runs import Security

GIT_SECONDS = 600
MAX_ERROR = 1000
# The bridge may have been started from a hook, in which these speak of some other repository.
OF_ANOTHER_REPOSITORY = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    "GIT_CONFIG_PARAMETERS",
)


class GitError(Exception):
    """Its text is for the user."""


def git(
    folder: Path,
    *arguments: str,
    variables: Mapping[str, str] = {},
    given: bytes = b"",
    umask: int = -1,
) -> bytes:
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],  # which would start a program
            cwd=folder,
            env=_inherited() | dict(variables),
            input=given,
            capture_output=True,
            timeout=GIT_SECONDS,
            check=False,
            umask=umask,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git took more than {GIT_SECONDS} s") from None
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise GitError(redact(words)[:MAX_ERROR] or "git failed")
    return done.stdout


def fields(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]


def terminated(items: Iterable[bytes]) -> bytes:
    return b"".join(item + b"\0" for item in items)


def _inherited() -> dict[str, str]:
    """Hooks see no more than an engine would, and git would translate the reason for a lock."""
    allowed = environment.allowed(os.environ, Security(), ["GIT_*"]) | {"LANGUAGE": "en"}
    return {name: value for name, value in allowed.items() if name not in OF_ANOTHER_REPOSITORY}
