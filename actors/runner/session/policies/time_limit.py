"""No open session lasts for ever. One that is at work is warned first, and can be resumed."""

from actors.runner.session.approvals import Asking
from actors.runner.session.closing import TIME_LIMIT
from actors.runner.session.inputs import Tick
from actors.runner.session.part import Part
from actors.runner.session.turn import Began, Ended, Notice
from actors.runner.session.wording import minutes
from messages.base import short_id
from messages.phrases import duration

WARNING_SECONDS = 600.0


class TimeLimit(Part):
    _since = 0.0  # its first turn: the time that a spare stood ready does not count
    _closes_at: float | None = None  # once the warning has been given

    def due(self) -> float | None:
        session = self.session
        # A request never expires by itself, so the limit waits for its answer.
        if not self._applies() or session.approvals.open:
            return None
        return self._closes_at or self._warns_at()

    def on(self, news: object) -> None:
        session = self.session
        if isinstance(news, Began) and not self._since:
            self._since = session.now
        if not self._applies():
            return
        if isinstance(news, Asking) and self._closes_at and self._closes_at <= session.now:
            self._closes_at = None  # what has just been approved gets a warning of its own
        is_late = session.now >= self._warns_at()
        if is_late and isinstance(news, Tick | Ended) and not session.is_held_open:
            session.lifetime.close(TIME_LIMIT)  # so that the next prompt has its full time
        elif isinstance(news, Tick) and self.is_due:
            if self._closes_at:
                self._close()
            else:
                self._warn()

    def _applies(self) -> bool:
        session = self.session
        if not session.lifetime.is_open or not self._since:
            return False
        return session.options.watchdog.live_sessions and session.dialect.abilities.stays_open

    def _lead(self) -> float:
        return min(WARNING_SECONDS, self.session.options.watchdog.live_session_max_s / 2)

    def _warns_at(self) -> float:
        limit = self.session.options.watchdog.live_session_max_s
        return self._since + limit - self._lead()

    def _warn(self) -> None:
        session = self.session
        self._closes_at = session.now + self._lead()
        if prompt := session.turns.latest:
            limit = duration(session.options.watchdog.live_session_max_s)
            words = (
                f"⏳ This session reaches its time limit ({limit}) in {minutes(self._lead())} min. "
                "Whatever still runs then is stopped, and you can continue the session afterwards."
            )
            session.tell(Notice(short_id(session.seed, TIME_LIMIT, session.now), prompt, words))

    def _close(self) -> None:
        session = self.session
        if session.turns.current:
            session.turns.end("interrupted", TIME_LIMIT)
            session.lifetime.abandon(TIME_LIMIT, in_turn=True)
        else:
            session.lifetime.close(TIME_LIMIT)


PART = TimeLimit
