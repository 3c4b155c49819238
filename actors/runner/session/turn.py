"""One stretch of an agent's work, which ends in one answer."""

from dataclasses import dataclass, field
from typing import Literal

from actors.runner.engines.events import Action, Waker
from actors.runner.session.footprint import Footprint
from actors.runner.session.part import Happening
from messages.runs import Outcome, Prompt, Usage

KEPT_ROWS = 50  # the most that `max_actions` can show; rows that are still open stay too


@dataclass
class Row:
    action: Action
    began_at: float
    state: Literal["running", "updated", "done", "failed"] = "running"
    exit_code: int | None = None
    output_size: int | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("running", "updated")


@dataclass
class Turn:
    id: str
    prompt: Prompt  # if the agent began it by itself, the latest prompt before it
    began_at: float
    cause: str | None = None  # its heading, if the agent began it by itself
    waker: Waker = "unknown"
    has_started: bool = False  # the engine has given a sign of life
    rows: dict[str, Row] = field(default_factory=dict)
    steps: int = 0
    footprint: Footprint = field(default_factory=Footprint)  # of the actions that have ended
    words: list[str] = field(default_factory=list)  # of the message being written
    first_wrote_at: float | None = None
    steers: list[Prompt] = field(default_factory=list)
    plan: str = ""  # the one that was approved
    footnotes: list[str] = field(default_factory=list)
    has_asked: bool = False
    ends_with_tool_result: bool = False
    cost_mark: str = ""  # how it stands against a budget
    is_cost_estimated: bool = False
    version: int = 0  # grows whenever it would look different

    def continuation(self) -> Prompt:
        fresh = {"images": (), "steer": False, "notes": (), "retries": 0}
        return self.prompt.but(id=self.id, text="continue", **fresh)

    def add(self, action: Action, now: float) -> Row:
        self.version += 1
        if row := self.rows.get(action.id):
            is_news = row.is_open and action.kind not in ("shell", "edit")  # those only fill in
            row.action, row.state = action, "updated" if is_news else row.state
            return row
        row = self.rows[action.id] = Row(action, now)
        self.steps += 1
        if len(self.rows) > 2 * KEPT_ROWS and self.steps % KEPT_ROWS == 0:
            old = list(self.rows.items())[:-KEPT_ROWS]
            for key in [key for key, each in old if not each.is_open]:
                del self.rows[key]
        return row


@dataclass
class Began(Happening):
    turn: Turn


@dataclass
class Ended(Happening):
    turn: Turn
    outcome: Outcome
    answer: str = ""
    error: str = ""  # or why it was cancelled or interrupted
    usage: Usage = field(default_factory=Usage)
    advice: str = ""  # on its error, from a part that knows more than the error's text
    background_agents: int = 0  # whose cost is part of its own
    is_folded: bool = False  # another message tells it
    is_silent: bool = False

    @property
    def is_shown(self) -> bool:
        turn = self.turn
        is_captured = turn.prompt.is_captured and turn.cause is None and self.outcome == "done"
        return not (self.is_empty or self.is_folded or is_captured)

    @property
    def is_empty(self) -> bool:
        """The agent woke up and had nothing to say."""
        return self.turn.cause is not None and self.outcome == "done" and not self.answer

    @property
    def key(self) -> str:
        """Of the message that tells it."""
        is_pushed = self.turn.prompt.options.final_notify and self.outcome != "cancelled"
        return f"{'final' if is_pushed else 'progress'}:{self.turn.id}"


@dataclass
class Notice(Happening):
    key: str
    prompt: Prompt  # that it replies to
    words: str
    is_silent: bool = False
