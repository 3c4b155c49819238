"""How a turn begins and ends. Every prompt that reaches the engine is finished here, once."""

import signal
from dataclasses import dataclass

from actors.runner.engines.events import (
    Action,
    Compacted,
    Request,
    SessionLost,
    Steered,
    TurnEnded,
    TurnStarted,
    Wrote,
)
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Happening, Part
from actors.runner.session.rows import compaction
from actors.runner.session.turn import Began, Ended, Turn
from messages.base import short_id
from messages.phrases import clipped
from messages.runs import Cancel, Outcome, Prompt, SessionClosed, TurnBegan, TurnFinished
from messages.system import WindDown

LOST_SESSION = "ℹ️ The saved session couldn't be resumed, so this ran in a new one."
STOPPED = "the bridge was stopped"
KEEPER_REASONS = {
    "unattended": "the bridge was away for 15 minutes, so the engine was ended",
    "flood": "the engine wrote more than 1 GB of output, so it was ended",
}


@dataclass
class Joined(Happening):
    """A prompt was added to the running turn."""

    prompt: Prompt


class Turns(Part):
    current: Turn | None = None
    latest: Prompt | None = None  # what the agent's own turns and late requests belong to
    count = 0
    _has_preamble = False
    _fallback_answer = ""

    def holds_open(self) -> bool:
        return self.current is not None

    def begin(self, prompt: Prompt) -> None:
        self._open(Turn(prompt.id, prompt, self.session.now))
        text = prompt.text
        # An engine recognises its own commands only at the very start.
        if prompt.options.preamble and not self._has_preamble and not text.startswith("/"):
            text, self._has_preamble = f"{prompt.options.preamble}\n\n---\n\n{text}", True
        self.session.dialect.prompt(prompt.id, text, prompt.images)

    def steer(self, turn: Turn, prompt: Prompt) -> None:
        turn.steers.append(prompt)
        self.session.dialect.prompt(prompt.id, prompt.text, prompt.images)
        self.session.tell(Joined(prompt))

    def end(self, outcome: Outcome, error: str = "") -> None:
        """End the turn without the engine's word."""
        if turn := self.current:
            answer = "" if outcome == "cancelled" else "".join(turn.words)
            self._close(Ended(turn, outcome, answer, error), turn.steers)

    def on(self, news: object) -> None:
        session, turn = self.session, self.current
        match news:
            case TurnStarted() if not turn and self.latest and session.lifetime.is_open:
                self._open(self._unprompted(self.latest, news.cause))
            case TurnStarted() | Wrote() | Action() | Request() if turn:
                turn.has_started = True
            case Steered() if turn:
                for prompt in (each for each in turn.steers if each.id == news.prompt_id):
                    session.rows.note(prompt.id, f"↪️ steer received: {clipped(prompt.text, 80)}")
            case Compacted(is_manual=True):
                self._fallback_answer = compaction(news)
            case TurnEnded() if turn:
                self._answered(turn, news)
            case Cancel() if turn and news.turn_id in (None, turn.id, *(p.id for p in turn.steers)):
                self.end("cancelled", news.reason)
                session.lifetime.abandon("cancelled", in_turn=True)
            case WindDown() if turn:
                self.end("interrupted", STOPPED)
                session.lifetime.abandon(STOPPED, in_turn=True)
            case SessionLost():
                self._try_again_afresh()
            case Exited():
                self.end(*_ending(news))
                if self.latest:
                    session.post(SessionClosed(place=self.latest.place, runner=session.runner))

    def _unprompted(self, prompt: Prompt, cause: str) -> Turn:
        turn_id = short_id(self.session.seed, self.session.lines_read)
        return Turn(turn_id, prompt.but(notes=()), self.session.now, cause, has_started=True)

    def _open(self, turn: Turn) -> None:
        self.current, self.latest = turn, turn.prompt
        self.count += 1
        self._announce(turn)

    def _announce(self, turn: Turn) -> None:
        session, prompt = self.session, turn.prompt.but(images=())
        began = TurnBegan(
            place=prompt.place,
            turn_id=turn.id,
            runner=session.runner,
            prompt=prompt,
            at=session.now,
        )
        session.post(began)
        session.tell(Began(turn))

    def _answered(self, turn: Turn, event: TurnEnded) -> None:
        ids = event.prompt_ids
        answer, self._fallback_answer = event.answer or self._fallback_answer, ""
        answer = answer if answer.strip() else ""
        outcome: Outcome = "done" if event.error is None else "error"
        if ids is not None and turn.cause is None and turn.id not in ids:
            # The agent finished a turn of its own first; the prompt is still to come.
            if answer:
                self._announce(own := self._unprompted(turn.prompt, ""))
                self._report(Ended(own, outcome, answer, event.error or "", event.usage))
            return
        late = [prompt for prompt in turn.steers if ids is not None and prompt.id not in ids]
        error = event.error or ""
        if outcome == "done" and not answer and turn.cause is None:
            outcome, error = "error", "The engine finished without an answer."
        ended = Ended(turn, outcome, answer, error, event.usage)
        self._close(ended, [prompt for prompt in turn.steers if prompt not in late])
        if late:  # too late to steer, so the engine makes them its next turn
            self._open(Turn(late[0].id, late[0], self.session.now, steers=late[1:]))

    def _close(self, ended: Ended, joined: list[Prompt]) -> None:
        self.current = None
        self._report(ended)
        for prompt in joined:
            self.session.post(self.finished(prompt, ended.outcome))

    def _report(self, ended: Ended) -> None:
        turn = ended.turn
        self.session.tell(ended)
        facts = {"began_at": turn.began_at, "answer": ended.answer, "key": ended.key}
        self.session.post(self.finished(turn.prompt, ended.outcome).but(turn_id=turn.id, **facts))

    def finished(self, prompt: Prompt, outcome: Outcome) -> TurnFinished:
        ref = self.session.ref or prompt.session
        return TurnFinished(place=prompt.place, turn_id=prompt.id, outcome=outcome, session=ref)

    def _try_again_afresh(self) -> None:
        session, turn = self.session, self.current
        if turn and LOST_SESSION in turn.prompt.notes:
            self.end("error", "The engine could neither resume the session nor start a new one.")
        elif turn and session.ref:
            self.current, session.ref = None, session.ref.but(id=None, start="plain")
            again = turn.prompt.but(notes=(*turn.prompt.notes, LOST_SESSION))
            session.queue.put_back(again, *turn.steers)
        session.lifetime.close("the session was lost")


def _ending(exited: Exited) -> tuple[Outcome, str]:
    if exited.reason or exited.code is None:
        unseen = "the engine was ended from outside, as by a reboot"
        return "interrupted", KEEPER_REASONS.get(exited.reason, unseen)
    number = -exited.code if exited.code < 0 else exited.code - 128
    if number in signal.valid_signals() and number < signal.SIGSYS:
        return "interrupted", f"the engine was terminated by {signal.Signals(number).name}"
    return (
        "error",
        f"The engine exited without a result (rc={exited.code}).\n{exited.stderr}".strip(),
    )
