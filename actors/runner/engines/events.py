"""What any engine can tell us, and what we can answer."""

from typing import Literal

from messages.base import Frozen
from messages.runs import Catalogue, Usage

ActionKind = Literal["shell", "edit", "read", "search", "web", "subagent", "mcp", "tool", "note"]
TaskVerdict = Literal["done", "failed", "stopped"]
Waker = Literal["unknown", "task", "monitor", "schedule", "hook"]


class Event(Frozen):
    pass


class Described(Event):
    """Facts about the session. Those left out stay as they were."""

    session_id: str | None = None
    model: str | None = None
    catalogue: Catalogue | None = None
    context_used: int | None = None  # tokens; negative when no longer known
    context_window: int | None = None


class SessionLost(Event):
    """The session that was to be resumed does not exist."""


class TurnStarted(Event):
    """The agent has begun to work, for a prompt or of its own accord."""

    waker: Waker = "unknown"
    cause: str = ""  # for a hook, the event that ran it


class Steered(Event):
    """A prompt sent in mid-turn has reached the agent."""

    prompt_id: str


class Wrote(Event):
    """Words for the user. `is_new` begins another message."""

    text: str
    is_new: bool = False


class Change(Frozen):
    path: str
    kind: Literal["add", "update", "delete"] = "update"
    diff: str = ""  # lines that begin with `-`, `+` or a space


class Action(Event):
    """A tool has started. The same id again updates it."""

    id: str
    kind: ActionKind
    tool: str = ""  # such as `Bash` or `grep`; for MCP, `server:tool`
    subject: str = ""  # the command, path, pattern, query or description
    changes: tuple[Change, ...] = ()
    fires_in: float | None = None  # seconds, if it schedules a wake-up
    watches_for: float | None = None  # seconds, if it starts a monitor
    only_looks: bool = False  # at a background task's output


class ActionEnded(Event):
    id: str
    ok: bool = True
    exit_code: int | None = None
    output_size: int | None = None


class Request(Event):
    """The agent waits until this is answered."""

    id: str


class ApprovalAsked(Request):
    action: Action
    arguments: str = ""  # all of them, for a tool that is neither a command nor an edit
    reason: str = ""
    scope: str = ""  # what allowing it for the session covers; empty if that is not on offer
    agent: str = ""  # the subagent that asks


class PlanProposed(Request):
    plan: str
    afterwards: str = ""  # what will still be asked, once it is approved


class Choice(Frozen):
    label: str
    description: str = ""


class Question(Frozen):
    text: str
    choices: tuple[Choice, ...] = ()
    is_multiple: bool = False


class QuestionsAsked(Request):
    questions: tuple[Question, ...]


class Withdrawn(Event):
    id: str


class Decision(Frozen):
    allow: bool
    for_session: bool = False
    covers_repeats: bool = False  # false on cards that an older version showed
    reason: str = ""  # for the agent
    is_final: bool = False  # a refusal that another try would not change
    answers: tuple[tuple[str, ...], ...] = ()  # for each question, the labels or the typed text


class ScheduleAsked(Event):
    """The agent wants to be woken later, or no longer. It waits for a `Decision`."""

    id: str
    kind: Literal["cron", "wakeup", "delete"]
    prompt: str = ""
    cron: str = ""
    is_recurring: bool = True
    delay: float = 0


class Warned(Event):
    text: str
    is_mild: bool = False
    lasts: bool = False  # it belongs under the answer too
    log_as: str = ""


class Retrying(Event):
    attempt: int | None = None
    attempts: int | None = None
    delay: float | None = None
    status: int | None = None
    error: str = ""
    unanswered_for: float | None = None  # seconds, if the API sent nothing at all


class Safeguarded(Event):
    """The provider's safeguards stopped a response."""

    outcome: Literal["retried", "switched", "stopped"]
    model: str = ""
    fallback: str = ""  # the model that it switched to
    guidance: str = ""  # an address


class ModelSwitched(Event):
    old: str
    new: str
    reason: str = ""


class CapReached(Event):
    """A limit that waiting may not lift."""

    name: str  # such as `Opus limit reached`


class Compacting(Event):
    pass


class Compacted(Event):
    before: int | None = None
    after: int | None = None
    is_manual: bool = False
    error: str | None = None


class QuotaReported(Event):
    """One window of a subscription's quota."""

    window: str = ""  # such as `5h` or `7-day`
    percent: float | None = None
    resets_at: float | None = None
    status: Literal["fine", "warning", "rejected"] = "fine"


class Task(Frozen):
    id: str
    kind: Literal["agent", "shell", "monitor"]
    label: str
    timeout: float | None = None  # seconds, as the agent declared
    output_file: str = ""
    tokens: int = 0
    tool_calls: int = 0
    step: str = ""
    is_in_tool: bool = False


class TasksChanged(Event):
    """All the work that now runs in the background."""

    tasks: tuple[Task, ...]


class TaskEnded(Event):
    """How it went. A task that leaves the list without this is taken to be done."""

    id: str
    verdict: TaskVerdict
    tokens: int = 0


class WakeupSet(Event):
    """When the agent will next wake itself, if at all."""

    at: float | None


class HooksChanged(Event):
    """The user's hooks that run on after their turn, by the event that ran each."""

    running: tuple[str, ...]
    has_feedback: bool = False  # the one that ended is about to wake the agent


class TurnEnded(Event):
    answer: str = ""
    error: str | None = None
    usage: Usage = Usage()
    prompt_ids: tuple[str, ...] | None = None  # those that it answers; None for all that were sent
    task_id: str | None = None  # of the background task whose end began the turn
    idle_stream: Literal["stalled", "unanswered"] | None = None  # if the model's stream timed out
