"""Worktrees, topics and the settings of a chat."""

from pathlib import Path

from messages.base import Place, ToChat, Work
from messages.incoming import Said, Tapped
from messages.screen import Errand


class MakeWorktree(Work):
    place: Place
    project: str
    branch: str
    folder: Path


class WorktreeMade(ToChat):
    folder: Path
    error: str | None = None


class OpenTopic(Errand):
    """Find the topic `known` still there, or else create one."""

    said: Said
    project: str
    branch: str
    title: str
    known: int | None = None


class TopicOpened(ToChat):
    asked: OpenTopic
    thread_id: int | None = None
    error: str | None = None


class RenameTopic(Errand):
    place: Place
    title: str


class CheckForums(Errand):
    """Tell `place` about each chat in which the bot cannot manage topics."""

    key: str
    place: Place
    chat_ids: tuple[int, ...]


class AskVersions(Work):
    tap: Tapped


class VersionsFound(ToChat):
    tap: Tapped
    versions: dict[str, str]


class Reloaded(ToChat):
    """For the main chat, after a new config has been published."""

    keys: tuple[str, ...]
