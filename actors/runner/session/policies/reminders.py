"""Reminds the user that the agent waits for them. Each reminder takes the place of the last."""

from actors.runner.engines.events import ApprovalAsked, PlanProposed
from actors.runner.session.approvals import Asking
from actors.runner.session.inputs import Tick
from actors.runner.session.part import Part
from messages.content import Content, lines
from messages.phrases import clipped
from messages.screen import Remove, Show, Urgency

FIRST, LATER = 600.0, 1800.0  # seconds
PAUSED = "The session is paused, not stuck."


class Reminders(Part):
    _shown: Show | None = None
    _next_at: float | None = None

    def due(self) -> float | None:
        return self._next_at

    def on(self, news: object) -> None:
        session = self.session
        oldest = next(iter(session.approvals.open.values()), None)
        match news:
            case Asking() if news.verdict or news is oldest:  # whoever has just answered is there
                self._withdraw()
                self._next_at = session.now + FIRST if oldest else None
            case Tick() if oldest and self.is_due:
                self._withdraw()
                self._next_at, waited = session.now + LATER, round(session.now - oldest.asked_at)
                self._shown = Show(
                    key=f"reminder:{oldest.id}:{waited}",
                    place=oldest.prompt.place,
                    body=_reminder(oldest, f"({waited // 60} min)"),
                    urgency=Urgency.NOTICE,
                    reply_to=oldest.key,
                )
                session.post(self._shown)
                self.log("subprocess.approval_pending", "info", **{"for": waited})

    def _withdraw(self) -> None:
        if self._shown:
            self.session.post(Remove(key=self._shown.key, place=self._shown.place))
            self._shown = None


def _reminder(asking: Asking, time: str) -> Content:
    match asking.request:
        case ApprovalAsked(action=action):
            tool = clipped(action.tool or action.kind, 80)
            return lines(f"⏳ Waiting for your approval to use {tool} {time}", PAUSED)
        case PlanProposed():
            return lines(f"⏳ Waiting for you to approve the plan {time}", PAUSED)
    question = clipped(asking.questionnaire.current.text, 500) if asking.questionnaire else None
    return lines(f"⏳ Waiting for your answer {time}", question, PAUSED)


PART = Reminders
