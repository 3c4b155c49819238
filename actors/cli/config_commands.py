"""`untether config`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from config import file
from config.file import ConfigError
from config.paths import config_path

app = typer.Typer(name="config", help="Read and change the config file.", no_args_is_help=True)

ABSENT, INVALID = 1, 2
Given = Annotated[Path | None, typer.Option("--config-path", help="Another config file.")]


@app.command()
def path(given: Given = None) -> None:
    """Print where the config file is."""
    print(_chosen(given))


@app.command("list")
def list_all(given: Given = None) -> None:
    """Print every key and its value, with secrets masked."""
    with _existing(given) as chosen:
        for key, value in sorted(file.flatten(file.read(chosen))):
            print(_masked(key, value))


@app.command()
def get(key: str, given: Given = None) -> None:
    """Print one value."""
    with _existing(given) as chosen:
        value = _required(file.read(chosen), key)
        if isinstance(value, dict):
            raise ConfigError(f"{key} is a table; name one of its keys, or use `config list`")
        print(_literal(value))


@app.command("set", context_settings={"ignore_unknown_options": True})  # a group's id is negative
def set_one(key: str, value: str, given: Given = None) -> None:
    """Set a key to a TOML value, or else to the text as typed. Comments are kept."""
    from config import edit

    parsed = file.parse_value(value)
    with _invalid_exits(), edit.editing(_chosen(given)) as document:
        key = edit.set_value(document, file.segments(key), parsed)
    print(f"updated {_masked(key, parsed)}")


@app.command()
def unset(key: str, given: Given = None) -> None:
    """Remove a key, and any table that this leaves empty."""
    from config import edit

    with _existing(given) as chosen, edit.editing(chosen) as document:
        _required(document, key)
        edit.unset_value(document, file.segments(key))
    print(f"removed {key}")


def _chosen(given: Path | None) -> Path:
    return given.expanduser().absolute() if given else config_path()


@contextmanager
def _existing(given: Path | None) -> Iterator[Path]:
    if not (chosen := _chosen(given)).exists():
        _fail(f"{chosen} does not exist", ABSENT)
    with _invalid_exits():
        yield chosen


@contextmanager
def _invalid_exits() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        _fail(str(error), INVALID)


def _required(document: file.Document, key: str) -> object:
    if (value := file.find(document, file.segments(key))) is None:
        _fail(f"{key} is not set", ABSENT)
    return value


def _fail(words: str, code: int) -> NoReturn:
    print(f"error: {words}", file=sys.stderr)
    raise typer.Exit(code)


def _masked(key: str, value: object) -> str:
    return f"{key} = {_literal('********' if file.SECRET_KEY.search(key) else value)}"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
