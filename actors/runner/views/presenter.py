"""What a session looks like. Views are not replayed: a new runner just states what is so now."""

from collections.abc import Collection, Iterable, Iterator

from actors.runner.session.approvals import Asking, TappedTooLate, Typed
from actors.runner.session.batch import BatchChanged, BatchFinished
from actors.runner.session.closing import WorkStopped
from actors.runner.session.part import Happening
from actors.runner.session.queue import Dropped, Queued
from actors.runner.session.session import Session
from actors.runner.session.turn import Began, Ended, Notice, Turn
from actors.runner.session.turns import Joined
from actors.runner.views import cards, notices, tasks
from actors.runner.views.final import final
from actors.runner.views.progress import Painter
from actors.system.clock import earliest
from messages.base import Message
from messages.phrases import clipped
from messages.runs import Prompt, TurnFinished
from messages.screen import Urgency
from messages.system import RunsChanged, RunStatus

QUEUED = "⏳ Queued — sent as soon as the current turn ends{}."
STEERED = "↪️ Steered into the current run."
READ_LATER = " The agent reads it once its open request is answered."
ASKS = " That turn needs its open request answered first."


class Presenter:
    def __init__(self, session: Session, secrets: Collection[str]) -> None:
        self._session, session.rows.secrets = session, secrets
        self._painter: Painter | None = None
        self._runs: object = None
        self._status_painted_at = 0.0
        self._witnessed = ""  # the latest prompted turn that began under this runner

    def hide(self, secrets: Collection[str]) -> None:
        """Beside the earlier ones, which the engine may still hold."""
        self._session.rows.secrets = {*self._session.rows.secrets, *secrets}

    def forget(self) -> None:
        """What was only signalled may have been lost."""
        self._painter, self._runs = None, None

    def present(self, effects: Iterable[Message | Happening]) -> Iterator[Message]:
        session = self._session
        for effect in effects:
            match effect:
                case Began(turn=turn) if turn.cause is None:
                    self._witnessed = turn.id
                case TurnFinished() if effect.commands_ran and effect.turn_id != self._witnessed:
                    # What was written while no runner read it has the time of its reading.
                    yield effect.but(edited=None, commands_ran=())
                case Message():
                    yield effect
                case (Ended() as ended) | Dropped(ended=ended):
                    yield from final(ended, session)
                case Asking():
                    yield cards.card(effect, session.runner)
                case TappedTooLate():
                    yield cards.expired(effect)
                case Typed():
                    yield cards.receipt(effect)
                case Queued():
                    aside = " (background tasks keep running)" if session.tasks.running else ""
                    why = effect.reason or QUEUED.format(aside)
                    yield effect.prompt.waiting("queued", why + (ASKS if self._is_asking else ""))
                case Joined():
                    yield effect.prompt.dropped(STEERED + (READ_LATER if self._is_asking else ""))
                case BatchChanged():
                    yield tasks.will(session.tasks.batch, session)
                    if effect.batch.is_shown:
                        self._status_painted_at = session.now
                        yield tasks.status(effect.batch, session, session.now)
                case BatchFinished():
                    yield tasks.finished(effect.batch, session)
                case WorkStopped():
                    yield from notices.work_stopped(effect, session)
                case Notice():
                    yield notices.notice(effect, session)

    def due(self) -> float | None:
        progress = self._painter.due(self._session) if self._painter else None
        return earliest([progress, self._status_due()])

    def refresh(self, now: float) -> Iterator[Message]:
        session, turn = self._session, self._session.turns.current
        if turn is not (self._painter and self._painter.turn):
            self._painter = Painter.of(turn) if turn else None
        if self._painter and self._painter.is_due(session, now):
            yield self._painter.paint(session, now)
        if (batch := session.tasks.batch) and (due := self._status_due()) and due <= now:
            self._status_painted_at = now
            yield tasks.status(batch, session, now).but(urgency=Urgency.PROGRESS)
        running = turn and (turn.id, session.facts.running_cost)
        runs = (running, bool(session.approvals.open), session.queue.waiting)
        if runs != self._runs:
            self._runs = runs
            yield RunsChanged(runs=tuple(self._statuses()))

    @property
    def _is_asking(self) -> bool:
        return bool(self._session.turns.current and self._session.approvals.open)

    def _status_due(self) -> float | None:
        batch = self._session.tasks.batch
        is_live = batch and batch.is_shown and batch.running
        return self._status_painted_at + tasks.REPAINT_SECONDS if is_live else None

    def _statuses(self) -> Iterator[RunStatus]:
        session = self._session
        if turn := session.turns.current:
            state = "waiting" if session.approvals.open else "working"
            status = self._status(turn.prompt).but(id=turn.id, state=state, since=turn.began_at)
            yield status.but(cost=session.facts.running_cost)
        yield from map(self._status, session.queue.waiting)

    def _status(self, prompt: Prompt) -> RunStatus:
        return RunStatus(
            id=prompt.id,
            runner=self._session.runner,
            place=prompt.place,
            engine=prompt.options.engine,
            state="queued",
            text=clipped(prompt.text, 80),
            since=prompt.received_at,
            project=prompt.options.project,
            sender=prompt.sender,
        )


def abandoned(turn_id: str, prompt: Prompt, reason: str) -> Iterator[Message]:
    """The end of a turn whose session cannot be rebuilt."""
    session = Session("", "", prompt.session)
    ended = Ended(Turn(turn_id, prompt, 0), "interrupted", error=reason)
    yield from final(ended, session)
    yield session.turns.finished(prompt, "interrupted").but(turn_id=turn_id, key=ended.key)
