"""The `[transports.telegram]` tables."""

import ipaddress
import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from config.addresses import check_voice_endpoint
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
    """Turns on /file, uploads and the outbox folder."""
    auto_put: bool = True
    """Save an attachment that comes without a command."""
    auto_put_mode: Literal["upload", "prompt"] = "upload"
    """With `prompt`, its caption also starts a run."""
    uploads_dir: ProjectPath = "incoming"
    """Where uploads go, inside the project."""
    allowed_user_ids: tuple[TelegramId, ...] = ()
    """Who may move files. Empty means private chats and group admins."""
    deny_globs: tuple[str, ...] = DENY_GLOBS
    """Paths that are never sent, shown or overwritten."""
    outbox_enabled: bool = True
    """Send the files that an agent puts in the outbox folder."""
    outbox_dir: ProjectPath = ".untether-outbox"
    """That folder, inside the project."""
    outbox_max_files: int = Field(10, ge=1, le=50)
    """The most files in one delivery."""
    outbox_cleanup: bool = True
    """Delete what was sent, and move the rest aside."""
    outbox_notify_skipped: bool = True
    """List what was not sent."""
    outbox_deliver_directories: Literal["off", "zip"] = "off"
    """With `zip`, a folder in the outbox is sent as an archive."""


class Topics(Table):
    enabled: bool = False
    """Give each topic its own project, branch and sessions, and turn on /topic."""
    scope: Literal["auto", "main", "projects", "all"] = "auto"
    """In which chats. `auto` is `projects` if one has a chat, else `main`."""


class Telegram(Table):
    bot_token: BotToken = Field("", repr=False)
    """From @BotFather. Required; a change needs a restart."""
    chat_id: TelegramId | None = None
    """The main chat. Required; a change needs a restart."""
    api_base_url: str = Field("https://api.telegram.org", pattern=r"^https?://\S+$")
    """For a self-hosted Bot API server. A change needs a restart."""
    allowed_user_ids: tuple[TelegramId, ...] = ()
    """Who may use the bot. Required, unless `allow_any_user` is set."""
    allow_any_user: bool = False
    """With an empty list, anyone in the bot's chats may run code."""
    approval_originator_only: bool = False
    """Only whoever started a run may answer its requests."""
    session_mode: Literal["stateless", "chat"] = "stateless"
    """With `chat`, a plain message continues the last session."""
    show_resume_line: bool = True
    """Off hides the resume line where sessions continue by themselves."""
    message_overflow: Literal["split", "trim"] = "split"
    """What happens to an answer that is too long for one message."""
    followup_mode: Literal["queue", "steer"] = "queue"
    """Whether a message sent during a run waits for it or joins it."""
    forward_coalesce_s: float = Field(1.0, ge=0)
    """Messages this many seconds apart become one prompt. 0 is off."""
    media_group_debounce_s: float = Field(1.0, ge=0)
    """Seconds to wait for the rest of an album."""
    voice_transcription: bool = False
    """Transcribe voice notes and run them."""
    voice_max_bytes: int = Field(10 * 2**20, gt=0)
    """A larger voice note is refused."""
    voice_transcription_model: str = "gpt-4o-mini-transcribe"
    """The endpoint's model."""
    voice_transcription_base_url: str | None = None
    """An OpenAI-compatible endpoint, instead of OpenAI's."""
    voice_transcription_url_allowlist: tuple[Annotated[str, AfterValidator(_network)], ...] = ()
    """Private addresses or ranges that the endpoint may have."""
    voice_transcription_api_key: str | None = Field(None, pattern=r"^[ -~¡-ÿ]*$", repr=False)
    """Instead of `OPENAI_API_KEY`."""
    voice_transcription_language: str | None = Field(None, pattern=r"^[A-Za-z]{2,3}$")
    """A language code, such as `en`."""
    voice_transcription_prompt: str | None = Field(None, max_length=1000)
    """Words to expect. Unset means the names of agents and tools."""
    voice_show_transcription: bool = True
    """Show the transcript before running it."""
    topics: Topics = Topics()
    files: Files = Files()

    @model_validator(mode="after")
    def _voice_endpoint_is_permitted(self) -> Self:
        if self.voice_transcription and (url := self.voice_transcription_base_url):
            check_voice_endpoint(url, self.voice_transcription_url_allowlist)
        return self

    def allows(self, user_id: int) -> bool:
        return user_id in self.allowed_user_ids if self.allowed_user_ids else self.allow_any_user


class Transports(Table):
    telegram: Telegram = Telegram()
