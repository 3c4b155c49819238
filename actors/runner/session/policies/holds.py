"""How long background work, a wake-up or a hook keeps a resting session open."""

from actors.runner.engines.events import TasksChanged
from actors.runner.session.approvals import Asking
from actors.runner.session.closing import HOLD_LIMIT, HOOK_LIMIT, IDLE_LIMIT, longest_hold
from actors.runner.session.inputs import Tick
from actors.runner.session.part import Part
from actors.runner.session.turn import Ended, Notice
from actors.runner.session.wording import minutes
from actors.system.clock import earliest
from messages.base import short_id

MAX_TIMEOUT, MAX_WAKEUP = 7200.0, 3660.0  # a wake-up fires on the whole minute after its hour
LEEWAY = 60.0  # for the engine to act on a time that it has declared
LOG_EVERY = 30.0


class Holds(Part):
    _rested_at = 0.0  # the end of the last turn or request
    _active_at = 0.0
    _logged_at = 0.0

    def holds_open(self) -> bool:
        tasks = self.session.tasks
        return bool(tasks.hooks) or tasks.wakes_at is not None

    def due(self) -> float | None:
        next_log = self._logged_at + LOG_EVERY if self._is_timer_set else None
        return earliest([self._expires_at(), next_log])

    def _expires_at(self) -> float | None:
        session = self.session
        if not session.lifetime.is_open or session.turns.current or session.approvals.open:
            return None
        ends = [*self._work_ends(), *self._hook_ends()]
        return max(ends) if ends else None

    def on(self, news: object) -> None:
        now = self.session.now
        match news:
            case Ended() | Asking():
                self._rested_at = now
                if self._is_timer_set:
                    self._log_timer("deferred" if self.session.approvals.open else "armed")
            case TasksChanged():
                self._active_at = now
            case Tick():
                self._active_at = max(self._active_at, min(news.written_at, now))
                if (end := self._expires_at()) is not None and end <= now:
                    self._expire()
                elif self._is_timer_set and self._logged_at + LOG_EVERY <= now:
                    self._log_timer("tick")

    @property
    def _is_timer_set(self) -> bool:
        session = self.session
        is_resting = session.lifetime.is_open and not session.turns.current
        return is_resting and self._has_idle_timer and bool(self._work_ends())

    @property
    def _has_idle_timer(self) -> bool:
        watchdog = self.session.options.watchdog
        return not watchdog.live_sessions and watchdog.post_result_idle_enabled

    def _work_ends(self) -> list[float]:
        tasks, watchdog = self.session.tasks, self.session.options.watchdog
        if not tasks.running and tasks.wakes_at is None:
            return []
        if self._has_idle_timer:
            return [self._rested_at + watchdog.post_result_idle_timeout]
        ends = self._declared_ends() if watchdog.bg_hold_declared_waits else []
        if ends and not tasks.running:
            return ends
        since = self._rested_at
        if watchdog.bg_hold_rearm_on_progress:
            # The clock only moves with news, so this looks again a whole hold later.
            is_in_tool = any(task.is_in_tool for task in tasks.running)
            since = max(since, self.session.now if is_in_tool else self._active_at)
        return [*ends, since + longest_hold(self.session.options)]

    def _declared_ends(self) -> list[float]:
        tasks = self.session.tasks
        running = tasks.batch.running if tasks.batch else []
        ends = [t.began_at + min(t.task.timeout, MAX_TIMEOUT) for t in running if t.task.timeout]
        if tasks.wakes_at is not None:  # one that came due during a turn fires after it
            ends.append(min(max(tasks.wakes_at, self._rested_at), self._rested_at + MAX_WAKEUP))
        return [end + LEEWAY for end in ends]

    def _hook_ends(self) -> list[float]:
        limit = self.session.options.watchdog.async_hook_max_hold
        return [self._rested_at + limit] if self.session.tasks.hooks else []

    def _log_timer(self, state: str) -> None:
        self._logged_at = self.session.now
        self.log(f"{self.session.options.engine}.post_result_idle.{state}")

    def _expire(self) -> None:
        session, prompt = self.session, self.session.turns.latest
        if not self._work_ends():
            session.lifetime.close(HOOK_LIMIT)
        elif self._has_idle_timer and prompt:
            idle = minutes(session.options.watchdog.post_result_idle_timeout)
            words = f"✓ turn complete · session closed after {idle}m idle"
            session.tell(Notice(short_id(session.seed, IDLE_LIMIT), prompt, words, is_silent=True))
            self._log_timer("closing_stdin")
            session.lifetime.close(IDLE_LIMIT)
        else:
            session.lifetime.close(HOLD_LIMIT)


PART = Holds
