"""How a turn begins and ends. Every prompt that reaches the engine is finished here, once."""

import re
import signal
from dataclasses import dataclass
from typing import TYPE_CHECKING

from actors.runner.engines.events import (
    Action,
    ActionEnded,
    Compacted,
    Compacting,
    Request,
    SessionLost,
    Steered,
    TurnEnded,
    TurnStarted,
    Wrote,
)
from actors.runner.session import recovery
from actors.runner.session.closing import KEEPER_REASONS, STOPPED, UNSEEN, Closing, signal_of
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Happening, Part
from actors.runner.session.turn import Began, Ended, Notice, Turn
from actors.runner.session.wakes import Wakes
from messages.base import short_id
from messages.phrases import clipped, uncoloured
from messages.runs import Cancel, Outcome, Prompt, SessionClosed, TurnBegan, TurnFinished
from messages.system import WindDown

if TYPE_CHECKING:
    from actors.runner.session.session import Session

COMMAND = re.compile(r"/[^\s/]+(\s|$)")  # and not a path
LOST_SESSION = "ℹ️ The saved session couldn't be resumed, so this ran in a new one."


@dataclass
class Joined(Happening):
    """A prompt was added to the running turn."""

    prompt: Prompt


@dataclass
class Heard:
    """Every part has heard how a turn of the agent's own ended, and has added its lines."""

    ended: Ended


