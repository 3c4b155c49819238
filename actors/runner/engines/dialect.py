"""The contract of an engine's protocol: a translator that does no I/O.

Lines go in through `read` and commands through the other methods. Both may add to `events` and to
`input`, which the session collects after every call. A dialect is rebuilt by replay, so it must
use no clock and no randomness but `seed`. It takes commands at once, even before the engine has
answered its handshake.
"""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from actors.runner.engines.events import Decision, Event, TurnEnded
from messages.runs import EngineCommand, Image, Options, SessionRef, Usage

Json = dict[str, Any]

SPOOL = "{untether-spool}"  # in a command or a variable, stands for the folder that holds `files`
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
# JavaScript cuts strings in the middle of an emoji, and half of one cannot be stored.
LONE_SURROGATE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
COMPACT = EngineCommand(name="compact", description="summarise the conversation to free context")
SIGNED_OUT = re.compile(r"(?i)\b40[13]\b|api[ _]key|authenticat|(sign|log)(ged)? ?in\b")


def _finite(figure: str) -> float | None:
    """NaN and infinity can be neither shown nor stored, so they count as not given."""
    return number if math.isfinite(number := float(figure)) else None


DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


@dataclass(frozen=True)
class Launch:
    command: tuple[str, ...]  # never with a prompt or a secret: anyone can read it
    environment: Mapping[str, str | None] = field(default_factory=dict)  # None withholds
    defaults: Mapping[str, str] = field(default_factory=dict)  # unless the user has set them
    amendments: Mapping[str, Callable[[str], str]] = field(default_factory=dict)  # of the user's
    variables: tuple[str, ...] = ()  # to pass on beyond the allowlist; `X_*` is a prefix
    files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Abilities:
    approvals: bool = False
    denial_reasons: bool = False
    questions: bool = False
    plans: bool = False
    steering: bool = False
    streaming: bool = False
    images: bool = False
    cost: bool = False
    context: bool = False
    stays_open: bool = True
    tells_signals: bool = True  # by its exit code


class UnsupportedError(Exception):
    """The engine cannot do what the options ask. The text tells the user what to change."""


class Dialect(ABC):
    abilities: Abilities

    def __init__(self, options: Options, session: SessionRef, seed: str) -> None:
        self.options, self.session, self.seed = options, session, seed
        self.events: list[Event] = []
        self.input: list[str] = []
        self.usage = Usage()  # what the engine has reported, and no `TurnEnded` has yet

    @abstractmethod
    def start(self) -> Launch:
        """How to start the engine. May write a handshake, or raise UnsupportedError."""

    @abstractmethod
    def prompt(self, prompt_id: str, text: str, images: tuple[Image, ...]) -> None:
        """Begin a turn or, with `abilities.steering`, add to the one that runs."""

    def adopt(self, session: SessionRef) -> bool:
        """Resume `session` in a spare, which was started for a new one and has had no prompt.

        False if that takes a restart.
        """
        return False

    def reconfigure(self, options: Options) -> bool:
        """Between turns, apply another model, reasoning or mode. False if that takes a restart."""
        return False

    def answer(self, request_id: str, decision: Decision) -> None:  # noqa: B027
        """Called exactly once for each request that is not withdrawn."""

    def interrupt(self) -> bool:
        """Ask the engine to end its turn. False if only a signal can."""
        return False

    def stop_task(self, task_id: str) -> bool:
        """Stop one background task. False if the engine cannot."""
        return False

    def close(self) -> bool:
        """Ask the engine to exit; its input then ends. False if it should get SIGTERM instead."""
        return True

    def exited(self, code: int | None, stderr: str) -> None:  # noqa: B027
        """A last chance to make events of how the engine ended."""

    def read(self, line: str) -> None:
        """Raises one of `MALFORMED` for a line that makes no sense, which is then skipped."""
        if "\\ud" in line or "\\uD" in line:
            line = LONE_SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], line)
        if isinstance(message := DECODER.decode(line), dict):
            self.decode(message)

    def decode(self, message: Json) -> None:  # noqa: B027
        """One line of a protocol of JSON lines."""

    def retire(self) -> None:
        """Let the process end with this turn, so that the next one reads its settings afresh."""
        self.abilities = replace(self.abilities, stays_open=False)

    def count(self, request: Usage) -> None:
        """One request to the model. A cost of 0 is how engines say that they know no price."""
        self.usage += request.but(cost=request.cost or None, model_calls=1)

    def end_turn(self, ended: TurnEnded) -> None:
        self.usage = Usage()
        if ended.error and SIGNED_OUT.search(ended.error):
            self.retire()  # engines read their credentials once
        self.emit(ended)

    def emit(self, *events: Event) -> None:
        self.events += events

    def write(self, message: Json) -> None:
        self.input.append(json.dumps(message, separators=(",", ":")) + "\n")
