"""What the agent is told when a request of its own is not granted."""

from actors.runner.engines.events import PlanProposed, Request

DENIED = (
    "The user denied this request. They see only your visible text, so say what you wanted to do "
    "and why, then ask how they would like to go on."
)
PLAN_DENIED = (
    "The user did not approve this plan. Ask what should change; do not submit it again yet."
)
OUTLINE = (
    "Before deciding, the user wants an outline of the plan as visible text, in 15 lines or more: "
    "the files, the changes, their order and the risks. Write it, then submit the plan again."
)
DISCUSS = "The user wants to discuss the plan. Ask for their feedback, and wait for it."
NO_QUESTIONS = "Questions are switched off. Choose sensible defaults, and state your assumptions."
CLOSING = "The session is closing."


def refusal(verdict: str, request: Request, typed: str) -> str:
    if typed:
        return f"The user denied this request, and said: {typed}"
    denied = PLAN_DENIED if isinstance(request, PlanProposed) else DENIED
    return {"deny": denied, "outline": OUTLINE, "discuss": DISCUSS}.get(verdict, "")
