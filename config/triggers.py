"""The `[triggers]` tables. A bad trigger is left out and named, and the others go on."""

import ipaddress
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated, ClassVar, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, InstanceOf, field_serializer, model_validator

from config import cron, templates
from config.engines import BUILT_IN, EngineSettings, describe
from config.file import ConfigError
from config.packed import Packed
from config.table import Table, checked
from config.telegram import TelegramId

MIB = 2**20
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")
ACTION_NEEDS = {
    "agent_run": "prompt_template",
    "file_write": "file_path",
    "http_forward": "forward_url",
    "notify_only": "message_template",
}


def _schedule(expression: str) -> str:
    cron.parse(expression)
    return expression


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown time zone `{name}`; use a name such as Europe/Paris") from None
    return name


def _url(template: str) -> str:
    fixed = templates.fixed_prefix(templates.well_formed(template))
    if not re.match(r"https?://[^/?#\s]+[/?]", fixed + "/" * (fixed == template)):
        raise ValueError("must start with http:// or https:// and a host that has no placeholder")
    return template


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or CONTROL_CHARACTERS.search(value):
            raise ValueError(f"the header {name!r} has a character that HTTP does not allow")
        templates.well_formed(value)
    return headers


def _file(template: str) -> str:
    if ".." in PurePosixPath(template).parts or CONTROL_CHARACTERS.search(template):
        raise ValueError("a path may hold neither `..` nor control characters")
    return templates.well_formed(template)


Alias = Annotated[str, AfterValidator(lambda alias: alias.lower() or None)]
Zone = Annotated[str, AfterValidator(_zone)]
Template = Annotated[str, AfterValidator(templates.well_formed)]
Url = Annotated[str, AfterValidator(_url)]
Headers = Annotated[dict[str, str], AfterValidator(_headers)]
FilePath = Annotated[str, AfterValidator(_file)]


class Trigger(Table):
    kind: ClassVar[str]

    id: str = Field(pattern=r"^[^\x00-\x1f]{1,100}$", description="Its name, unique per kind.")
    project: Alias | None = Field(None, description="Where it runs. Unset: the chat's project.")
    engine: str | None = Field(None, description="Unset: the project's, else the default engine.")
    chat_id: TelegramId | None = Field(
        None, description="Where it posts. Unset: its project's chat, else the main chat."
    )
    thread_id: TelegramId | None = Field(None, description="The topic that it posts to.")
    permission_mode: str | None = Field(None, description="For its runs, above the chat's.")
    model: str | None = Field(None, pattern=r"^[^\s-]\S*$", description="For its runs.")
    reasoning: str | None = Field(None, description="The reasoning level of its runs.")

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.id}"

    @property
    def runs_agent(self) -> bool:
        return True


class Fetch(Table):
    type: Literal["http_get", "http_post", "file_read"] = Field(description="What to fetch.")
    url: Url | None = Field(None, description="A public http(s) address.")
    headers: Headers = Field({}, repr=False, description="Sent with the request.")
    body: str = Field("", description="Sent with `http_post`.")
    file_path: FilePath | None = Field(None, description="What `file_read` reads.")
    timeout_seconds: float = Field(15, ge=1, le=60, description="For the whole request.")
    max_bytes: int = Field(10 * MIB, ge=1024, le=100 * MIB, description="More is a failure.")
    parse_as: Literal["text", "json", "lines"] = Field(
        "text", description="Invalid JSON stays text, and `lines` drops the blank ones."
    )
    store_as: str = Field("fetch_result", pattern=r"^[\w-]+$", description="The variable's name.")
    on_failure: Literal["abort", "run_with_error"] = Field(
        "abort", description="Report the failure, or run with the error as the data."
    )

    @model_validator(mode="after")
    def _has_its_source(self) -> Self:
        if not getattr(self, key := "file_path" if self.type == "file_read" else "url"):
            raise ValueError(f"{self.type} needs `{key}`")
        return self


class CronTrigger(Trigger):
    kind = "cron"

    schedule: Annotated[str, AfterValidator(_schedule)] = Field(
        description="Minute, hour, day, month and weekday, as in a crontab."
    )
    timezone: Zone | None = Field(None, description="Unset: `triggers.default_timezone`.")
    run_once: bool = Field(False, description="Fire once, and never again under this id.")
    prompt: str = Field("", description="What the agent is asked. Fetched data is appended.")
    prompt_template: Template = Field("", description="Instead of `prompt`: with placeholders.")
    fetch: Fetch | None = Field(None, description="Data to get before each run.")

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

    path: str = Field(pattern=r"^/[A-Za-z0-9/_.-]*$", description="What callers POST to.")
    auth: Literal["bearer", "hmac-sha256", "hmac-sha1", "none"] = Field(
        "bearer", description="How a caller proves that it knows the secret."
    )
    secret: str | None = Field(None, repr=False, description="Needed unless `auth` is `none`.")
    event_filter: str | None = Field(
        None, description="Accept only this `X-GitHub-Event` or `X-Event-Type`."
    )
    action: Literal["agent_run", "file_write", "http_forward", "notify_only"] = Field(
        "agent_run", description="What a delivery does."
    )
    prompt_template: Template = Field("", description="The prompt of `agent_run`.")
    message_template: Template = Field("", description="The message of `notify_only`.")
    file_path: FilePath = Field("", description="Where `file_write` writes the body.")
    on_conflict: Literal["overwrite", "append_timestamp", "error"] = Field(
        "overwrite", description="What happens when a file exists already."
    )
    forward_url: Url | None = Field(None, description="Where `http_forward` sends the body.")
    forward_method: Literal["POST", "PUT", "PATCH"] = Field("POST", description="Its method.")
    forward_headers: Headers = Field({}, repr=False, description="Sent with the forwarded body.")
    accept_multipart: bool = Field(False, description="Accept forms with uploaded files.")
    file_destination: FilePath = Field(
        "", description="Where an upload goes. Unset: `untether-uploads/` in the temp folder."
    )
    max_file_size_bytes: int = Field(
        50 * MIB, ge=1024, le=100 * MIB, description="Per upload, within `server.max_body_bytes`."
    )
    notify_on_success: bool = Field(False, description="Report each write or forward.")
    notify_on_failure: bool = Field(False, description="Report each failed write or forward.")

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
    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(9876, ge=1, le=65535, description="The port to listen on.")
    rate_limit: int = Field(60, ge=1, description="Deliveries per minute, over all webhooks.")
    max_body_bytes: int = Field(MIB, ge=1024, le=10 * MIB, description="More gets a 413.")

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"


