"""The config file as plain TOML. Light to import, for commands that only read a value."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

Document = dict[str, Any]

CURLY_QUOTES = "“”‘’„«»"
SECRET_KEY = re.compile(
    r"(?i)(token|secret|passw(or)?d|(api|access|private|secret)_?key|authorization|cookie"
    r"|-key|-auth)$"  # as the names of headers end
)


class ConfigError(Exception):
    """The user can fix this. The text is one line that names the cause and the fix."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist; create it with `untether --onboard`") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8; save it again as UTF-8") from None
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None


def parse(text: str, path: Path) -> Document:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: {_explain(error, text)}") from None


def read(path: Path) -> Document:
    return parse(read_text(path), path)


def parse_value(text: str) -> Any:
    """A TOML literal, or else the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def segments(key: str) -> list[str]:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", key):
        raise ConfigError(f"{key!r} is not a key; write one like progress.max_actions")
    return key.split(".")


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every value under its dotted key."""
    for key, value in table.items():
        if (inner := _as_table(value)) is not None:
            yield from flatten(inner, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def find(value: Any, path: Iterable[str]) -> Any:
    """What stands under a key as `flatten` spells it. None if nothing does: TOML has no null."""
    for name in path:
        value = (_as_table(value) or {}).get(name)
    return value


def _as_table(value: object) -> Mapping[str, Any] | None:
    """Tables in a list are numbered."""
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        return {str(number): table for number, table in enumerate(value)}
    return value if isinstance(value, Mapping) else None


def _explain(error: tomllib.TOMLDecodeError, text: str) -> str:
    found = re.search(r"line (\d+)", str(error))
    lines = text.split("\n")
    number = int(found[1]) if found else len(lines)
    line = lines[number - 1]
    if any(quote in line for quote in CURLY_QUOTES):
        return f'line {number} has curly quotes; retype them as straight ones (")'
    if "\xa0" in line:
        return f"line {number} has a no-break space; retype it as an ordinary space"
    if line.lstrip().startswith("```"):
        return f"line {number} is a code fence from a web page or a chat; delete it"
    if "Cannot overwrite" in str(error) or "twice" in str(error):
        return f"line {number} repeats a key or a table; keep only one of the two"
    if "Unescaped" in str(error):
        return f"line {number} has a backslash in double quotes; use 'single quotes'"
    if "Invalid value" in str(error):
        return f"line {number} has no valid value; text needs quotes, and true or false no capitals"
    return f"not valid TOML: {error}; correct that line"
