"""`untether init`."""

import os
import subprocess
from pathlib import Path

import typer

from config import edit
from config.file import ConfigError
from config.load import load
from config.paths import config_path


def register(alias: str | None, *, as_default: bool) -> None:
    path, root = config_path(), _main_checkout(Path.cwd())
    config = load(path, optional=True)
    alias = (typer.prompt("Project alias", root.name) if alias is None else alias).strip().lower()
    if not alias:
        raise ConfigError("the alias is empty; give one, as in `untether init myapp`")
    is_taken = alias in config.projects or f"projects.{alias}" in config.problems
    if is_taken and not typer.confirm(f"Overwrite project {alias}?"):
        raise ConfigError(f"project {alias} was left as it was")
    values = {
        "path": str(root),
        "worktrees_dir": ".worktrees",
        "default_engine": config.default_engine,
        "worktree_base": _base_branch(root),
    }
    with edit.editing(path) as document:
        for key, value in values.items():
            if value:
                edit.set_value(document, ["projects", alias, key], value)
        if as_default:
            edit.set_value(document, ["default_project"], alias)
    print(f"saved project {alias} ({root}) to {path}")


def _main_checkout(here: Path) -> Path:
    """Git lists it first. For a submodule or a bare repository, it lists a git folder instead."""
    listed = _git(here, "worktree", "list", "--porcelain", "-z").partition("\0")[0]
    folders = (here / listed.removeprefix("worktree "), here)
    tops = (_git(folder, "rev-parse", "--show-toplevel") for folder in folders)
    return Path(next(filter(None, tops), here))


def _base_branch(root: Path) -> str:
    remote = _git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    return remote or _git(root, "branch", "--show-current")


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(command, capture_output=True, check=False)
    return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
