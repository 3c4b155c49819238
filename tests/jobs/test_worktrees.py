import shutil
import subprocess

import pytest

from actors.guards import branches
from actors.jobs.worktrees import make_worktree
from config.load import validate
from messages.workspace import MakeWorktree
from tests.support.bridge import GIT_CONFIG
from tests.support.plain import PRIVATE


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True).strip()


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A clone in which each branch has a file of its own name."""
    (tmp_path / "gitconfig").write_text(GIT_CONFIG)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))

    def commit(folder, name):
        git(folder, "checkout", "-qB", name)
        (folder / name).touch()
        git(folder, "add", ".")
        git(folder, "commit", "-qm", name)
        git(folder, "checkout", "-q", "main")

    git(tmp_path, "init", "-q", "origin")
    commit(tmp_path / "origin", "main")
    commit(tmp_path / "origin", "remote")
    git(tmp_path, "clone", "-q", "origin", "app")
    commit(tmp_path / "app", "local")
    return tmp_path / "app"


def make(root, branch, **project):
    config = validate({"projects": {"app": {"path": str(root), **project}}}, root / "c.toml")
    folder = root / ".worktrees" / branch
    work = MakeWorktree(id="w", place=PRIVATE, project="app", branch=branch, folder=folder)
    [made] = make_worktree(work, config, None)
    return made


@pytest.mark.parametrize(
    ("branch", "project", "files", "upstream"),
    [
        ("local", {}, "local main", ""),
        ("remote", {}, "main remote", "origin/remote"),
        ("feat/new", {}, "main", ""),
        ("new", {"worktree_base": "origin/remote"}, "main remote", ""),
    ],
)
def test_where_a_branch_comes_from(root, branch, project, files, upstream):
    made = make(root, branch, **project)
    assert made.error is None and branches.checked_out(made.folder) == branch
    assert git(made.folder, "ls-files").split() == files.split()
    assert git(root, "branch", "--format=%(upstream:short)", "--list", branch) == upstream
    assert git(root, "status", "--porcelain") == ""


def test_doing_it_again_keeps_the_work_there(root):
    (make(root, "x").folder / "main").write_text("edited")
    assert (make(root, "x").folder / "main").read_text() == "edited"


def test_a_checkout_that_was_cut_short_is_completed(root):
    folder = root / ".worktrees" / "local"
    git(root, "worktree", "add", "-q", "--no-checkout", folder, "local")
    (branches.git_dir(folder) / "locked").write_text("initializing\n")
    (branches.git_dir(folder) / "index.lock").touch()
    assert not branches.is_complete(folder)
    assert make(root, "local").error is None
    assert branches.is_complete(folder) and (folder / "local").exists()


def test_a_worktree_that_was_deleted_by_hand_is_made_again(root):
    shutil.rmtree(make(root, "x").folder)
    assert (make(root, "x").folder / "main").exists()


def test_failures_name_their_cause(root, tmp_path):
    (root / ".worktrees" / "taken").mkdir(parents=True)
    assert "is not a git worktree" in make(root, "taken").error
    assert "nowhere" in make(root, "x", worktree_base="nowhere").error
    (tmp_path / "plain").mkdir()
    assert "not a git repository" in make(tmp_path / "plain", "x").error
    git(tmp_path / "plain", "init", "-q")
    assert "no commit to branch from" in make(tmp_path / "plain", "x").error


@pytest.mark.parametrize(
    "name",
    [
        *("a", "a/b", "é", "a.b", "a@b", "a.lock", "a/.b", ".a", "a.", "a/", "a//b", "a..b"),
        *("a@{1}", "a~", "a^", "a:", "a?", "a*", "a[", "a\\b", "HEAD", "-a"),
    ],
)
def test_names_are_judged_as_git_does(root, name):
    verdict = subprocess.run(["git", "check-ref-format", "--branch", name], cwd=root)
    assert branches.is_branch_name(name) == (verdict.returncode == 0)


def test_the_variables_of_a_hook_do_not_lead_to_another_repository(root, monkeypatch):
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(root.parent / "origin" / ".git"))
        assert not make(root, "new").error
    assert "new" in git(root, "branch") and "new" not in git(root.parent / "origin", "branch")
