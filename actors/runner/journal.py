"""Everything but the engine's output that a session is made from, so that it can be made again."""

import secrets
from collections.abc import Iterator

from actors.system.store import Store
from messages.background import Will
from messages.base import AnyMessage, Frozen
from messages.runs import Prompt, SessionRef

MAX_UNSTORED = 50


class Opening(Frozen):
    """How one engine process begins."""

    seed: str  # its name, and the source of all that must look random
    known: SessionRef | None = None  # as the process before it left the session

    @classmethod
    def new(cls, known: SessionRef | None = None) -> "Opening":
        return cls(seed=secrets.token_hex(16), known=known)


class Step(Frozen):
    """The output was read up to `offset`, and then `input` came."""

    at: float
    offset: int
    input: AnyMessage | None = None


class Writing(Frozen):
    """The latest input for the engine, and where it belongs in the spool."""

    offset: int = 0
    text: str = ""

    @property
    def end(self) -> int:
        return self.offset + len(self.text.encode())


class Journal:
    def __init__(self, store: Store) -> None:
        self._openings = store.table("opening", Opening)
        self._writings = store.table("writing", Writing)
        self._steps = store.table("steps", Step)
        self.owed = store.table("owed", Prompt)  # by turn id, until the chat is told how it ended
        self.wills = store.table("wills", Will)
        self.opening = self._openings.setdefault("current", Opening.new())
        self.writing = self._writings.get("last", Writing())
        self.is_written = not self.writing.text
        self._count = len(self._steps)
        self._unstored: list[Step] = []

    def steps(self) -> Iterator[Step]:
        return iter(self._steps.values())

    def note(self, step: Step) -> None:
        """Until `flush`, a crash forgets it. Output is simply read again, at a later time."""
        self._unstored.append(step)
        if len(self._unstored) >= MAX_UNSTORED:
            self.flush()

    def flush(self) -> None:
        for step in self._unstored:
            self._steps[str(self._count)] = step
            self._count += 1
        self._unstored.clear()

    def write(self, text: str) -> None:
        last = Writing(offset=self.writing.end) if self.is_written else self.writing
        self.writing = self._writings["last"] = last.but(text=last.text + text)
        self.is_written = False

    def begin_again(self, known: SessionRef | None) -> None:
        self._steps.clear()
        self._unstored.clear()
        self._writings.clear()
        self.wills.clear()
        self.opening = self._openings["current"] = Opening.new(known)
        self.writing, self.is_written, self._count = Writing(), True, 0
