"""A run that nobody attends never waits for a tap, and says what it was denied."""

from collections import Counter
from typing import TYPE_CHECKING

from actors.runner.engines.events import ApprovalAsked, Decision, PlanProposed, Request
from actors.runner.session.part import Part
from actors.runner.session.turn import Ended
from messages.runs import Prompt
from messages.schedules import RequestDenied

if TYPE_CHECKING:
    from actors.runner.session.session import Session

NOBODY = "This run is unattended, so nobody can approve or answer anything. Do not ask again. "
REPORT = "Do what you can without it, and finish with a report that says what was left undone."
PLAN = "Finish with your plan as visible text, for the user to read later."
ASSUME = "Choose sensible defaults, and state your assumptions in your report."


class Unattended(Part):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._denied = Counter[str]()  # since the last answer

    def decides(self, request: Request, prompt: Prompt) -> Decision | None:
        is_plan = isinstance(request, PlanProposed)
        if not prompt.unattended or (is_plan and prompt.options.mode == "plan-auto"):
            return None
        if isinstance(request, ApprovalAsked):
            tool, advice = request.action.tool or request.action.kind, REPORT
        else:
            tool, advice = ("plan", PLAN) if is_plan else ("question", ASSUME)
        if not self._denied:
            self._tell_first(tool, prompt)
        self._denied[tool] += 1
        return Decision(allow=False, reason=NOBODY + advice, is_final=True)

    def on(self, news: object) -> None:
        if not (isinstance(news, Ended) and self._denied and news.turn.prompt.unattended):
            return
        counts = (f"{tool} ×{n}" if n > 1 else tool for tool, n in self._denied.items())
        news.turn.footnotes.append(
            f"🔒 unattended ({news.turn.prompt.trigger}) · "
            f"denied {', '.join(counts)} — nobody to approve"
        )
        self._denied.clear()

    def _tell_first(self, tool: str, prompt: Prompt) -> None:
        self.session.rows.note("unattended", f"🔒 Unattended run — denied {tool}")
        if turn := self.session.turns.current:
            denied = RequestDenied(
                place=prompt.place,
                trigger=prompt.trigger or "",
                engine=prompt.options.engine,
                tool=tool,
                key=Ended(turn, "done").key,
            )
            self.session.post(denied)


PART = Unattended
