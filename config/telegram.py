"""The `[transports.telegram]` tables."""

import ipaddress
import re
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from config.table import Table

DENY_GLOBS = (
    *(".git/**", ".env", "**/.env", "**/.env.*", ".envrc", "**/.envrc", "**/*.pem", "**/*.key"),
    *("**/id_rsa", "**/id_ed25519", "**/.ssh/**", "**/.netrc", "**/.npmrc", "**/.pypirc"),
)


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _inside_project(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not parts or parts[0] in ("/", "~") or ".." in parts:
        raise ValueError("must be a relative path inside the project")
    return path


def _network(text: str) -> str:
    ipaddress.ip_network(text, strict=False)
    return text


def _token(text: str) -> str:
    if text and not re.fullmatch(r"\d+:[\w-]+", text, re.ASCII):
        raise ValueError("is not a bot token; copy it from @BotFather (it looks like 123456:ABC…)")
    return text


TelegramId = Annotated[int, BeforeValidator(_not_a_switch)]
ProjectPath = Annotated[str, AfterValidator(_inside_project)]
BotToken = Annotated[str, AfterValidator(_token)]


class Files(Table):
    enabled: bool = False
    auto_put: bool = True
    auto_put_mode: Literal["upload", "prompt"] = "upload"
    uploads_dir: ProjectPath = "incoming"
    allowed_user_ids: tuple[TelegramId, ...] = ()
    deny_globs: tuple[str, ...] = DENY_GLOBS
    outbox_enabled: bool = True
    outbox_dir: ProjectPath = ".untether-outbox"
    outbox_max_files: int = Field(10, ge=1, le=50)
    outbox_cleanup: bool = True
    outbox_notify_skipped: bool = True
    outbox_deliver_directories: Literal["off", "zip"] = "off"


class Topics(Table):
    enabled: bool = False
    scope: Literal["auto", "main", "projects", "all"] = "auto"


class Telegram(Table):
    bot_token: BotToken = Field("", repr=False)
    chat_id: TelegramId | None = None
    api_base_url: str = Field("https://api.telegram.org", pattern=r"^https?://\S+$")
    allowed_user_ids: tuple[TelegramId, ...] = ()
    allow_any_user: bool = False
    approval_originator_only: bool = False
    session_mode: Literal["stateless", "chat"] = "stateless"
    show_resume_line: bool = True
    message_overflow: Literal["split", "trim"] = "split"
    followup_mode: Literal["queue", "steer"] = "queue"
    forward_coalesce_s: float = Field(1.0, ge=0)
    media_group_debounce_s: float = Field(1.0, ge=0)
    voice_transcription: bool = False
    voice_max_bytes: int = Field(10 * 2**20, gt=0)
    voice_transcription_model: str = "gpt-4o-mini-transcribe"
    voice_transcription_base_url: str | None = None
    voice_transcription_url_allowlist: tuple[Annotated[str, AfterValidator(_network)], ...] = ()
    voice_transcription_api_key: str | None = Field(None, pattern=r"^[ -~¡-ÿ]*$", repr=False)
    voice_transcription_language: str | None = Field(None, pattern=r"^[A-Za-z]{2,3}$")
    voice_transcription_prompt: str | None = Field(None, max_length=1000)
    voice_show_transcription: bool = True
    topics: Topics = Topics()
    files: Files = Files()

    def allows(self, user_id: int) -> bool:
        return user_id in self.allowed_user_ids if self.allowed_user_ids else self.allow_any_user


class Transports(Table):
    telegram: Telegram = Telegram()
