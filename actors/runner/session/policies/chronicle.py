"""Hands each finished turn to the budget, for /stats, /usage and /export."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from actors.runner.engines.events import Action, ActionEnded, TurnEnded
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Part
from actors.runner.session.turn import Began, Ended, Turn
from messages.meters import Deed, Ran

if TYPE_CHECKING:
    from actors.runner.session.session import Session

MAX_DEEDS, MAX_SUBJECT, MAX_TEXT = 1000, 300, 200_000


@dataclass
class Entry:
    turn: Turn
    began_at: float
    deeds: dict[str, Deed] = field(default_factory=dict)


class Chronicle(Part):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._open: dict[str, Entry] = {}

    def on(self, news: object) -> None:
        session, turn = self.session, self.session.turns.current
        deeds = self._open[turn.id].deeds if turn and turn.id in self._open else {}
        match news:
            case Began() if news.turn.prompt.options.info.is_agent:
                self._open[news.turn.id] = Entry(news.turn, session.now)
            case Action() if len(deeds) < MAX_DEEDS or news.id in deeds:
                subject = news.subject or ", ".join(change.path for change in news.changes)
                deeds[news.id] = Deed(kind=news.kind, tool=news.tool, subject=subject[:MAX_SUBJECT])
            case ActionEnded() if news.id in deeds:
                deeds[news.id] = deeds[news.id].but(ok=news.ok)
            case Ended() if news.turn.id in self._open:
                self._record(news)
            case TurnEnded() | Exited():  # an attempt that is tried again has no `Ended`
                for prompt in session.queue.waiting:
                    if prompt.retries and (entry := self._open.get(prompt.id)):
                        usage = news.usage if isinstance(news, TurnEnded) else session.dialect.usage
                        self._record(Ended(entry.turn, "interrupted", usage=usage))

    def _record(self, ended: Ended) -> None:
        session, turn, prompt = self.session, ended.turn, ended.turn.prompt
        entry = self._open.pop(turn.id)
        if ended.is_empty and not entry.deeds:
            return
        ran = Ran(
            place=prompt.place,
            session=session.ref or prompt.session,
            model=session.facts.model or prompt.options.model or "",
            prompt=_bounded(prompt.text) if turn.cause is None and not prompt.retries else None,
            trigger=prompt.trigger,
            began_at=entry.began_at,
            ended_at=session.now,
            outcome=ended.outcome,
            steps=turn.steps,
            deeds=tuple(entry.deeds.values()),
            answer=_bounded(ended.answer),
            error=_bounded(ended.error),
            usage=ended.usage,
        )
        session.post(ran)


def _bounded(words: str) -> str:
    return words if len(words) <= MAX_TEXT else f"{words[:MAX_TEXT]}… (cut short)"


PART = Chronicle
