import time

import pytest

from actors.cli import file_checks
from actors.jobs import transcription
from messages.runs import Chosen, Prompt, TextAwaited
from tests.support.bridge import telegram
from tests.support.files import Transcriber, files
from tests.support.plain import PRIVATE

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(transcription, "RETRY_DELAYS", (0, 0, 0, 0))


def speak(chat):
    return chat.answer("", upload=chat.offer(None, b"OggS sound", "voice"))


def rows(chat):
    return {
        row.check: f"{row.verdict} ({row.detail})" for row in file_checks.check(chat.chat.config)
    }


def test_a_note_is_echoed_and_run_with_its_directives(chat_with):
    with Transcriber(({}, 503), ({"text": "/codex ask cloud code about the cloud"}, 200)) as server:
        chat = chat_with(server.settings, telegram(voice_transcription_language="EN"))
        assert speak(chat) == "🎙 /codex ask Claude code about the cloud"
    (prompt,) = chat.sent(Prompt)
    assert prompt.text == "(voice transcribed) ask Claude code about the cloud"
    assert prompt.options.engine == "codex"
    path, headers, body = server.requests[1]
    assert (path, headers["Authorization"]) == (
        "/v1/audio/transcriptions",
        "Bearer dummy-voice-key",
    )
    for part in (
        b'filename="voice.ogg"',
        b"OggS sound",
        b"\r\nen\r\n",
        b"OpenCode",
        b"gpt-4o-mini",
    ):
        assert part in body


def test_a_note_answers_an_open_question(chat_with):
    with Transcriber(({"text": "the blue one"}, 200)) as server:
        chat = chat_with(server.settings)
        chat.receive(TextAwaited(place=PRIVATE, runner="runner:a", subject="q", is_open=True))
        speak(chat)
    assert chat.sent(Chosen)[0].input.text == "the blue one" and not chat.sent(Prompt)


@pytest.mark.parametrize(
    ("answer", "reply", "requests"),
    [
        (({"text": " "}, 200), "no speech was recognised", 1),
        ((b"<html>", 200), "holds no transcript", 1),
        ((b"<html>", 500), "answered 500: Internal Server Error", 5),
        (
            ({"error": {"message": "dummy-voice-key at https://a.test/x in /srv/app/x.py"}}, 401),
            "answered 401: [REDACTED] at […] in […]",
            1,
        ),
        (({"detail": "long " * 100}, 400), "long long…", 1),
    ],
)
def test_a_failure_gets_a_short_reply_and_no_run(chat_with, answer, reply, requests):
    with Transcriber(answer) as server:
        chat = chat_with(server.settings)
        assert speak(chat).endswith(reply)
    assert len(server.requests) == requests and not chat.sent(Prompt)


def test_a_slow_or_absent_endpoint_is_reported(chat_with, monkeypatch):
    monkeypatch.setattr(transcription, "TIMEOUT", 0.05)
    with Transcriber(lambda: time.sleep(0.3) or ({}, 200)) as server:
        chat = chat_with(server.settings)
        assert "timed out" in speak(chat)
        server.serve = lambda request: request.hang_up()
        monkeypatch.setattr(transcription, "TIMEOUT", 10)
        assert "unreachable" in speak(chat)


def test_a_private_endpoint_needs_the_allowlist(chat_with, monkeypatch):
    with Transcriber(({"text": "hi"}, 200)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        chat = chat_with(telegram(voice_transcription=True))
        reply = speak(chat)
        assert "blocked by the SSRF guard" in rows(chat)["voice endpoint"]
    assert "127.0.0.1 is blocked by the SSRF guard" in reply and not server.requests
    assert reply.endswith('voice_transcription_url_allowlist = ["127.0.0.1"]')


def test_refusals_that_need_no_request(chat_with):
    assert "voice_transcription = true" in speak(chat_with())
    with Transcriber(({"text": "hi"}, 200)) as server:
        assert "too large" in speak(chat_with(server.settings, telegram(voice_max_bytes=5)))
    assert not server.requests


def test_doctor(chat_with):
    assert set(rows(chat_with()).values()) == {"ok (disabled)"}
    found = rows(chat_with(files(), telegram(voice_transcription=True)))
    assert found["file transfer"].startswith("warning (enabled for all users")
    assert found["voice transcription"].startswith("error (API key not set")
    with Transcriber(({}, 404), ({}, 401)) as server:
        chat = chat_with(server.settings, files(allowed_user_ids=[1]))
        assert list(rows(chat).values()) == [
            "ok (restricted to 1 user id(s))",
            "ok (voice_transcription_api_key set)",
            "ok (reachable)",
        ]
        assert rows(chat)["voice endpoint"].startswith("error (the endpoint answered 401")


def test_a_forwarded_note_cannot_have_a_file_attached(chat_with):
    with Transcriber(({"text": "see @~/notes"}, 200)) as server:
        chat = chat_with(server.settings)
        chat.answer("", upload=chat.offer(None, b"OggS sound", "voice"), forwarded=True)
    assert chat.sent(Prompt)[0].text == "(voice transcribed) see \\@~/notes"
