"""Changes to the config file that keep its comments and layout."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from config.file import ConfigError, parse, read_text, segments
from config.load import validate


@contextmanager
def editing(path: Path) -> Iterator[tomlkit.TOMLDocument]:
    """Yield the document and save it, unless the change has made it invalid."""
    text = read_text(path) if path.exists() else ""
    parse(text, path)
    document = tomlkit.parse(text)
    yield document
    changed = tomlkit.dumps(document)
    problems = validate(parse(changed, path), path).problems.values()
    if new := set(problems) - _problems(text, path):
        raise ConfigError(min(new))
    save(path, changed)


def set_value(document: Any, key: str, value: object) -> None:
    set_path(document, segments(key), value)


def set_path(document: Any, path: list[str], value: object) -> None:
    *tables, name = path
    for depth, table in enumerate(tables, 1):
        if table not in document:
            document[table] = tomlkit.table(is_super_table=depth < len(tables))
        document = document[table]
        if not isinstance(document, dict):
            raise ConfigError(f"{'.'.join(tables[:depth])} is a value, so it cannot hold {name}")
    document[name] = value


def unset_value(document: Any, key: str) -> None:
    """Also removes the tables that this empties. Raises KeyError if there is no such key."""
    name, *rest = segments(key)
    if not isinstance(document, dict):
        raise KeyError(key)
    if rest:
        unset_value(document[name], ".".join(rest))
    if not rest or not document[name]:
        del document[name]


def save(path: Path, text: str) -> None:
    target = path.resolve()  # a symlink into a dotfiles repository stays a symlink
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=target.parent, encoding="utf-8", delete=False) as new:
        new.write(text)
        new.flush()
        os.fsync(new.fileno())
    os.replace(new.name, target)


def _problems(text: str, path: Path) -> set[str]:
    try:
        return set(validate(parse(text, path), path).problems.values())
    except ConfigError:
        return set()
