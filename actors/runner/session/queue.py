"""Prompts wait here until the engine can take them. The first one starts it."""

from dataclasses import dataclass

from actors.runner.engines.dialect import UnsupportedError
from actors.runner.engines.events import TurnEnded
from actors.runner.session.closing import SETTINGS_CHANGED, STOPPED
from actors.runner.session.part import Happening, Part
from actors.runner.session.turn import Ended, Turn
from messages.base import Message
from messages.runs import Cancel, Options, Outcome, Prompt, SessionRef, Warm
from messages.system import WindDown


@dataclass
class Queued(Happening):
    prompt: Prompt
    reason: str = ""


@dataclass
class Dropped(Happening):
    """A prompt ended without a turn. A bare `Ended` would pass for that of the running turn."""

    ended: Ended


class Queue(Part):
    waiting: tuple[Prompt, ...] = ()
    _warm: Warm | None = None  # for the next process, since this one does not fit it
    _is_stopped = False

    def put_back(self, *prompts: Prompt) -> None:
        self.waiting = (*prompts, *self.waiting)

    def remove(self, prompt_id: str) -> None:
        self.waiting = tuple(prompt for prompt in self.waiting if prompt.id != prompt_id)

    def leftovers(self) -> list[Message]:
        return [*self.waiting] or ([self._warm] if self._warm else [])

    def on(self, news: object) -> None:
        match news:
            case Prompt():
                self._add(news)
            case Warm() if not self.session.turns.current and not self.waiting:
                self._warm_up(news)
            case Cancel():
                self._drop("cancelled", news.reason, news.turn_id)
            case TurnEnded():
                return  # first the others must hear how it ended: the session may close on it
            case WindDown():
                self._is_stopped, self._warm = True, None
        if self._is_stopped:
            self._drop("interrupted", STOPPED)
        while self.waiting and self._is_free() and self._begin_next():
            pass

    def _add(self, prompt: Prompt) -> None:
        session, reason = self.session, ""
        self._warm = None
        if (turn := session.turns.current) and prompt.steer:
            if not (reason := self._why_not_steer(turn, prompt)):
                session.turns.steer(turn, prompt)
                return
            reason = f"↪️ {reason} — queued instead."
        self.waiting += (prompt,)
        if turn:
            session.tell(Queued(prompt, reason))

    def _why_not_steer(self, turn: Turn, prompt: Prompt) -> str:
        if not self.session.dialect.abilities.steering:
            return f"{prompt.options.info.title} cannot be steered"
        if prompt.place != turn.prompt.place or prompt.unattended != turn.prompt.unattended:
            return "That run belongs to another conversation"
        old, new = self.session.options, prompt.options
        is_same = _fixed(old) == _fixed(new) and _adjustable(old) == _adjustable(new)
        return "" if is_same else "The settings have changed"

    def _warm_up(self, warm: Warm) -> None:
        session = self.session
        if session.launch and not (session.lifetime.is_open and self._fits(warm.options)):
            if warm.is_spare or not session.is_held_open:
                self._warm = warm
                session.lifetime.close(SETTINGS_CHANGED)
        elif not session.launch and not any(p.forbids_warming(warm.options) for p in session.parts):
            self._start(warm.options, warm.session)

    def _is_free(self) -> bool:
        session = self.session
        return not session.turns.current and (not session.launch or session.lifetime.is_open)

    def _begin_next(self) -> bool:
        session, prompt = self.session, self.waiting[0]
        if any(part.holds_back(prompt) for part in session.parts):
            return False
        if session.launch and not self._fits(prompt.options):
            session.lifetime.close(SETTINGS_CHANGED)
            return False
        self.waiting = self.waiting[1:]
        if not session.launch and (refusal := self._start(prompt.options, prompt.session)):
            self._refuse(prompt, "error", refusal)
        else:
            session.turns.begin(prompt)
        return True

    def _start(self, options: Options, ref: SessionRef) -> str | None:
        try:
            self.session.start(options, ref)
        except UnsupportedError as refusal:
            return str(refusal)
        self.session.lifetime.begin()
        return None

    def _fits(self, options: Options) -> bool:
        """Whether this process can run with `options`. If it can, it now does."""
        dialect = self.session.dialect
        if _fixed(dialect.options) != _fixed(options):
            return False
        has_changed = _adjustable(dialect.options) != _adjustable(options)
        if has_changed and not dialect.reconfigure(options):
            return False
        dialect.options = options
        return True

    def _drop(self, outcome: Outcome, reason: str, only: str | None = None) -> None:
        dropped = [prompt for prompt in self.waiting if only in (None, prompt.id)]
        self.waiting = tuple(prompt for prompt in self.waiting if only not in (None, prompt.id))
        for prompt in dropped:
            self._refuse(prompt, outcome, reason)

    def _refuse(self, prompt: Prompt, outcome: Outcome, reason: str) -> None:
        session = self.session
        ended = Ended(Turn(prompt.id, prompt, session.now), outcome, error=reason)
        session.tell(Dropped(ended))
        session.post(session.turns.finished(prompt, outcome).but(key=ended.key))


def _fixed(options: Options) -> object:
    """What a process keeps for life."""
    table = options.table.model_dump(exclude={"model", "permission_mode"})
    return options.folder, table, options.security


def _adjustable(options: Options) -> object:
    return options.model, options.reasoning, options.mode
