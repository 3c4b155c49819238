"""`untether init`."""

import subprocess
from pathlib import Path

import typer

from config import edit
from config.file import ConfigError
from config.load import load
from config.paths import config_path


def register(alias: str | None, *, as_default: bool) -> None:
    path, root = config_path(), _main_checkout()
    config = load(path, optional=True)
    alias = (typer.prompt("Project alias", root.name) if alias is None else alias).strip().lower()
    if not alias:
        raise ConfigError("the alias is empty; give one, as in `untether init myapp`")
    if alias in config.projects and not typer.confirm(f"Overwrite project {alias}?"):
        raise ConfigError(f"project {alias} was left as it was")
    base = _git("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or _git(
        "branch", "--show-current"
    )
    values = {
        "path": str(root),
        "worktrees_dir": ".worktrees",
        "default_engine": config.default_engine,
        "worktree_base": base,
    }
    with edit.editing(path) as document:
        for key, value in values.items():
            if value:
                edit.set_value(document, ["projects", alias, key], value)
        if as_default:
            edit.set_value(document, ["default_project"], alias)
    print(f"saved project {alias} ({root}) to {path}")


def _main_checkout() -> Path:
    first = _git("worktree", "list", "--porcelain", "-z").partition("\0")[0]
    return Path(first.removeprefix("worktree ")) if first else Path.cwd()


def _git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
    return "" if done.returncode else done.stdout.strip()
