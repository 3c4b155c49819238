"""Branch names, and what a checkout's own files say about it. Git itself is not run."""

import re
from pathlib import Path

# What `git check-ref-format --branch` refuses, which includes every way out of a folder.
BAD_NAME = re.compile(
    r"^$|^-|^(HEAD|@)$|(^|/)[./]|\.\.|[/.]$|\.lock(/|$)|@\{|[\x00-\x20\x7f~^:?*\[\\]"
)
MAX_NAME_BYTES = 240  # it becomes a file name, and git adds `.lock`
BEING_MADE = "initializing"  # git's reason for locking a worktree until its checkout is complete


def is_branch_name(name: str) -> bool:
    return not BAD_NAME.search(name) and len(name.encode(errors="replace")) <= MAX_NAME_BYTES


def checked_out(folder: Path) -> str | None:
    """The branch of the checkout that `folder` is in."""
    found = next(filter(None, map(git_dir, (folder, *folder.parents))), None)
    head = _read(found / "HEAD") if found else ""
    return head.partition("ref: refs/heads/")[2] or None


def is_complete(worktree: Path) -> bool:
    found = git_dir(worktree)
    return found is not None and _read(found / "locked") != BEING_MADE


def git_dir(checkout: Path) -> Path | None:
    """Where git keeps the state of the checkout whose top folder this is."""
    marker = checkout / ".git"
    found = checkout / pointer if (pointer := _read(marker).removeprefix("gitdir: ")) else marker
    return found if _read(found / "HEAD") else None


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape").strip()
    except OSError:
        return ""
