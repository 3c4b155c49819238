"""The failures that the bridge gets past by itself, by prompting again."""

from actors.runner.engines.events import TurnEnded
from actors.runner.session.inputs import Exited
from actors.runner.session.turn import Turn

LOST_SIGNS = (
    "no rollout found",
    "thread/resume failed",
    "session not found",
    "no session found",
    "failed to load on resume",
)
IDLE_STREAMS = {
    "stalled": (
        "Type A: the model's stream stalled mid-generation. If that keeps happening, raise "
        "claude_stream_idle_timeout_ms under [watchdog]."
    ),
    "unanswered": (
        "Type B: the API never began to answer, which points to an outage upstream. Raising the "
        "timeout will not help; try again later."
    ),
}


def after_exit(turn: Turn, exited: Exited) -> str | None:
    """The notice for a retry, if the engine just left after a tool's result."""
    options = turn.prompt.options
    has_left = exited.code == 0 and not exited.reason and turn.ends_with_tool_result
    if not (has_left and options.info.is_agent and options.auto_continue.enabled):
        return None
    words = f"Auto-resuming session after upstream {options.info.title} event"
    return _notice(turn, words, options.auto_continue.max_retries)


def after_error(turn: Turn, event: TurnEnded) -> str | None:
    """The notice for a retry, if the model's stream stalled."""
    watchdog, budget = turn.prompt.options.watchdog, turn.prompt.options.budget
    limit = budget.max_cost_per_run if budget.enabled else None
    is_spent = limit is not None and (event.usage.cost or 0) >= limit
    if event.idle_stream != "stalled" or not watchdog.stream_idle_auto_retry or is_spent:
        return None
    words = "Stream stalled mid-generation — resuming"
    return _notice(turn, words, watchdog.stream_idle_max_retries)


def says_session_is_lost(turn: Turn, error: str) -> bool:
    return not turn.steps and not turn.words and any(sign in error.lower() for sign in LOST_SIGNS)


def _notice(turn: Turn, words: str, most: int) -> str | None:
    attempt = turn.prompt.retries + 1
    # Nobody knows how much of a steer the agent has seen, so its sender must decide.
    if attempt > most or turn.steers:
        return None
    return f"🔁 {words}{f' (attempt {attempt})' if attempt > 1 else ''}"
