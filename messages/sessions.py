"""Finding an engine's sessions, reaching into one, and handing one to a terminal."""

from pathlib import Path

from config.paths import Paths
from messages.base import Frozen, Signal, ToChat, Work
from messages.incoming import Said, Tapped
from messages.runs import EngineCommand, Options, SessionRef, ToRunner


class ListSessions(Work):
    said: Said
    folder: Path


class PastSession(Frozen):
    ref: SessionRef
    title: str
    used_at: float
    latest: str = ""  # its last prompt, which tells a fork from its original


class SessionsListed(ToChat):
    said: Said
    folder: Path
    sessions: tuple[PastSession, ...]  # the latest first
    problems: tuple[str, ...] = ()


class Reword(ToRunner):
    """Put `new` for `old` in a prompt, if it still waits."""

    prompt_id: str
    old: str
    new: str
    said: Said  # the edited message


class Reworded(ToChat):
    asked: Reword
    is_in_time: bool


class ListCommands(ToRunner):
    """Start the engine if need be, and say what it offers."""

    session: SessionRef
    options: Options
    said: Said


class CommandsListed(ToChat):
    asked: ListCommands
    commands: tuple[EngineCommand, ...]


class HandOver(ToRunner, Signal):
    """Close the session, and say when its process has gone."""

    client: str


class HandedOver(Signal):
    client: str
    is_working: bool = False  # so it stays open

    @property
    def to(self) -> str:
        return self.client


class RunsWanted(Signal):
    """The context of the question that /status asks the supervisor."""

    asked: Said | Tapped
    said_id: str  # of the /status whose reply shows them
    cancels: str = ""


def latest_sessions(paths: Paths) -> Path:
    """The folder in which each chat leaves its latest session, for `untether resume`."""
    return paths.state / "latest"
