"""Changes to the config file that keep its comments and layout."""

import os
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from config.file import ConfigError, find, parse, read_text
from config.load import validate
from config.spellings import modern, spelt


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


def set_value(document: tomlkit.TOMLDocument, path: list[str], value: object) -> str:
    """Returns the key as it was set: in another spelling, if the file has one that would win."""
    if path[0] == "projects" and path[1:]:
        path = ["projects", spelt(path[1], find(document, ["projects"]) or {}), *path[2:]]
    if find(document, modern(path)) is not None:
        path = modern(path)
    _put(document, path, value, inline=not _takes_headers(document, path))
    return ".".join(path)


def unset_value(document: tomlkit.TOMLDocument, path: list[str]) -> None:
    """Also removes the tables that this empties. The key must exist."""
    *tables, name = path
    holder = find(document, tables)
    del holder[int(name) if isinstance(holder, list) else name]
    if tables and not holder and find(document, tables) is not None:
        unset_value(document, tables)


def _put(document: tomlkit.TOMLDocument, path: list[str], value: object, *, inline: bool) -> None:
    *tables, name = path
    holder = find(document, tables)
    if holder is None:
        table = tomlkit.inline_table() if inline else tomlkit.table()
        table[name] = value
        _put(document, tables, table, inline=inline)
    elif isinstance(holder, dict):
        holder[name] = value
    else:
        kind = "a list" if isinstance(holder, list) else "a value"
        raise ConfigError(f"{'.'.join(tables)} is {kind}, so it cannot hold {name}")


def _takes_headers(document: tomlkit.TOMLDocument, path: list[str]) -> bool:
    """A new [table] cannot stand in an inline one, and after dotted keys it swallows the next."""
    trial = tomlkit.parse(tomlkit.dumps(document))
    try:
        _put(trial, path, 0, inline=False)
        return tomllib.loads(tomlkit.dumps(trial)) == trial.unwrap()
    except ValueError:
        return False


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
