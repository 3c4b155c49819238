"""When the engine's process ends, and how: each stage that it outstays leads to a firmer one."""

from enum import IntEnum

from actors.runner.engines.events import TurnEnded
from actors.runner.session.closing import STOPPED, Closing
from actors.runner.session.inputs import Exited, Tick
from actors.runner.session.part import Part
from actors.runner.session.turn import Ended
from messages.runs import Cancel, Release, Warm
from messages.system import WindDown

POLITE_SECONDS = 15.0  # for an engine at rest to exit by itself
HASTY_SECONDS = 1.0  # for each stage, when someone waits for it to stop
WARM_SECONDS = 60.0  # for the prompt that an engine was started for
MAX_SPOOL = 128 << 20  # bytes of output past which a session closes when next idle


class Stage(IntEnum):
    UNSTARTED = 0
    OPEN = 1
    INTERRUPTING = 2
    CLOSING = 3
    TERMINATING = 4
    KILLING = 5
    EXITED = 6


class Lifetime(Part):
    stage = Stage.UNSTARTED
    started_at = 0.0
    is_abandoned = False  # nothing more that the engine says is wanted
    _deadline: float | None = None
    _idle_since: float | None = None
    _warm_until = 0.0

    @property
    def is_open(self) -> bool:
        return self.stage is Stage.OPEN

    @property
    def reaps_orphans(self) -> bool:
        return self.is_abandoned or self.session.options.watchdog.reap_orphans

    def begin(self) -> None:
        self.stage, self.started_at = Stage.OPEN, self.session.now
        self._idle_since = None if self.session.is_held_open else self.session.now
        self._warm_until = self.session.now + WARM_SECONDS

    def close(self, reason: str) -> None:
        if self.is_open:
            self.session.tell(Closing(reason))
            self._enter(Stage.CLOSING)

    def abandon(self, reason: str, *, in_turn: bool = False) -> None:
        """Stop now, with everything that the engine has started."""
        self.is_abandoned = self.stage is not Stage.UNSTARTED
        if self.is_open:
            self.session.tell(Closing(reason))
            self._enter(Stage.INTERRUPTING if in_turn else Stage.CLOSING)
        elif self._deadline:
            self._deadline = min(self._deadline, self.session.now + HASTY_SECONDS)

    def due(self) -> float | None:
        if not self.is_open or self._idle_since is None:
            return self._deadline
        return max(self._idle_since + self._idle_seconds(), self._warm_until)

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case Exited():
                self.stage, self._deadline = Stage.EXITED, None
            case TurnEnded() if self.stage is Stage.INTERRUPTING:
                self._enter(Stage.CLOSING)
            case Ended():
                self._warm_until = 0
            case Warm():
                self._warm_until = session.now + WARM_SECONDS
            case Cancel(turn_id=None):
                self.abandon(news.reason or "cancelled")
            case WindDown():
                self.abandon(STOPPED)
            case Release() if self._idle_since is not None:
                self.close("released")
            case Tick() if self.is_due and self.is_open:
                self.close("idle")
            case Tick() if self.is_due:
                self._enter(Stage(self.stage + 1))
        if not self.is_open:
            return
        if session.is_held_open:
            self._idle_since = None
        elif isinstance(news, Ended) and not self._idle_seconds():
            self.close("finished")
        elif self._idle_since is None:
            self._idle_since = session.now

    def _idle_seconds(self) -> float:
        session = self.session
        watchdog = session.options.watchdog
        stays = watchdog.live_sessions and session.dialect.abilities.stays_open
        return watchdog.post_result_limbo_grace if stays and session.output_size < MAX_SPOOL else 0

    def _enter(self, stage: Stage) -> None:
        dialect = self.session.dialect
        if stage is Stage.INTERRUPTING and not dialect.interrupt():
            stage = Stage.TERMINATING
        if stage is Stage.CLOSING and not dialect.close():
            stage = Stage.TERMINATING
        is_polite = stage is Stage.CLOSING and not self.is_abandoned
        self.stage = stage
        seconds = POLITE_SECONDS if is_polite else HASTY_SECONDS
        self._deadline = self.session.now + seconds if stage < Stage.KILLING else None
