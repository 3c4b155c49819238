"""Makes the worktree of a branch."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from actors.guards import branches
from actors.jobs.git import GitError, git
from actors.jobs.table import perform
from config.settings import Config, Project
from messages.base import Message
from messages.system import Invocation
from messages.workspace import MakeWorktree, WorktreeMade


@perform.register
def make_worktree(work: MakeWorktree, config: Config, _invocation: Invocation) -> list[Message]:
    made = WorktreeMade(place=work.place, folder=work.folder)
    try:
        if not (project := config.projects.get(work.project)):
            raise GitError(f"the project `{work.project}` is no longer in the config")
        with _alone_in(project.path):
            _make(project, work.branch, work.folder)
    except (GitError, OSError) as error:
        return [made.but(error=str(error))]
    return [made]


def _make(project: Project, branch: str, folder: Path) -> None:
    root = project.path
    if branches.is_complete(folder):
        return
    if half_made := branches.git_dir(folder):  # the bridge was stopped during the checkout
        (half_made / "index.lock").unlink(missing_ok=True)
        git(folder, "reset", "--hard", "--quiet")
        git(root, "worktree", "unlock", str(folder))
        return
    if folder.exists():
        raise GitError(f"{folder} exists and is not a git worktree; move it away")
    _keep_out_of_commits(project)
    _succeeds(root, "worktree", "remove", str(folder))  # git remembers one that was deleted by hand
    if _succeeds(root, "show-ref", "--verify", f"refs/heads/{branch}"):
        git(root, "worktree", "add", "--quiet", "--", str(folder), branch)
        return
    is_remote = _succeeds(root, "show-ref", "--verify", f"refs/remotes/origin/{branch}")
    start = f"origin/{branch}" if is_remote else project.worktree_base or _usual_base(root)
    # A new branch that tracked its base could be pushed to it.
    tracking = () if is_remote else ("--no-track",)
    git(root, "worktree", "add", "--quiet", *tracking, "-b", branch, "--", str(folder), start)


def _usual_base(root: Path) -> str:
    for name in filter(None, ("origin/HEAD", branches.checked_out(root), "master", "main")):
        if _succeeds(root, "rev-parse", "--verify", f"{name}^{{commit}}"):
            return name
    raise GitError("there is no commit to branch from; make one, or set worktree_base")


def _keep_out_of_commits(project: Project) -> None:
    """Or an agent's `git add -A` would commit the worktrees."""
    root, worktrees = project.path, project.worktrees_dir
    prefix = _asked(root, "--show-prefix")
    if root in worktrees.parents and not _succeeds(root, "check-ignore", f"{worktrees}/"):
        exclude = root / _asked(root, "--git-path", "info/exclude")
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
        git(folder, *arguments)
    except GitError:
        return False
    return True


def _asked(root: Path, *arguments: str) -> str:
    return os.fsdecode(git(root, "rev-parse", *arguments)).removesuffix("\n")
