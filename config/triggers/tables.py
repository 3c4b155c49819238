"""The `[triggers]` tables."""

import ipaddress
from collections.abc import Collection
from contextlib import suppress
from typing import ClassVar, Literal, Self

from pydantic import Field, InstanceOf, field_serializer, model_validator

from config import templates
from config.table import Table
from config.telegram import TelegramId
from config.triggers.packed import Packed
from config.triggers.values import FilePath, Headers, Name, Schedule, Template, Url, Zone

MIB = 2**20
ACTION_NEEDS = {
    "agent_run": "prompt_template",
    "file_write": "file_path",
    "http_forward": "forward_url",
    "notify_only": "message_template",
}


class Trigger(Table):
    kind: ClassVar[str]

    id: str = Field(pattern=r"^[^\x00-\x1f]{1,100}$")
    """Its name, unique per kind."""
    project: Name = None
    """Where it runs. Unset: the chat's project."""
    engine: Name = None
    """Unset: the project's, else the default engine."""
    chat_id: TelegramId | None = None
    """Where it posts. Unset: its project's chat, else the main chat."""
    thread_id: TelegramId | None = None
    """The topic that it posts to."""
    permission_mode: str | None = None
    """For its runs, above the chat's."""
    model: str | None = Field(None, pattern=r"^[^\s-]\S*$")
    """For its runs."""
    reasoning: str | None = None
    """The reasoning level of its runs."""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def runs_agent(self) -> bool:
        return True


class Fetch(Table):
    type: Literal["http_get", "http_post", "file_read"]
    """What to fetch."""
    url: Url | None = None
    """A public http(s) address."""
    headers: Headers = Field({}, repr=False)
    """Sent with the request."""
    body: str = ""
    """Sent with `http_post`."""
    file_path: FilePath | None = None
    """What `file_read` reads."""
    timeout_seconds: float = Field(15, ge=1, le=60)
    """For the whole request."""
    max_bytes: int = Field(10 * MIB, ge=1024, le=100 * MIB)
    """More is a failure."""
    parse_as: Literal["text", "json", "lines"] = "text"
    """Invalid JSON stays text, and `lines` drops the blank ones."""
    store_as: str = Field("fetch_result", pattern=r"^[\w-]+$")
    """The variable's name."""
    on_failure: Literal["abort", "run_with_error"] = "abort"
    """Report the failure, or run with the error as the data."""

    @model_validator(mode="after")
    def _has_its_source(self) -> Self:
        if not getattr(self, key := "file_path" if self.type == "file_read" else "url"):
            raise ValueError(f"{self.type} needs `{key}`")
        return self


class CronTrigger(Trigger):
    kind = "cron"

    schedule: Schedule
    """Minute, hour, day, month and weekday, as in a crontab."""
    timezone: Zone | None = None
    """Unset: `triggers.default_timezone`."""
    run_once: bool = False
    """Fire once, and never again under this id."""
    prompt: str = ""
    """What the agent is asked. Fetched data is appended."""
    prompt_template: Template = ""
    """Instead of `prompt`: with placeholders."""
    fetch: Fetch | None = None
    """Data to get before each run."""

    @model_validator(mode="after")
    def _has_a_prompt(self) -> Self:
        if not self.prompt and not self.prompt_template:
            raise ValueError("needs `prompt` or `prompt_template`")
        known = {self.fetch.store_as} if self.fetch else set()
        if unknown := templates.variables(self.prompt_template) - known:
            raise ValueError(f"prompt_template uses `{min(unknown)}`, which no fetch.store_as sets")
        return self


class Webhook(Trigger):
    kind = "webhook"

    path: str = Field(pattern=r"^/[A-Za-z0-9/_.-]*$")
    """What callers POST to."""
    auth: Literal["bearer", "hmac-sha256", "hmac-sha1", "none"] = "bearer"
    """How a caller proves that it knows the secret."""
    secret: str | None = Field(None, repr=False)
    """Needed unless `auth` is `none`."""
    event_filter: str | None = None
    """Accept only this `X-GitHub-Event` or `X-Event-Type`."""
    action: Literal["agent_run", "file_write", "http_forward", "notify_only"] = "agent_run"
    """What a delivery does."""
    prompt_template: Template = ""
    """The prompt of `agent_run`."""
    message_template: Template = ""
    """The message of `notify_only`."""
    file_path: FilePath = ""
    """Where `file_write` writes the body."""
    on_conflict: Literal["overwrite", "append_timestamp", "error"] = "overwrite"
    """What happens when a file exists already."""
    forward_url: Url | None = None
    """Where `http_forward` sends the body."""
    forward_method: Literal["POST", "PUT", "PATCH"] = "POST"
    """Its method."""
    forward_headers: Headers = Field({}, repr=False)
    """Sent with the forwarded body."""
    accept_multipart: bool = False
    """Accept forms with uploaded files."""
    file_destination: FilePath = ""
    """Where an upload goes. Unset: `untether-uploads/` in the temp folder."""
    max_file_size_bytes: int = Field(50 * MIB, ge=1024, le=100 * MIB)
    """Per upload, within `server.max_body_bytes`."""
    notify_on_success: bool = False
    """Report each write or forward."""
    notify_on_failure: bool = False
    """Report each failed write or forward."""

    @property
    def runs_agent(self) -> bool:
        return self.action == "agent_run"

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.path == "/health":
            raise ValueError("the path /health is the server's own; choose another")
        if self.auth != "none" and not self.secret:
            raise ValueError(f"auth `{self.auth}` needs `secret`")
        if not getattr(self, ACTION_NEEDS[self.action]):
            raise ValueError(f"action `{self.action}` needs `{ACTION_NEEDS[self.action]}`")
        return self


class Server(Table):
    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on."""
    port: int = Field(9876, ge=1, le=65535)
    """The port to listen on."""
    rate_limit: int = Field(60, ge=1)
    """Deliveries per minute, over all webhooks."""
    max_body_bytes: int = Field(MIB, ge=1024, le=10 * MIB)
    """More gets a 413."""

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"


Crons = tuple[CronTrigger, ...] | InstanceOf[Packed[CronTrigger]]


class Triggers(Table):
    enabled: bool = False
    """Run the crons and serve the webhooks."""
    default_timezone: Zone | None = None
    """For crons, /cron and /at. Unset: the machine's."""
    allow_unauthenticated_webhooks: bool = False
    """Allow `auth = "none"` on a host that is not loopback."""
    server: Server = Server()
    crons: Crons = ()
    """Runs on a schedule."""
    webhooks: tuple[Webhook, ...] = ()
    """What HTTP requests start."""

    @field_serializer("crons", "webhooks")
    def _by_id(self, triggers: Collection[Trigger]) -> dict[str, object]:
        """So that a reload names the trigger that changed, and not all those after it."""
        return {trigger.id: trigger.model_dump(exclude_defaults=True) for trigger in triggers}

    @property
    def active(self) -> dict[str, CronTrigger | Webhook]:
        """By key, such as `cron:nightly`."""
        listed = (*self.crons, *self.webhooks) if self.enabled else ()
        return {trigger.key: trigger for trigger in listed}
