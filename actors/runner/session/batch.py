"""Background tasks that overlap in time, and so share one status message."""

from dataclasses import dataclass, field, replace

from actors.runner.engines.events import Task, TaskVerdict
from actors.runner.session.part import Happening
from messages.runs import Prompt

MAX_LABEL = 60


@dataclass(eq=False)
class Tracked:
    key: str  # for its button
    task: Task
    prompt: Prompt  # that began the work
    began_at: float
    batch: "Batch" = field(repr=False)
    ended_at: float | None = None
    verdict: TaskVerdict = "done"
    is_stopping: bool = False  # by the user's wish
    is_heard: bool = False  # the agent has learnt of its end, so that will not wake it
    is_reported: bool = False  # the agent has woken for its end
    replies: list[str] = field(default_factory=list)  # folded in under its row


@dataclass(eq=False)
class Batch:
    key: str  # of its status message
    prompt: Prompt
    tasks: list[Tracked] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # folded in, and about no task
    interim_remarks: int = 0  # how many of them came while tasks ran
    reason: str = ""  # why the session's end stopped its tasks
    is_shown: bool = False
    has_pushed: bool = False

    @property
    def running(self) -> list[Tracked]:
        return [each for each in self.tasks if each.ended_at is None]

    @property
    def ended(self) -> list[Tracked]:
        return [each for each in self.tasks if each.ended_at is not None]

    @property
    def has_succeeded(self) -> bool:
        return not self.running and all(each.verdict == "done" for each in self.tasks)

    @property
    def owes_push(self) -> bool:
        """Nobody has been notified of it yet, and not all of it was the user's own doing."""
        is_news = any(not each.is_stopping for each in self.tasks)
        return self.is_shown and is_news and not self.has_pushed

    def as_if_stopped(self, reason: str, now: float) -> "Batch":
        stopped = [replace(each, ended_at=now, verdict="stopped") for each in self.running]
        return replace(self, tasks=[*self.ended, *stopped], reason=reason)


@dataclass
class BatchChanged(Happening):
    batch: Batch


@dataclass
class BatchFinished(Happening):
    """Its end needs a notification of its own."""

    batch: Batch
