"""Turns a voice note into text, at any endpoint that speaks OpenAI's API."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from actors.guards.addresses import (
    AddressRefusedError,
    BlockedAddressError,
    guarded_client,
    permitted_addresses,
)
from actors.guards.redaction import redact
from actors.jobs.table import perform
from actors.system.logs import log
from config.addresses import suggested_allowlist, voice_advice
from config.settings import Config
from config.telegram import Telegram
from messages.base import Message
from messages.files import CheckVoiceEndpoint, TakenIn, Transcribe
from messages.phrases import clipped
from messages.system import Invocation

OPENAI = "https://api.openai.com/v1"
TIMEOUT = 120
RETRY_DELAYS = (0.2, 0.5, 1, 2)
PASSING_STATUSES = (408, 409, 429)
VOCABULARY = "Claude, Claude Code, Codex, OpenCode, Gemini, Amp, Pi, Untether, CLAUDE.md, git, MCP"
# "Cloud" and "clawed" are words too, so they are corrected only before "code".
MISHEARD = re.compile(
    r"(?i)\b(?:(?:cloud|clawed|clod|claw)(?= code\b)|clawde?|clode|klaude?|claud)\b"
)
ADDRESSES_AND_PATHS = re.compile(r"\w+://\S+|(?<![\w/])(?:~|[A-Z]:)?(?:[/\\][\w.@-]+){2,}")
NO_KEY = "API key not set; set voice_transcription_api_key or OPENAI_API_KEY"


class VoiceError(Exception):
    """Its text is for the user."""


class Endpoint:
    def __init__(self, settings: Telegram) -> None:
        self._settings = settings
        self.custom_url = settings.voice_transcription_base_url or os.environ.get("OPENAI_BASE_URL")
        self.key = settings.voice_transcription_api_key or os.environ.get("OPENAI_API_KEY", "")
        self.key = self.key.strip()

    def transcribe(self, audio: bytes) -> str:
        settings = self._settings
        hint = settings.voice_transcription_prompt
        fields = {
            "model": settings.voice_transcription_model,
            "language": (settings.voice_transcription_language or "").lower(),
            "prompt": VOCABULARY if hint is None else hint,
        }
        with self._client(TIMEOUT) as client:
            request = client.build_request(
                "POST",
                "audio/transcriptions",
                data={name: value for name, value in fields.items() if value},
                files={"file": ("voice.ogg", audio, "audio/ogg")},
            )
            response = _insist(client, request)
        self._require_success(response)
        match _json(response):
            case {"text": str(words)} if words.strip():
                return MISHEARD.sub("Claude", words.encode(errors="replace").decode().strip())
            case {"text": str()}:
                raise VoiceError("no speech was recognised")
        raise VoiceError("the endpoint's answer holds no transcript")

    def probe(self) -> None:
        """Not every server lists its models, but any answer shows that it is there."""
        with self._client(10) as client:
            response = client.get("models")
        if response.status_code == 401 or response.is_server_error:
            self._require_success(response)

    @contextmanager
    def _client(self, timeout: float) -> Iterator[httpx.Client]:
        if not (self.key or self.custom_url):
            raise VoiceError(NO_KEY)
        allowlist = self._settings.voice_transcription_url_allowlist
        try:
            with (
                guarded_client(timeout=timeout, allowlist=allowlist)
                if self.custom_url
                else httpx.Client(timeout=timeout)
            ) as client:
                client.base_url = httpx.URL(self.custom_url or OPENAI)
                if self.key:
                    client.headers = {b"Authorization": f"Bearer {self.key}".encode("latin-1")}
                yield client
        except BlockedAddressError as error:
            log.warning("voice.base_url.ssrf_blocked", **_facts(error))
            raise VoiceError(f"{error}{voice_advice(error.addresses)}") from None
        except AddressRefusedError as error:
            raise VoiceError(str(error)) from None
        except httpx.TimeoutException:
            raise VoiceError("the endpoint timed out") from None
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
            raise VoiceError("the endpoint's URL or the API key is malformed") from None
        except httpx.HTTPError as error:
            raise VoiceError(f"the endpoint is unreachable: {self._tame(str(error))}") from None

    def _require_success(self, response: httpx.Response) -> None:
        if response.is_success:
            return
        match _json(response):
            case {"error": {"message": str(words)} | str(words)} | {"detail": str(words)}:
                detail = self._tame(words)
            case _:
                detail = response.reason_phrase
        raise VoiceError(f"the endpoint answered {response.status_code}: {detail}")

    def _tame(self, words: str) -> str:
        words = redact(words[:2000].encode(errors="replace").decode(), [self.key])
        return clipped(ADDRESSES_AND_PATHS.sub("[…]", words), 200)


@perform.register
def transcribe(work: Transcribe, config: Config, _invocation: Invocation) -> Iterator[Message]:
    (note,), result = work.files, TakenIn(place=work.place, id=work.id)
    try:
        if note.problem:
            raise VoiceError(note.problem)
        yield result.but(transcript=Endpoint(config.telegram).transcribe(note.path.read_bytes()))
    except VoiceError as error:
        log.warning("voice.transcribe.failed", error=str(error))
        yield result.but(failed=((note.name, redact(str(error), config.secrets())),))


@perform.register
def check(_work: CheckVoiceEndpoint, config: Config, _invocation: Invocation) -> list[Message]:
    settings = config.telegram
    if url := Endpoint(settings).custom_url:
        try:
            permitted_addresses(url, settings.voice_transcription_url_allowlist)
            log.info("voice.base_url.permitted", host=httpx.URL(url).host)
        except BlockedAddressError as error:
            log.warning("voice.base_url.not_permitted", **_facts(error))
        except AddressRefusedError as error:
            log.warning("voice.base_url.not_permitted", error=str(error))
    return []


def _insist(client: httpx.Client, request: httpx.Request) -> httpx.Response:
    for delay in RETRY_DELAYS:
        try:
            response = client.send(request)
            if not (response.is_server_error or response.status_code in PASSING_STATUSES):
                return response
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            log.info("voice.transcribe.retry", error=type(error).__name__)
        time.sleep(delay)
    return client.send(request)


def _json(response: httpx.Response) -> object:
    try:
        return response.json()
    except ValueError:
        return None


def _facts(error: BlockedAddressError) -> dict[str, object]:
    return {
        "host": error.host,
        "blocked_addresses": [str(address) for address in error.addresses],
        "suggested_allowlist": suggested_allowlist(error.addresses),
    }
