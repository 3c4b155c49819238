import json

import pytest

from messages.base import Place
from messages.screen import Alarm
from tests.support.bridge import telegram
from tests.support.plain import PRIVATE, PlainChat

pytestmark = pytest.mark.usefixtures("engines_on_path")

GROUP = Place(chat_id=-5)


def resuming(session_id):
    return {"sessions": {"claude": {"resume": session_id}}}


@pytest.fixture
def switch(tmp_path):
    def switch(*changes, **files):
        for name, content in files.items():
            stem = name if name == "session_quarantine" else f"telegram_{name}_state"
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / f"{stem}.json").write_text(text)
        return PlainChat(tmp_path, {"projects": {"app": {"path": "."}}}, *changes)

    return switch


def test_each_conversation_continues_its_own_session(switch):
    chats = {"1:chat": "private", "1:4": "thread", "-5:1": "mine", "-5:2": "theirs"}
    sessions = {"cwd": None, "chats": {key: resuming(name) for key, name in chats.items()}}
    chat = switch(chat_sessions=sessions)
    assert chat.prompt("go").session.id == "private"
    assert chat.prompt("go", place=PRIVATE.but(thread_id=4)).session.id == "thread"
    group = switch()
    assert group.prompt("go", place=GROUP, sender=2).session.id == "theirs"
    assert group.prompt("go", place=GROUP, sender=3).session.id is None


def test_the_import_happens_once(switch):
    chat = switch(chat_sessions={"chats": {"1:chat": resuming("old")}})
    chat.say("/new")
    assert chat.prompt("go").session.id is None


def test_a_session_of_another_folder_or_in_quarantine_is_not_continued(switch):
    chats = {"1:chat": resuming("old")}
    assert not switch(chat_sessions={"cwd": "/elsewhere", "chats": chats}).prompt("go").session.id
    chat = switch(chat_sessions={"chats": chats}, session_quarantine={"claude:old": {"ts": 1}})
    assert not chat.prompt("go").session.id


def test_a_topic_keeps_its_binding_session_and_settings(switch):
    own = {"context": {"project": "App", "branch": None}, "followup_mode": "steer", "new": 1}
    own |= {"engine_overrides": {"claude": {"model": "opus", "reasoning": None}}}
    forum = telegram(chat_id=-5, topics={"enabled": True})
    chat = switch(forum, topics={"threads": {"-5:7": own | resuming("s")}})
    prompt = chat.prompt("go", place=GROUP.but(thread_id=7), sender=9)
    found = prompt.options.project, prompt.options.model, prompt.session.id, prompt.steer
    assert found == ("app", "opus", "s", True)


@pytest.mark.parametrize(
    ("engine", "old", "is_migrated", "new"),
    [
        ("claude", "auto", None, "plan-auto"),
        ("claude", "auto", True, "auto"),
        ("codex", "safe", True, "read-only"),
        ("codex", "auto", None, "edit"),
        ("gemini", "yolo", True, "full"),
        ("codex", "nonsense", True, "edit"),
    ],
)
def test_permission_modes_keep_their_meaning(switch, engine, old, is_migrated, new):
    own = {"default_engine": engine, "engine_overrides": {engine: {"permission_mode": old}}}
    chat = switch(chat_prefs={"permission_mode_migrated": is_migrated, "chats": {"1": own}})
    assert chat.prompt("go").options.mode == new


@pytest.mark.parametrize("content", ['{"chats": {"1"', "[]", '{"chats": {"1": 3}}'])
def test_an_unreadable_file_is_reported_and_the_others_are_imported(switch, tmp_path, content):
    chat = switch(chat_prefs=content, chat_sessions={"chats": {"1:chat": resuming("old")}})
    assert chat.prompt("go").session.id == "old"
    assert "telegram_chat_prefs_state.json was not imported" in chat.sent(Alarm)[0].text
    assert (tmp_path / "telegram_chat_prefs_state.json").read_text() == content
