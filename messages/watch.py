"""Between the runners and the watchdog. All of it is said again, so all of it may be lost."""

from typing import Literal

from config.runs import Watchdog
from messages.base import WATCHDOG, Frozen, Signal
from messages.content import Content
from messages.incoming import Said
from messages.runs import ToRunner

PULSE = 30.0  # seconds between two reports of one silence
MUTE_START = 60.0  # for an engine's first sign of life
STALL = 300.0  # of silence, when nothing explains it
ASK_AGAIN = 3.0  # seconds between two requests for room


class OpenTool(Frozen):
    kind: str
    name: str
    age: float


class Warnings(Frozen):
    """What has been done about one silence. Its moments are in seconds of that silence."""

    count: int = 0
    latest: float | None = None
    liveness_logged: bool = False
    recovery_began: float | None = None


class Silent(Signal):
    """A turn has had no event for a while. A run that talks never wakes the watchdog."""

    recipient = WATCHDOG
    mark: str
    engine: str  # its title
    settings: Watchdog
    since: float
    seconds: float
    seconds_without_output: float  # an engine also writes lines that are no event
    working_since: float = 0  # processes from before then are the engine itself
    has_started: bool = True
    has_answered: bool = False  # in any turn of this process
    stderr: str = ""
    waits_for: str = ""  # what the engine has said it is waiting for
    tool: OpenTool | None = None
    last_action: str = ""
    follows_tool_result: bool = False
    has_tasks: bool = False
    expects_wake: bool = False
    warnings: Warnings = Warnings()


class Judged(ToRunner, Signal):
    since: float  # of the silence that it is about
    warnings: Warnings
    notice: Content = ()
    cancel: str = ""  # why the run must end


class Room(Signal):
    """What the machine has left for another engine."""

    available_mb: int
    engines: int

    def lack(self, limits: Watchdog) -> Literal["concurrency", "ram"] | None:
        if 0 < limits.max_concurrent_engine_runs <= self.engines:
            return "concurrency"
        return "ram" if self.available_mb < self.needed_mb(limits) else None

    def needed_mb(self, limits: Watchdog) -> int:
        reserved = limits.prespawn_ram_per_run_reserve_mb * self.engines
        return limits.prespawn_ram_block_mb and limits.prespawn_ram_block_mb + reserved


class AskRoom(Signal):
    """Repeated for as long as its sender wants to start an engine."""

    recipient = WATCHDOG
    mark: str
    since: float


class RoomDecided(ToRunner, Signal):
    mark: str
    reason: str = ""  # why it must wait; with none, it may start


class RoomUnwanted(Signal):
    recipient = WATCHDOG
    mark: str


class AskHealth(Signal):
    """It goes to the budget first, which adds today's cost."""

    recipient = WATCHDOG
    said: Said
    cost: str = ""
