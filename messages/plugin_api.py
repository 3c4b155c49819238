"""All that a plugin needs: its function takes a `Request` and yields `Reply` and `Run`."""

from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from messages.base import Frozen

__all__ = ["Reply", "Request", "Run"]


class Request(Frozen):
    arguments: str  # what follows the command, a button's value, or the `then` of a run
    chat_id: int
    thread_id: int | None = None
    sender: int = 0
    replied_text: str = ""  # of the message that the command replies to
    folder: Path  # where a prompt would run
    project: str | None = None
    branch: str | None = None
    settings: dict[str, Any] = {}  # the table [plugins.<command>]
    is_tap: bool = False
    answer: str | None = None  # of the run whose `then` this is
    outcome: str | None = None  # of that run: done, error, cancelled or interrupted


class Reply(Frozen):
    text: str = ""
    markdown: bool = False
    buttons: dict[str, str] = {}  # by label, the arguments that a tap calls the plugin with
    file: Path | None = None


class Run(Frozen):
    """A prompt, as if the sender had typed it. It may begin with directives."""

    prompt: str
    then: str | None = None  # the arguments to call the plugin with when the run has ended
    captured: bool = False  # its answer goes only to that call, and not to the chat

    @model_validator(mode="after")
    def _answer_goes_somewhere(self) -> Self:
        if self.captured and self.then is None:
            raise ValueError("a captured run needs `then`, or nobody would get its answer")
        return self
