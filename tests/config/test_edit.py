"""A change touches its own key and no other, however the file is laid out."""

import tomllib

import pytest

from config import edit
from config.file import ConfigError, flatten, read

CRON = "[[triggers.crons]]\nid = '{}'\nschedule = '@daily'\nprompt = 'x'\nmodel = 'm'\n"
LAYOUTS = {
    "empty": "",
    "headers": "[transports.telegram]\nchat_id = 5 # mine\n[progress]\nmax_actions = 3",
    "scattered": (
        "[transports.telegram]\nchat_id = 5\n[projects.a]\npath = 'a'\n[loop]\nenabled = true\n"
        "[transports.telegram.topics]\nenabled = true\n[projects.b]\npath = 'b'\n"
    ),
    "inline": "transports = { telegram = { chat_id = 5 } }\nprojects = {}\nkeep_warm = false\n",
    "dotted": "transports.telegram.chat_id = 5\nprojects.a.path = 'a'\nkeep_warm = false\n",
    "dotted in a table": "[transports]\ntelegram.chat_id = 5\ntelegram.allow_any_user = true\n",
}
CHANGES = {
    "watch_config": False,
    "transports.telegram.session_mode": "chat",
    "transports.telegram.files.enabled": True,
    "projects.web.path": "web",
    "engines.pi.extra_args": ["-x"],
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "untether.toml"


def values(path):
    return dict(flatten(read(path)))


def put(path, key, value):
    with edit.editing(path) as document:
        return edit.set_value(document, key.split("."), value)


def remove(path, key):
    with edit.editing(path) as document:
        edit.unset_value(document, key.split("."))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("key", CHANGES)
def test_a_key_is_set_and_unset_alone(path, layout, key):
    path.write_text(LAYOUTS[layout])
    before = values(path)
    put(path, key, CHANGES[key])
    assert values(path) == before | {key: CHANGES[key]}
    remove(path, key)
    assert values(path) == before


@pytest.mark.parametrize("layout", LAYOUTS)
def test_several_keys_are_set_at_once_and_all_can_be_unset(path, layout):
    path.write_text(LAYOUTS[layout])
    before = values(path)
    with edit.editing(path) as document:
        for key, value in CHANGES.items():
            edit.set_value(document, key.split("."), value)
    assert values(path) == before | CHANGES
    for key in values(path):
        remove(path, key)
    assert read(path) == {}


def test_a_new_table_gets_one_header(path):
    put(path, "transports.telegram.chat_id", 5)
    assert path.read_text() == "[transports.telegram]\nchat_id = 5\n"


@pytest.mark.parametrize(
    ("text", "key", "spelt"),
    [
        ("[engines.claude]\nmodel = 'a'", "claude.model", "engines.claude.model"),
        ("[transports.telegram]\nbot_token = '1:a'", "bot_token", "transports.telegram.bot_token"),
        ("[projects.Web]\npath = 'a'", "projects.web.path", "projects.Web.path"),
    ],
)
def test_the_spelling_that_counts_is_the_one_that_changes(path, text, key, spelt):
    path.write_text(text)
    assert put(path, key, "2:b") == spelt
    assert values(path) == {spelt: "2:b"}


def test_triggers_are_reached_by_the_numbers_that_they_are_listed_with(path):
    path.write_text(CRON.format("a") + CRON.format("b"))
    put(path, "triggers.crons.1.schedule", "@hourly")
    remove(path, "triggers.crons.1.model")
    remove(path, "triggers.crons.0")
    crons = tomllib.loads(path.read_text())["triggers"]["crons"]
    assert crons == [{"id": "b", "schedule": "@hourly", "prompt": "x"}]
    with pytest.raises(ConfigError, match="is a list"):
        put(path, "triggers.crons.5.prompt", "y")
