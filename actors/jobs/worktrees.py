"""Makes the worktree of a branch."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from actors.guards import branches
from actors.jobs.table import perform
from actors.system import environment
from config.runs import Security
from config.settings import Config, Project
from messages.base import Message
from messages.system import Invocation
from messages.workspace import MakeWorktree, WorktreeMade

GIT_SECONDS = 600


class WorktreeError(Exception):
    pass


@perform.register
def make_worktree(work: MakeWorktree, config: Config, _invocation: Invocation) -> list[Message]:
    made = WorktreeMade(place=work.place, folder=work.folder)
    try:
        if not (project := config.projects.get(work.project)):
            raise WorktreeError(f"the project `{work.project}` is no longer in the config")
        with _alone_in(project.path):
            _make(project, work.branch, work.folder)
    except (WorktreeError, OSError, subprocess.TimeoutExpired) as error:
        return [made.but(error=str(error))]
    return [made]


def _make(project: Project, branch: str, folder: Path) -> None:
    root = project.path
    if branches.is_complete(folder):
        return
    if half_made := branches.git_dir(folder):  # the bridge was stopped during the checkout
        (half_made / "index.lock").unlink(missing_ok=True)
        _git(folder, "reset", "--hard", "--quiet")
        _git(root, "worktree", "unlock", str(folder))
        return
    if folder.exists():
        raise WorktreeError(f"{folder} exists and is not a git worktree; move it away")
    _keep_out_of_commits(project)
    _succeeds(root, "worktree", "remove", str(folder))  # git remembers one that was deleted by hand
    if _succeeds(root, "show-ref", "--verify", f"refs/heads/{branch}"):
        _git(root, "worktree", "add", "--quiet", "--", str(folder), branch)
        return
    is_remote = _succeeds(root, "show-ref", "--verify", f"refs/remotes/origin/{branch}")
    start = f"origin/{branch}" if is_remote else project.worktree_base or _usual_base(root)
    # A new branch that tracked its base could be pushed to it.
    tracking = () if is_remote else ("--no-track",)
    _git(root, "worktree", "add", "--quiet", *tracking, "-b", branch, "--", str(folder), start)


def _usual_base(root: Path) -> str:
    for name in filter(None, ("origin/HEAD", branches.checked_out(root), "master", "main")):
        if _succeeds(root, "rev-parse", "--verify", f"{name}^{{commit}}"):
            return name
    raise WorktreeError("there is no commit to branch from; make one, or set worktree_base")


def _keep_out_of_commits(project: Project) -> None:
    """Or an agent's `git add -A` would commit the worktrees."""
    root, worktrees = project.path, project.worktrees_dir
    prefix = _git(root, "rev-parse", "--show-prefix")
    if root in worktrees.parents and not _succeeds(root, "check-ignore", f"{worktrees}/"):
        exclude = root / _git(root, "rev-parse", "--git-path", "info/exclude")
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a") as file:
            file.write(f"\n/{prefix}{worktrees.relative_to(root)}/\n")


@contextmanager
def _alone_in(root: Path) -> Iterator[None]:
    """Git's own locks fail instead of waiting, and two chats may ask at once."""
    descriptor = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _succeeds(folder: Path, *arguments: str) -> bool:
    try:
        _git(folder, *arguments)
    except WorktreeError:
        return False
    return True


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(
        ["git", *arguments],
        cwd=folder,
        # Hooks see no more than an engine would, and git translates the reason for its lock.
        env=environment.allowed(os.environ, Security(), ["GIT_*"]) | {"LANGUAGE": "en"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=GIT_SECONDS,
        check=False,
    )
    if done.returncode:
        raise WorktreeError(done.stderr.strip().removeprefix("fatal: ") or "git failed")
    return done.stdout.strip()
