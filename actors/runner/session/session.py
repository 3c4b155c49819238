"""One engine process, from its first prompt to its exit.

Nothing here does I/O or reads a clock, so the same inputs always rebuild the same session. News
is told to every part in turn, and what a part tells in response waits until all have heard it.
"""

from collections import deque
from typing import TypeVar

from actors.runner.engines.dialect import MALFORMED, Dialect, Launch
from actors.runner.engines.events import Warned
from actors.runner.engines.table import dialect_for
from actors.runner.session import policies
from actors.runner.session.approvals import Approvals
from actors.runner.session.facts import Facts
from actors.runner.session.inputs import Exited
from actors.runner.session.lifetime import Lifetime
from actors.runner.session.part import Happening, Part
from actors.runner.session.queue import Queue
from actors.runner.session.rows import Rows
from actors.runner.session.tasks import Tasks
from actors.runner.session.turns import Turns
from actors.system.clock import earliest
from actors.system.discovery import modules_of
from messages.base import Message
from messages.runs import Options, SessionRef

P = TypeVar("P", bound=Part)

POLICIES: list[type[Part]] = [
    module.PART for module in modules_of(policies) if hasattr(module, "PART")
]


class Session:
    dialect: Dialect  # from `start` on

    def __init__(self, runner: str, seed: str, known: SessionRef | None = None) -> None:
        self.runner, self.seed, self.ref = runner, seed, known
        self.now = 0.0
        self.output_size = 0
        self.lines_read = 0
        self.launch: Launch | None = None
        self._news: deque[object] = deque()
        self._is_telling = False
        self._effects: list[Message | Happening] = []
        self.facts = Facts(self)
        self.approvals = Approvals(self)
        self.rows = Rows(self)
        self.tasks = Tasks(self)
        self.turns = Turns(self)
        self.lifetime = Lifetime(self)
        self.queue = Queue(self)
        # The last two come last because they act on what the others have made of the news.
        self.parts: list[Part] = [self.facts, self.approvals, self.rows, self.tasks, self.turns]
        self.parts += [*(policy(self) for policy in POLICIES), self.lifetime, self.queue]

    @property
    def mark(self) -> str:
        """Names its spool, and marks its processes."""
        return f"{self.runner.partition(':')[2]}-{self.seed[:8]}"

    @property
    def is_held_open(self) -> bool:
        return any(part.holds_open() for part in self.parts)

    def part(self, kind: type[P]) -> P:
        return next(part for part in self.parts if isinstance(part, kind))

    @property
    def options(self) -> Options:
        return self.dialect.options

    def start(self, options: Options, ref: SessionRef) -> None:
        """Raises UnsupportedError."""
        self.ref = (self.ref or ref).but(folder=options.folder)
        self.dialect = dialect_for(options)(options, self.ref, self.seed)
        self.launch = self.dialect.start()

    def read(self, line: bytes) -> None:
        self.lines_read += 1
        try:  # noqa: SIM105
            self.dialect.read(line.decode(errors="replace"))
        except MALFORMED:
            pass  # engines print banners, and newer versions print what we do not know
        self.tell()

    def warn(self, words: str) -> None:
        self.tell(Warned(text=words))

    def tell(self, *news: object) -> None:
        if self.launch and news and isinstance(ended := news[0], Exited):
            self.dialect.exited(ended.code, ended.stderr)
            self._collect_events()
        self._news += news
        self._effects += (each for each in news if isinstance(each, Happening))
        if self._is_telling:
            return
        self._is_telling = True
        while self._collect_events():
            latest = self._news.popleft()
            for part in self.parts:
                part.on(latest)
        self._is_telling = False

    def post(self, message: Message) -> None:
        self._effects.append(message)

    def due(self) -> float | None:
        return earliest(part.due() for part in self.parts)

    def take_effects(self) -> list[Message | Happening]:
        effects, self._effects = self._effects, []
        return effects

    def take_input(self) -> str:
        if not self.launch:
            return ""
        text = "".join(self.dialect.input)
        self.dialect.input.clear()
        return text

    def leftovers(self) -> list[Message]:
        """After the exit, what the next process must be told."""
        return self.queue.leftovers()

    def _collect_events(self) -> bool:
        if self.launch:
            self._news += self.dialect.events
            self.dialect.events.clear()
        return bool(self._news)
