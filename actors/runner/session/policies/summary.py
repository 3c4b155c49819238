"""One line in the log for each engine process, when it has ended."""

from actors.runner.engines.events import Event
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Part
from actors.runner.session.policies.stalls import Stalls
from actors.runner.session.turn import Began, Ended


class Summary(Part):
    _events = 0
    _last_event: str | None = None
    _outcome: str | None = None
    _active_at: float | None = None
    _is_in_turn = False
    _peak_idle = _peak_live_idle = 0.0  # in a turn, and between turns

    def on(self, news: object) -> None:
        session = self.session
        if not session.launch or not isinstance(news, Event | Began | Ended | Exited):
            return
        idle, self._active_at = session.now - (self._active_at or session.now), session.now
        if self._is_in_turn:
            self._peak_idle = max(self._peak_idle, idle)
        else:
            self._peak_live_idle = max(self._peak_live_idle, idle)
        was_in_turn, self._is_in_turn = self._is_in_turn, session.turns.current is not None
        match news:
            case Event():
                self._events, self._last_event = self._events + 1, type(news).__name__
            case Ended() if not self._is_in_turn:
                self._outcome = news.outcome
            case Exited() if session.turns.count:
                self._sum_up(None if was_in_turn else self._outcome)

    def _sum_up(self, outcome: str | None) -> None:
        session = self.session
        self.log(
            "session.summary",
            duration_seconds=round(session.now - session.lifetime.started_at, 1),
            event_count=self._events,
            stall_warnings=session.part(Stalls).warning_count,
            peak_idle_seconds=round(self._peak_idle, 1),
            peak_live_idle_seconds=round(self._peak_live_idle, 1),
            last_event_type=self._last_event,
            followup_turns=session.turns.count - 1,
            cancelled=outcome == "cancelled",
            ok=outcome == "done",
        )


PART = Summary
