"""/continue on an ACP agent that is not built in, whose sessions cannot be read from disk."""

from actors.jobs import acp_sessions
from actors.jobs.past_sessions import find_latest
from messages.latest import FindLatest
from tests.support.bridge import telegram
from tests.support.plain import PlainChat
from tests.support.telegram import OWNER

GUEST = 7


def test_another_chat_waits_for_the_process_that_has_the_session(bridge):
    other = {"command": ["opencode", "acp"], "permission_mode": "full"}
    config = {"default_engine": "other", "engines": {"other": other}}
    bridge.start(config, telegram(allowed_user_ids=[OWNER, GUEST]))
    first = bridge.hold()
    second = bridge.ask(words="/continue", chat=GUEST, user=GUEST)
    bridge.see("Queued — sent as soon as the current turn ends", GUEST)
    bridge.gate.open()
    bridge.final(second)
    assert second.script.saw(first.script.answer)
    assert bridge.log().count("subprocess.spawn") == 1


def test_an_agent_that_does_not_answer_is_ended_and_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(acp_sessions, "TIMEOUT", 0.1)
    chat = PlainChat(tmp_path, {"engines": {"mute": {"command": ["sleep", "600"]}}})
    chat.say("/continue /mute")
    (found,) = find_latest(chat.sent(FindLatest)[0], chat.chat.config, chat.chat.invocation)
    chat.receive(found)
    assert chat.text() == "error: mute did not list its sessions: it gave no answer"