class Turns(Part):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.current: Turn | None = None
        self.latest: Prompt | None = None  # what the agent's own turns and late requests belong to
        self.count = 0
        self._wakes = Wakes(session)
        self._started = TurnStarted()
        self._has_preamble = False
        self._fallback_answer = ""

    def holds_open(self) -> bool:
        return self.current is not None

    def begin(self, prompt: Prompt) -> None:
        if prompt.images and not self.session.dialect.abilities.images:
            blind = f"ℹ️ {prompt.options.info.title} cannot see images, so it got only the text."
            prompt = prompt.but(images=(), notes=(*prompt.notes, blind))
        began_at = prompt.received_at if prompt.retries else self.session.now
        self._open(Turn(prompt.id, prompt, began_at))
        text = prompt.text
        # An engine recognises its own commands only at the very start.
        if prompt.options.preamble and not self._has_preamble and not COMMAND.match(text):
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
            usage = self.session.dialect.usage
            self._close(Ended(turn, outcome, answer, error, usage), turn.steers)

    def on(self, news: object) -> None:
        session, turn = self.session, self.current
        self._wakes.hear(news)
        match news:
            case TurnStarted() if not turn and self.latest and session.lifetime.is_open:
                self._open(self._wakes.begin(news, self.latest))
            case TurnStarted() if turn:
                turn.has_started, self._started = True, news
            case Wrote() | Action() | Request() | Compacting() if turn:
                turn.has_started, turn.ends_with_tool_result = True, False
                turn.has_asked |= isinstance(news, Request)
            case ActionEnded() if turn:
                turn.ends_with_tool_result = True
            case Heard():
                self._conclude(news.ended)
            case Steered() if turn:
                for prompt in (each for each in turn.steers if each.id == news.prompt_id):
                    session.rows.note(prompt.id, f"↪️ steer received: {clipped(prompt.text, 80)}")
            case Compacted(is_manual=True):
                self._fallback_answer = session.rows.compaction(news)
            case TurnEnded() if turn:
                self._answered(turn, news)
            case Cancel() if turn and news.turn_id in (None, turn.id, *(p.id for p in turn.steers)):
                self.end("cancelled", news.reason)
                session.lifetime.abandon("cancelled", in_turn=True)
            case WindDown() if turn:
                self.end("interrupted", STOPPED)
                session.lifetime.abandon(STOPPED, in_turn=True)
            case Closing() if turn:
                self.end("interrupted", news.reason)
            case SessionLost():
                self._try_again_afresh()
            case Exited():
                self._exited(news)
                if self.latest:
                    session.post(SessionClosed(place=self.latest.place, runner=session.runner))

    def _exited(self, exited: Exited) -> None:
        session, turn = self.session, self.current
        # What someone may have ended on purpose is not started again.
        hides_signals = session.launch and not session.dialect.abilities.tells_signals
        has_left = session.lifetime.is_open and not hides_signals
        can_resume = has_left and session.ref and session.ref.id
        if turn and can_resume and (notice := recovery.after_exit(turn, exited)):
            self._retry(turn, notice)
        elif hides_signals and exited.code == 0 and not exited.reason:
            self.end("interrupted", "the engine exited, as it does when it is terminated")
        else:
            self.end(*_ending(exited))

    def _retry(self, turn: Turn, notice: str) -> None:
        """Under the same id, so that it stays one run with one progress message and one answer."""
        session, retries = self.session, turn.prompt.retries + 1
        self.current = None
        again = turn.continuation().but(retries=retries, received_at=turn.began_at)
        session.queue.put_back(again.but(notes=turn.prompt.notes))
        self.log("session.auto_continue", "warning", attempt=retries)
        session.tell(Notice(short_id(turn.id, retries), turn.prompt, notice, is_silent=True))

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
        advice = recovery.IDLE_STREAMS.get(event.idle_stream or "")
        error = "\n".join(filter(None, [event.error, advice]))
        if ids is not None and turn.cause is None and turn.id not in ids:
            # The agent finished a turn of its own first; the prompt is still to come.
            if answer or event.usage.cost:
                self._announce(own := self._wakes.begin(self._started, turn.prompt))
                self._wakes.identify(own, event)
                self._report(Ended(own, outcome, answer, error, event.usage))
            return
        if error and self._recovers(turn, event):
            return
        if turn.cause is not None:
            self._wakes.identify(turn, event)
        late = [prompt for prompt in turn.steers if ids is not None and prompt.id not in ids]
        if outcome == "done" and not answer and turn.cause is None:
            outcome, error = "error", "The engine finished without an answer."
        ended = Ended(turn, outcome, answer, error, event.usage)
        self._close(ended, [prompt for prompt in turn.steers if prompt not in late])
        if late:  # too late to steer, so the engine makes them its next turn
            self._open(Turn(late[0].id, late[0], self.session.now, steers=late[1:]))

    def _recovers(self, turn: Turn, event: TurnEnded) -> bool:
        prompt = turn.prompt
        has_resumed = self.count == 1 and prompt.session.id and LOST_SESSION not in prompt.notes
        if has_resumed and recovery.says_session_is_lost(turn, event.error or ""):
            self._try_again_afresh()
        elif notice := recovery.after_error(turn, event):
            self._retry(turn, notice)
        return self.current is None

    def _close(self, ended: Ended, joined: list[Prompt]) -> None:
        self.current = None
        self._report(ended)
        for prompt in joined:
            self.session.post(self.finished(prompt, ended.outcome))

    def _report(self, ended: Ended) -> None:
        if ended.turn.cause is None:
            self.session.tell(ended)
            self._conclude(ended)
        else:
            self.session.tell(ended, Heard(ended))

    def _conclude(self, ended: Ended) -> None:
        turn = ended.turn
        self._wakes.place(ended)
        key = ended.key if ended.is_shown else None
        facts = {"turn_id": turn.id, "began_at": turn.began_at, "answer": ended.answer, "key": key}
        finished = self.finished(turn.prompt, ended.outcome)
        self.session.post(finished.but(**facts, **self._doings(turn)))

    def _doings(self, turn: Turn) -> dict[str, object]:
        """Its actions show neither what background work did, nor what came before a retry."""
        is_alone = turn.cause is None and not self.session.tasks.batch and not turn.prompt.retries
        if not is_alone or not turn.prompt.options.info.is_agent:
            return {}
        footprint = turn.footprint
        for row in (row for row in turn.rows.values() if row.is_open):
            footprint.add(row.action, row.began_at, self.session.now)
        return {"edited": tuple(footprint.edited), "commands_ran": tuple(footprint.commands_ran)}

    def finished(self, prompt: Prompt, outcome: Outcome) -> TurnFinished:
        ref = self.session.ref or prompt.session
        return TurnFinished(place=prompt.place, turn_id=prompt.id, outcome=outcome, session=ref)

    def _try_again_afresh(self) -> None:
        session, turn = self.session, self.current
        if turn and LOST_SESSION in turn.prompt.notes:
            self.end("error", "The engine could neither resume the session nor start a new one.")
        elif turn and session.ref:
            self.log("session.quarantined", "warning", session=session.ref.id)
            self.current, session.ref = None, session.ref.but(id=None, start="plain")
            again = turn.prompt.but(notes=(*turn.prompt.notes, LOST_SESSION))
            session.queue.put_back(again, *turn.steers)
        session.lifetime.close("the session was lost")


def _ending(exited: Exited) -> tuple[Outcome, str]:
    if exited.reason or exited.code is None:
        return "interrupted", KEEPER_REASONS.get(exited.reason, UNSEEN)
    if ended_by := signal_of(exited):
        cause = ", as happens when memory runs out" if ended_by is signal.SIGKILL else ""
        return "interrupted", f"the engine was terminated by {ended_by.name}{cause}"
    words = f"The engine exited without a result (rc={exited.code})."
    return "error", f"{words}\n{uncoloured(exited.stderr)}".strip()
