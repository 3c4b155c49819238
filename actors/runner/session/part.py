"""A session is a few parts, each with one concern. All hear everything that happens in it."""

from typing import TYPE_CHECKING, Literal

from actors.runner.engines.events import Decision, Request
from messages.base import Signal
from messages.runs import Options, Prompt

if TYPE_CHECKING:
    from actors.runner.session.session import Session


Level = Literal["info", "warning", "error"]


class Happening:
    """What one part tells the others, and the views."""


class Logged(Signal):
    """Posted for the log. A part that wrote there itself would do it again in a replay."""

    event: str
    level: Level = "info"
    fields: dict[str, object] = {}


class Part:
    def __init__(self, session: "Session") -> None:
        self.session = session

    def on(self, news: object) -> None:
        """Mail, an engine's event, a happening, or a `Tick` once some part is due."""

    def due(self) -> float | None:
        return None

    @property
    def is_due(self) -> bool:
        return (due := self.due()) is not None and due <= self.session.now

    def log(self, event: str, level: Level = "info", **fields: object) -> None:
        self.session.post(Logged(event=event, level=level, fields=fields))

    def holds_open(self) -> bool:
        """Whether the session must not be closed for being idle."""
        return False

    def holds_back(self, prompt: Prompt) -> bool:
        """Whether the next prompt must wait. It is asked again after all news."""
        return False

    def forbids_warming(self, options: Options) -> bool:
        """Whether no engine may be started ahead of its prompt."""
        return False

    def decides(self, request: Request, prompt: Prompt) -> Decision | None:
        """An answer that makes it needless to ask the user."""
        return None
