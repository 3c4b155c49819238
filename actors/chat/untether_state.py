"""Takes over a chat's preferences, topics and sessions from Untether's files, once.

The files are only read, so going back to Untether stays possible.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from actors.chat import contexts, conversations
from actors.chat.chat import Chat
from actors.chat.feature import RefusalError
from actors.chat.prefs import Binding, EnginePrefs
from actors.chat.state import Flag
from config.engines import Engine
from messages.base import Place
from messages.runs import SessionRef
from messages.screen import Alarm

DONE = "imported"

Key = Annotated[str, Field(pattern=r"^-?[0-9]+(:([0-9]+|chat))?$")]


class Loose(BaseModel):
    """Any field may be null or absent. Most starts import nothing, so these are built late."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


class Session(Loose):
    resume: str = ""


class TopicContext(Loose):
    project: str | None = None
    branch: str | None = None


class Level(Loose):
    """What a file holds for one chat, topic or sender."""

    default_engine: str | None = None
    trigger_mode: Literal["all", "mentions"] | None = None
    followup_mode: Literal["queue", "steer"] | None = None
    context_project: str | None = None
    context_branch: str | None = None
    context: TopicContext | None = None
    engine_overrides: dict[str, EnginePrefs | None] = {}
    sessions: dict[str, Session | None] = {}

    @property
    def binding(self) -> Binding | None:
        project = self.context.project if self.context else self.context_project
        branch = self.context.branch if self.context else self.context_branch
        return Binding(project=project.lower(), branch=branch) if project else None

    def resumable(self, unusable: Container[str]) -> dict[str, str]:
        """Its sessions' ids, by engine."""
        ids = ((engine, each.resume) for engine, each in self.sessions.items() if each)
        return {engine: id_ for engine, id_ in ids if id_ and f"{engine}:{id_}" not in unusable}


class State(Loose):
    """Any of the files."""

    cwd: Path | None = None
    permission_mode_migrated: bool = False
    chats: dict[Key, Level | None] = {}
    threads: dict[Key, Level | None] = {}

    def of(self, chat_id: int) -> Iterator[tuple[int | None, Level]]:
        """The chat's levels, each with the id of its topic or sender if it has one."""
        for key, level in (self.chats | self.threads).items():
            number, _, owner = key.partition(":")
            if level and int(number) == chat_id:
                yield int(owner) if owner.isdigit() else None, level


def import_once(chat: Chat, place: Place) -> None:
    if place.client or DONE in chat.flags:
        return
    chat.flags[DONE] = Flag()
    if prefs := _read(chat, "telegram_chat_prefs_state.json"):
        for _, level in prefs.of(place.chat_id):
            whole = place.but(thread_id=None)
            _take_prefs(chat, whole, level, auto_plans=not prefs.permission_mode_migrated)
    quarantine = _read(chat, "session_quarantine.json")
    unusable = (quarantine and quarantine.model_extra) or {}
    if sessions := _read(chat, "telegram_chat_sessions_state.json"):
        for owner, level in sessions.of(place.chat_id):
            thread_id, sender = (None, owner or 0) if place.is_group else (owner, 0)
            own = place.but(thread_id=thread_id)
            _take_sessions(chat, own, sender, level.resumable(unusable), sessions.cwd)
    if topics := _read(chat, "telegram_topics_state.json"):
        for thread_id, level in topics.of(place.chat_id):
            topic = place.but(thread_id=thread_id)
            _take_prefs(chat, topic, level, auto_plans=False)
            _take_sessions(chat, topic, 0, level.resumable(unusable), None)


def _take_prefs(chat: Chat, place: Place, level: Level, *, auto_plans: bool) -> None:
    engines = {
        name: own.but(permission_mode=_mode(chat.config.engine(name), own, auto_plans=auto_plans))
        for name, own in level.engine_overrides.items()
        if own
    }
    chat.prefs.change(
        place,
        binding=level.binding,
        default_engine=level.default_engine,
        listen=level.trigger_mode,
        followup_mode=level.followup_mode,
        engines=engines,
    )


def _mode(engine: Engine, own: EnginePrefs, *, auto_plans: bool) -> str | None:
    """`auto_plans`: in older files, `auto` stood for what is now `plan-auto`."""
    mode = engine.old_modes.get(own.permission_mode or "", own.permission_mode)
    mode = "plan-auto" if mode == "auto" and auto_plans else mode
    return mode if mode in engine.modes else None


def _take_sessions(
    chat: Chat, place: Place, sender: int, ids: dict[str, str], cwd: Path | None
) -> None:
    """Untether stores no folder with a session, so it is where a plain message would run."""
    with suppress(RefusalError):  # its project is gone
        context = contexts.ambient_context(chat, place)
        folder = context.folder if context.project else cwd or context.folder
        for engine, session_id in ids.items():
            ref = SessionRef(engine=engine, folder=folder, id=session_id)
            conversations.remember(chat, place, sender, ref)


def _read(chat: Chat, name: str) -> State | None:
    path = chat.invocation.paths.config.with_name(name)
    try:
        return State.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.errors()[0]["msg"]
        chat.post(Alarm(text=f"Untether's {path} was not imported ({cause}). It is left as it is."))
        return None
