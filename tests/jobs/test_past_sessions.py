import json
import re

import pytest

from actors.jobs.past_sessions import list_sessions
from config.settings import Config
from messages.incoming import Said
from messages.sessions import ListSessions
from tests.support.plain import PRIVATE


@pytest.fixture
def folder(tmp_path, monkeypatch, engines_on_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "my.app"


def listed(folder):
    work = ListSessions(id="l", said=Said(id="s", place=PRIVATE), folder=folder)
    return list_sessions(work, Config(), None)[0]


def save(folder, name, *lines):
    place = folder.parent / ".claude" / "projects" / re.sub(r"\W|_", "-", str(folder))
    place.mkdir(parents=True, exist_ok=True)
    said = {"type": "user", "cwd": str(folder)}
    lines = (said | {"message": {"content": n}} if isinstance(n, str) else n for n in lines)
    (place / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)) + '\n{"cut of')


def test_titles_are_the_users_own_words(folder):
    save(folder, "bridged", "[preamble]\n\n---\n\nFix the login", "and the logout")
    save(folder, "named", "hello", {"type": "custom-title", "customTitle": "Release"})
    save(folder, "command", "<command-name>/lint</command-name>")
    save(folder, "unused", {"type": "queue-operation"})
    save(folder.with_name("my-app"), "elsewhere", "another project")
    assert {s.ref.id: (s.title, s.latest) for s in listed(folder).sessions} == {
        "bridged": ("Fix the login", "and the logout"),
        "named": ("Release", "hello"),
        "command": ("/lint", ""),
    }


def test_an_unreadable_store_is_named_and_spoils_no_other(folder):
    save(folder, "fine", "hello")
    (folder.parent / ".codex").mkdir()
    (folder.parent / ".codex" / "state_5.sqlite").write_text("not a database")
    found = listed(folder)
    assert len(found.sessions) == 1
    assert found.problems == ("Codex's sessions cannot be read: file is not a database",)
