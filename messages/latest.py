"""Which session /continue means."""

from messages.base import ToChat, Work
from messages.incoming import Said
from messages.runs import Prompt


class FindLatest(Work):
    said: Said
    prompt: Prompt


class LatestFound(ToChat):
    asked: FindLatest
    session_id: str | None = None  # None if there is none, or none could be found
    problem: str | None = None
