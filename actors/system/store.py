"""An actor's own SQLite file: tables of JSON values, written together or not at all."""

import os
import sqlite3
import time
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE facts (kind TEXT, key TEXT, value TEXT, UNIQUE (kind, key));
CREATE INDEX by_age ON facts (kind);
PRAGMA user_version = {VERSION};
COMMIT;
"""
PUT = "INSERT INTO facts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value"
DELETE = "DELETE FROM facts WHERE kind = ? AND key = ?"
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

V = TypeVar("V", bound=BaseModel)


class UnreadableError(Exception):
    pass


class Tables(Protocol):
    """What plain objects need of a store."""

    def table(self, kind: str, model: type[V]) -> MutableMapping[str, V]: ...


class Store:
    """Changes wait in memory until `commit`, which can be tried again if the disk is full."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._tables: dict[str, Table[Any]] = {}
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path)
        try:
            with _damage_named():
                self._prepare()
        except sqlite3.OperationalError:
            self._db.close()  # or a process that lives on would keep the lock
            raise

    def _prepare(self) -> None:
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")  # waits for a dying predecessor
        version = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, VERSION):
            self._db.close()
            raise UnreadableError(f"it has format {version}, and this version reads {VERSION}")
        if not version:  # there is nothing to roll back to, and a journal costs three syncs
            self._db.execute("PRAGMA journal_mode = MEMORY")
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256;"
            "PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 1048576;"
            + ("" if version else SCHEMA)
        )

    def table(self, kind: str, model: type[V]) -> "Table[V]":
        """The same kind gives the same table."""
        if kind not in self._tables:
            self._tables[kind] = Table(self._db, kind, model)
        return self._tables[kind]

    def commit(self, *, sync: bool = False) -> None:
        """`sync` waits for the disk, so that the change survives a power cut."""
        if not (changed := [table for table in self._tables.values() if table.is_changed]):
            return
        with _damage_named(), self._db:
            for table in changed:
                table.write()
        if sync:
            with open(f"{self._path}-wal", "rb") as log:
                os.fsync(log.fileno())
        self.discard()

    def discard(self) -> None:
        for table in self._tables.values():
            table.discard()

    def close(self) -> None:
        self._db.close()


class Table(MutableMapping[str, V], Generic[V]):
    """Like a dict, it keeps the order in which keys were added."""

    def __init__(self, db: sqlite3.Connection, kind: str, model: type[V]) -> None:
        self._db, self.kind, self._model = db, kind, model
        self._put: dict[str, V] = {}
        self._deleted: set[str] = set()

    def __getitem__(self, key: str) -> V:
        if key in self._put:
            return self._put[key]
        if key in self._deleted or not (rows := self._select("value", "AND key = ?", key)):
            raise KeyError(key)
        with _damage_named():
            return self._model.model_validate_json(rows[0])

    def __contains__(self, key: object) -> bool:
        stored = key not in self._deleted and self._select("key", "AND key = ?", key)
        return key in self._put or bool(stored)

    def __setitem__(self, key: str, value: V) -> None:
        self._put[key] = value

    def __delitem__(self, key: str) -> None:
        self._put.pop(key, None)
        self._deleted.add(key)

    def __iter__(self) -> Iterator[str]:
        stored = (key for key in self._select("key", "ORDER BY rowid") if key not in self._deleted)
        return iter(dict.fromkeys([*stored, *self._put]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def clear(self) -> None:
        self._deleted.update(self)
        self._put.clear()

    @property
    def is_changed(self) -> bool:
        return bool(self._put or self._deleted)

    def write(self) -> None:
        self._db.executemany(DELETE, ((self.kind, key) for key in self._deleted))
        rows = ((self.kind, key, value.model_dump_json()) for key, value in self._put.items())
        self._db.executemany(PUT, rows)

    def discard(self) -> None:
        self._put.clear()
        self._deleted.clear()

    def _select(self, column: str, clause: str, *values: object) -> list[str]:
        query = f"SELECT {column} FROM facts WHERE kind = ? {clause}"
        with _damage_named():
            return [row[0] for row in self._db.execute(query, (self.kind, *values))]


def keep_newest(table: MutableMapping[str, V], count: int) -> None:
    for key in list(table)[:-count]:
        del table[key]


def set_aside(path: Path) -> Path:
    """Keep an unreadable store under another name, where nothing will overwrite it."""
    kept = path.with_suffix(f".unreadable-{time.time_ns()}")
    for file in _files(path):
        file.rename(f"{kept}{file.name.removeprefix(path.name)}")
    return kept


def remove(path: Path) -> None:
    for file in _files(path):
        file.unlink()


def _files(path: Path) -> list[Path]:
    return [file for file in (Path(f"{path}-wal"), path) if file.exists()]


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise UnreadableError(f"it holds a damaged {error.title}") from None
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGED:
            raise UnreadableError(str(error)) from None
        raise