Crons = tuple[CronTrigger, ...] | InstanceOf[Packed[CronTrigger]]


class Triggers(Table):
    enabled: bool = Field(False, description="Run the crons and serve the webhooks.")
    default_timezone: Zone | None = Field(
        None, description="For crons, /cron and /at. Unset: the machine's."
    )
    allow_unauthenticated_webhooks: bool = Field(
        False, description='Allow `auth = "none"` on a host that is not loopback.'
    )
    server: Server = Server()
    crons: Crons = Field((), description="Runs on a schedule.")
    webhooks: tuple[Webhook, ...] = Field((), description="What HTTP requests start.")

    @field_serializer("crons", "webhooks")
    def _by_id(self, triggers: Collection[Trigger]) -> dict[str, object]:
        """So that a reload names the trigger that changed, and not all those after it."""
        return {trigger.id: trigger.model_dump() for trigger in triggers}

    @property
    def active(self) -> dict[str, CronTrigger | Webhook]:
        """By key, such as `cron:nightly`."""
        listed = (*self.crons, *self.webhooks) if self.enabled else ()
        return {trigger.key: trigger for trigger in listed}


T = TypeVar("T", bound=Trigger)


def load_triggers(
    given: dict[str, object], engines: Collection[str], projects: Collection[str]
) -> tuple[Triggers, dict[str, str]]:
    """The usable triggers, and what is wrong with each of the others."""
    problems: dict[str, str] = {}

    def usable(name: str, model: type[T], settings: Triggers) -> Iterator[T]:
        taken: set[str] = set()
        for where, table in _entries(name, given.get(name, [])):
            try:
                trigger = checked(model, table, where)
                clash = _unknown(trigger, engines, projects) or _clash(trigger, taken, settings)
                if clash:
                    raise ConfigError(f"{where}: {clash}")
            except ConfigError as error:
                problems[where] = str(error)
            else:
                yield trigger

    try:
        settings = checked(Triggers, given | {"crons": (), "webhooks": ()}, "triggers")
        crons = tuple(usable("crons", CronTrigger, settings))
        webhooks = tuple(usable("webhooks", Webhook, settings))
    except ConfigError as error:
        return Triggers(), {"triggers": f"{error}; all triggers are off until this is corrected"}
    return settings.model_copy(update={"crons": Packed(crons), "webhooks": webhooks}), problems


def _entries(name: str, tables: object) -> Iterator[tuple[str, object]]:
    if not isinstance(tables, list):
        raise ConfigError(f"triggers.{name}: write each one as [[triggers.{name}]]")
    for number, table in enumerate(tables, 1):
        named = table.get("id") if isinstance(table, dict) else None
        yield f"triggers.{name}.{named or number}", table


def _unknown(trigger: Trigger, engines: Collection[str], projects: Collection[str]) -> str | None:
    if trigger.project not in (None, *projects):
        return f"unknown project `{trigger.project}`"
    names = sorted(name for name in engines if name not in BUILT_IN or BUILT_IN[name].is_agent)
    if trigger.engine not in (None, *names):
        return f"unknown engine `{trigger.engine}`; use one of {', '.join(names)}"
    if trigger.permission_mode is None and trigger.reasoning is None:
        return None
    # Without an engine of its own, it may come to run on any.
    agents = [describe(name, EngineSettings()) for name in names if trigger.engine in (None, name)]
    choices = {
        "permission_mode": [mode for agent in agents for mode in (*agent.modes, *agent.old_modes)],
        "reasoning": [level for agent in agents for level in agent.reasoning_levels],
    }
    for key, valid in choices.items():
        if getattr(trigger, key) not in (None, *valid):
            return f"{key} must be one of: {', '.join(dict.fromkeys(valid)) or '(none)'}"
    return None


def _clash(trigger: Trigger, taken: set[str], settings: Triggers) -> str | None:
    names = {f"id `{trigger.id}`"}
    if isinstance(trigger, Webhook):
        names.add(f"path `{trigger.path}`")
        is_open = trigger.auth == "none" and not settings.server.is_loopback
        if is_open and not settings.allow_unauthenticated_webhooks:
            return (
                f"anyone who reaches {settings.server.host} could call it; give it a secret, "
                "or set triggers.allow_unauthenticated_webhooks"
            )
    if repeated := names & taken:
        return f"the {min(repeated)} is used twice; only the first counts"
    taken |= names
    return None
