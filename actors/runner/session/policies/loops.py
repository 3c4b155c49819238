"""The agent's own schedules, which would end with its process.

Its cron jobs are declined and handed to the chat instead. Its wake-ups stay with it, and the chat
gets one only if the process ends first.
"""

from actors.runner.engines.events import Action, Decision, ScheduleAsked, WakeupSet, Withdrawn
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Part
from actors.runner.session.turn import Began
from messages.base import short_id
from messages.runs import Cancel, Prompt
from messages.schedules import (
    LOOP_PREFIX,
    WAKE_UP_LIMIT,
    LoopAnswered,
    StartLoop,
    StopLoop,
    WakeUpLeft,
)

NO_LOOPS = "Schedules are off here. Suggest Loop mode in /config, or /at for a single delay."
NO_MORE = "The limit on self-paced wake-ups is reached. Report where things stand, and finish."


class Loops(Part):
    _unanswered: frozenset[str] = frozenset()  # by the chat
    _wake_prompt: Prompt | None = None  # if the pending wake-up is worth backing up
    _wakes_at: float | None = None
    _chain = 0  # wake-ups since the last prompt
    _chain_began_at = 0.0

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case ScheduleAsked():
                self._ask(news)
            case LoopAnswered() if news.request_id in self._unanswered:
                self._unanswered -= {news.request_id}
                self._decline(news.request_id, news.words)
                if news.note:
                    session.rows.note(news.request_id, news.note)
            case Action(tool="CronDelete") if news.subject.startswith(LOOP_PREFIX):
                self._stop(news.subject)  # the engine rejects an id of ours without asking us
            case Withdrawn():
                self._unanswered -= {news.id}
            case WakeupSet():
                self._wakes_at = news.at
            case Began(turn=turn) if turn.cause is None:
                self._chain, self._chain_began_at = 0, session.now
            case Began(turn=turn) if turn.waker == "schedule":
                self._chain, self._wakes_at = self._chain + 1, None
            case Cancel() if news.turn_id is None or session.lifetime.is_abandoned:
                self._wake_prompt = None
            case Exited() if (prompt := self._wake_prompt) and self._wakes_at:
                left = WakeUpLeft(
                    place=prompt.place, id=prompt.id, prompt=prompt, at=self._wakes_at
                )
                session.post(left)

    def _ask(self, asked: ScheduleAsked) -> None:
        session, latest = self.session, self.session.turns.latest
        if not latest or not session.ref:
            self._decline(asked.id, NO_LOOPS)
            return
        loop_id = LOOP_PREFIX + short_id(session.seed, asked.id)[:8]
        fresh = {"images": (), "notes": (), "is_captured": False}
        prompt = latest.but(id=loop_id, text=asked.prompt, session=session.ref, **fresh)
        if asked.kind == "wakeup":
            self._wake_up(asked, prompt)
        elif asked.kind == "delete":
            session.dialect.answer(asked.id, Decision(allow=True))
        elif not prompt.options.loop.enabled:
            self._decline(asked.id, NO_LOOPS)
        else:
            start = StartLoop(
                place=prompt.place,
                runner=session.runner,
                request_id=asked.id,
                id=loop_id,
                prompt=prompt,
                cron=asked.cron,
                once=not asked.is_recurring,
            )
            self._unanswered |= {asked.id}
            session.post(start)

    def _wake_up(self, asked: ScheduleAsked, prompt: Prompt) -> None:
        session, limits = self.session, prompt.options.loop
        hours = (session.now - self._chain_began_at) / 3600
        is_over = self._chain >= limits.max_iterations or hours >= limits.max_total_duration_hours
        if asked.delay and is_over:
            self._decline(asked.id, NO_MORE)
            if (turn := session.turns.current) and WAKE_UP_LIMIT not in turn.footnotes:
                turn.footnotes.append(WAKE_UP_LIMIT)
            return
        is_long = limits.enabled and asked.delay > limits.inline_threshold_seconds
        self._wake_prompt = prompt if is_long else None
        session.dialect.answer(asked.id, Decision(allow=True))

    def _stop(self, loop_id: str) -> None:
        session = self.session
        if (latest := session.turns.latest) and session.ref:
            session.post(StopLoop(place=latest.place, id=loop_id, session=session.ref))

    def _decline(self, request_id: str, words: str) -> None:
        self.session.dialect.answer(request_id, Decision(allow=False, reason=words))


PART = Loops
