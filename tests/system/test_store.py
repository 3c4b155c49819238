import sqlite3

import pytest

from actors.system.names import Name
from actors.system.store import Store, UnreadableError, keep_newest


def names_in(path):
    store = Store(path)
    return store, store.table("names", Name)


def test_only_what_was_committed_is_there_afterwards_and_in_order(tmp_path):
    store, names = names_in(tmp_path / "a.db")
    names.update({key: Name(name=key) for key in "cab"})
    store.commit()
    names["c"] = Name(name="changed")
    names["a"] = names.pop("a")
    store.commit(sync=True)
    names["lost"] = Name(name="lost")
    store.close()
    _, names = names_in(tmp_path / "a.db")
    assert [value.name for value in names.values()] == ["changed", "b", "a"]
    keep_newest(names, 1)
    assert list(names) == ["a"] and "c" not in names


def test_a_damaged_value_makes_the_store_unreadable(tmp_path):
    names_in(tmp_path / "a.db")[0].close()
    with sqlite3.connect(tmp_path / "a.db") as raw:
        raw.execute("INSERT INTO facts VALUES ('names', 'k', '{\"name\": 5}')")
    raw.close()
    with pytest.raises(UnreadableError, match="damaged Name"):
        names_in(tmp_path / "a.db")[1]["k"]
