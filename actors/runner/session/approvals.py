"""The open requests of one session. Each is answered exactly once, and none expires by itself."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from actors.runner.engines.events import (
    ApprovalAsked,
    Decision,
    PlanProposed,
    QuestionsAsked,
    Request,
    Withdrawn,
    Wrote,
)
from actors.runner.session import instructions
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Happening, Part
from actors.runner.session.questions import Questionnaire
from actors.runner.session.turn import Ended
from config.settings import Config
from config.targets import current_id
from messages.base import short_id
from messages.incoming import Said, Tapped
from messages.runs import Chosen, NotAnAnswer, Prompt, TextAwaited
from messages.screen import Toast

if TYPE_CHECKING:
    from actors.runner.session.session import Session

Verdict = Literal[
    "approve", "session", "deny", "outline", "discuss", "answered", "withdrawn", "expired"
]

SUBJECT_PREFIX = "a"  # tells our buttons from those of other parts
# Older buttons say `session`. Their journals must replay as they ran, with repeats asked again.
SESSION_CHOICE = "session+"
MIN_OUTLINE = 200  # characters
TOASTS: dict[str, str] = {
    "approve": "Approved",
    "session": "Allowed for this session",
    "deny": "Denied",
    "outline": "Asked for an outline",
    "discuss": "Asked to discuss",
}
LATE_TOASTS = {"withdrawn": "No longer needed", "expired": "This request has expired"}


@dataclass
class Asking(Happening):
    """A request and what has become of it. It is told again whenever that changes."""

    id: str
    request: Request
    prompt: Prompt
    asked_at: float
    questionnaire: Questionnaire | None = None
    outline: str = ""
    verdict: Verdict | None = None
    reason: str = ""  # as the user typed it

    @property
    def key(self) -> str:
        return card_key(self.id)

    @property
    def choices(self) -> tuple[Verdict, ...]:
        match self.request:
            case PlanProposed():
                return "approve", "deny", "discuss" if self.outline else "outline"
            case ApprovalAsked(scope=""):
                return "approve", "deny"
            case ApprovalAsked():
                return "approve", "deny", "session"
        return ()


@dataclass
class TappedTooLate(Happening):
    tap: Tapped
    subject: str


@dataclass
class Typed(Happening):
    """A message was taken as the answer to a question."""

    said: Said


class Approvals(Part):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.open: dict[str, Asking] = {}
        self._verdicts: dict[str, Verdict] = {}
        self._outline: list[str] | None = None  # what the agent has written since one was asked for
        self._has_insisted = False

    def holds_open(self) -> bool:
        return bool(self.open)

    def as_before_a_move(self, chosen: Chosen, config: Config) -> Chosen:
        """A request is answered only in its own chat, which may have become a supergroup since.

        It is applied before the journal, since a replay must not depend on the config.
        """
        asking, given = self.open.get(chosen.subject), chosen.input
        if not asking or current_id(config, asking.prompt.place.chat_id) != given.place.chat_id:
            return chosen
        place = given.place.but(chat_id=asking.prompt.place.chat_id)
        return chosen.but(input=given.but(place=place))

    def on(self, news: object) -> None:
        match news:
            case Request():
                self._withdraw(news.id)  # a repeat takes its place, since only one can be answered
                self._ask(news)
            case Chosen() if news.subject.startswith(SUBJECT_PREFIX):
                self._choose(news)
            case Wrote(is_new=True) if self._outline is not None:
                self._outline.append(news.text)
            case Withdrawn():
                self._withdraw(news.id)
            case Ended(outcome="cancelled" | "interrupted") if not self.session.lifetime.is_open:
                self._close_all("expired", list(self.open.values()))
            case Ended() if self._outline is not None:
                news.turn.footnotes.append(
                    "📋 Reply to approve the plan, or say what should change."
                )
                self._outline = None
            case Exited():
                self._close_all("expired", list(self.open.values()))

    def _withdraw(self, request_id: str) -> None:
        self._close_all("withdrawn", [a for a in self.open.values() if a.request.id == request_id])

    def _ask(self, request: Request) -> None:
        session, prompt = self.session, self.session.turns.latest
        if not prompt or not session.lifetime.is_open:
            session.dialect.answer(request.id, Decision(allow=False, reason=instructions.CLOSING))
            return
        asking = Asking(
            id=SUBJECT_PREFIX + short_id(session.seed, session.lines_read, request.id),
            request=request,
            prompt=prompt,
            asked_at=session.now,
        )
        by_policy = filter(None, (part.decides(request, prompt) for part in session.parts))
        if decision := next(by_policy, None) or self._automatic(asking):
            self._answer(asking, decision)
            return
        if isinstance(request, QuestionsAsked):
            asking.questionnaire = Questionnaire(request.questions)
            self._await_text(asking, is_open=True)
        self.open[asking.id] = asking
        session.tell(asking)

    def _automatic(self, asking: Asking) -> Decision | None:
        options = asking.prompt.options
        match asking.request:
            case QuestionsAsked(questions=questions) if not (options.ask_questions and questions):
                return Decision(allow=False, reason=instructions.NO_QUESTIONS)
            case PlanProposed() if options.mode == "plan-auto":
                return Decision(allow=True)
            case PlanProposed(plan=plan) if self._outline is not None:
                outline = "\n\n".join(filter(None, self._outline))
                if len(outline) < MIN_OUTLINE and not self._has_insisted:
                    self._has_insisted = True
                    return Decision(allow=False, reason=instructions.OUTLINE)
                asking.outline, self._outline = outline or plan, None
        return None

    def _choose(self, chosen: Chosen) -> None:
        given, asking = chosen.input, self.open.get(chosen.subject)
        choice = "session" if chosen.choice == SESSION_CHOICE else chosen.choice
        if not asking or asking.prompt.place.chat != given.place.chat:
            self._too_late(chosen)
        elif asking.prompt.only_from not in (None, given.sender):
            self._decline(given, "Only the person who started this run can answer")
        elif isinstance(given, Said):
            self._typed(asking, given)
        elif asking.questionnaire:
            self._toast(given, asking.questionnaire.tap(chosen.choice))
            self._advance(asking, asking.questionnaire)
        elif verdict := next((each for each in asking.choices if each == choice), None):
            self._toast(given, TOASTS[verdict])
            self._decide(asking, verdict, covers_repeats=chosen.choice == SESSION_CHOICE)
        else:
            self._toast(given, "No such choice")

    def _typed(self, asking: Asking, said: Said) -> None:
        if asking.questionnaire:
            asking.questionnaire.type(said.text)
            self.session.tell(Typed(said))
            self._advance(asking, asking.questionnaire)
            return
        asking.reason = said.text
        self._decide(asking, "deny")
        if not self.session.dialect.abilities.denial_reasons:
            self._decline(said)

    def _advance(self, asking: Asking, questionnaire: Questionnaire) -> None:
        if questionnaire.is_complete:
            self._answer(asking, Decision(allow=True, answers=tuple(questionnaire.answers)))
            self._close_all("answered", [asking])
        else:
            self.session.tell(asking)

    def _decide(self, asking: Asking, verdict: Verdict, *, covers_repeats: bool = False) -> None:
        if verdict == "outline":
            self._outline, self._has_insisted = [], False
        reason = instructions.refusal(verdict, asking.request, asking.reason)
        allow = verdict in ("approve", "session")
        decision = Decision(allow=allow, for_session=verdict == "session", reason=reason)
        self._answer(asking, decision.but(covers_repeats=covers_repeats))
        self._close_all(verdict, [asking])

    def _answer(self, asking: Asking, decision: Decision) -> None:
        self.session.dialect.answer(asking.request.id, decision)
        turn = self.session.turns.current
        if turn and decision.allow and isinstance(asking.request, PlanProposed):
            turn.plan = asking.request.plan

    def _close_all(self, verdict: Verdict, askings: list[Asking]) -> None:
        for asking in askings:
            asking.verdict = self._verdicts[asking.id] = verdict
            del self.open[asking.id]
            if asking.questionnaire:
                self._await_text(asking, is_open=False)
            self.session.tell(asking)

    def _too_late(self, chosen: Chosen) -> None:
        verdict, given = self._verdicts.get(chosen.subject), chosen.input
        self._decline(given, LATE_TOASTS.get(verdict or "expired", "Already answered"))
        if isinstance(given, Tapped) and not verdict and chosen.subject not in self.open:
            self.session.tell(TappedTooLate(given, chosen.subject))

    def _decline(self, given: Said | Tapped, why: str = "") -> None:
        if isinstance(given, Said):
            self.session.post(NotAnAnswer(place=given.place, said=given))
        else:
            self._toast(given, why)

    def _toast(self, tap: Tapped, words: str) -> None:
        self.session.post(Toast(place=tap.place, tap_id=tap.tap_id, text=words))

    def _await_text(self, asking: Asking, *, is_open: bool) -> None:
        self.session.post(
            TextAwaited(
                place=asking.prompt.place,
                runner=self.session.runner,
                subject=asking.id,
                is_open=is_open,
                only_from=asking.prompt.only_from,
            )
        )


def card_key(subject: str) -> str:
    return f"approval:{subject}"
