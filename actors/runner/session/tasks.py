"""Work that goes on in the background, after the answer."""

from dataclasses import replace
from typing import TYPE_CHECKING

from actors.runner.engines.events import (
    HooksChanged,
    Task,
    TaskEnded,
    TasksChanged,
    WakeupSet,
)
from actors.runner.session.batch import Batch, BatchChanged, BatchFinished, Tracked
from actors.runner.session.closing import UNEXPECTED, Closing, WorkStopped
from actors.runner.session.inputs import Exited, Tick
from actors.runner.session.part import Part
from actors.runner.session.turn import Ended
from actors.system.clock import earliest
from messages.background import StopTask, TasksRunning
from messages.base import short_id

if TYPE_CHECKING:
    from actors.runner.session.session import Session

STATUS_DELAY = 1.0  # the answer goes first, and a task that ends with it needs no status message
REPORT_SECONDS = 5.0  # for the agent to wake and say what came of its work


class Tasks(Part):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.known: dict[str, Tracked] = {}  # by the engine's id
        self.batch: Batch | None = None  # until all of it has ended and been reported
        self.wakes_at: float | None = None
        self.hooks: tuple[str, ...] = ()
        self._show_at: float | None = None
        self._settle_at: float | None = None
        self._stopped: WorkStopped | None = None
        self._agents: set[str] = set()  # those that have worked since the last turn's end

    @property
    def running(self) -> list[Task]:
        return [each.task for each in self.batch.running] if self.batch else []

    @property
    def output_files(self) -> list[str]:
        return [task.output_file for task in self.running if task.output_file]

    def holds_open(self) -> bool:
        return bool(self.running) or self._settle_at is not None

    def due(self) -> float | None:
        return earliest([self._show_at, None if self.session.turns.current else self._settle_at])

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case TasksChanged() if session.lifetime.is_open:
                self._list(news.tasks)
            case TaskEnded() if session.lifetime.is_open and news.id in self.known:
                self._judge(self.known[news.id], news)
            case WakeupSet():
                self.wakes_at = news.at
            case HooksChanged():
                self.hooks = news.running
                if news.has_feedback and session.lifetime.is_open:
                    self._settle_at = session.now + REPORT_SECONDS
            case StopTask():
                self._stop(news.key)
            case Ended() if session.lifetime.is_open:
                self._after_turn(news)
            case Tick():
                self._tick()
            case Closing():
                self._end_all(news.reason)
            case Exited() if session.lifetime.is_open:
                self._end_all(UNEXPECTED, news)
            case Exited() if self._stopped:
                session.tell(replace(self._stopped, exited=news))

    def show(self) -> None:
        """Send the status message now, if it is about to be sent."""
        is_due, self._show_at, batch = self._show_at is not None, None, self.batch
        if is_due and batch and batch.running:
            batch.is_shown = batch.prompt.options.progress.show_background_tasks
            self.changed(batch)

    def changed(self, batch: Batch) -> None:
        self.session.tell(BatchChanged(batch))

    def _list(self, tasks: tuple[Task, ...]) -> None:
        before, listed = [task.id for task in self.running], {task.id for task in tasks}
        for task in tasks:
            if task.id in before:
                tracked = self.known[task.id]
                self._agents |= {task.id} if task.tokens > tracked.task.tokens else set()
                tracked.task = task.but(tokens=max(task.tokens, tracked.task.tokens))
            else:
                self._begin(task)
        for task_id in before:
            if task_id not in listed:
                self.known[task_id].ended_at = self.session.now
                self._settle_at = self.session.now + REPORT_SECONDS
        if self.batch and listed != set(before):
            self._tell_chat(self.batch)
            if not self.session.turns.current:
                self._show_soon()

    def _begin(self, task: Task) -> None:
        session, batch, again = self.session, self.batch, self.known.get(task.id)
        if not (prompt := again.prompt if again else session.turns.latest):
            return
        if again and again.batch is batch:  # an agent that was woken by its own task
            again.task, again.ended_at, again.verdict = task, None, "done"
            again.is_heard = again.is_reported = again.is_stopping = False
            return
        key = short_id(session.seed, session.lines_read, task.id)
        if not batch or not (batch.running or batch.owes_push):
            batch = self.batch = Batch(f"tasks:{key}", prompt)
        self.known[task.id] = Tracked(key, task, prompt, session.now, batch)
        batch.tasks.append(self.known[task.id])

    def _judge(self, tracked: Tracked, ended: TaskEnded) -> None:
        tracked.verdict = ended.verdict
        self._agents |= {ended.id} if ended.tokens > tracked.task.tokens else set()
        tracked.task = tracked.task.but(tokens=ended.tokens or tracked.task.tokens)
        if tracked.ended_at is not None:
            self.changed(tracked.batch)

    def _stop(self, key: str) -> None:
        for tracked in self.batch.running if self.batch else ():
            if tracked.key == key and not tracked.is_stopping:
                tracked.is_stopping = self.session.dialect.stop_task(tracked.task.id)

    def _after_turn(self, ended: Ended) -> None:
        ended.background_agents, self._agents = len(self._agents), set()
        if self.running:
            self._show_soon()
        if self._settle_at is not None:  # another wake-up may be waiting behind this turn
            self._settle_at = self.session.now + REPORT_SECONDS

    def _show_soon(self) -> None:
        if self.batch and not self.batch.is_shown and self._show_at is None:
            self._show_at = self.session.now + STATUS_DELAY

    def _tick(self) -> None:
        if self._show_at is not None and self._show_at <= self.session.now:
            self.show()
        if self.is_due:
            self._settle()

    def _settle(self) -> None:
        self._settle_at = None
        if self.batch and not self.running:
            batch, self.batch = self.batch, None
            if batch.owes_push:
                batch.has_pushed = True
                self.session.tell(BatchFinished(batch))

    def _end_all(self, reason: str, exited: Exited | None = None) -> None:
        session, batch = self.session, self.batch
        stopped = [t for t in batch.tasks if self._is_cut_short(t, exited)] if batch else []
        for tracked in batch.running if batch else ():
            tracked.ended_at, tracked.verdict = session.now, "stopped"
        prompt = stopped[0].prompt if stopped else session.turns.latest
        if prompt and (stopped or self.hooks):
            tasks = [each.task for each in stopped]
            self._stopped = WorkStopped(prompt, reason, tasks, self.hooks, exited)
            session.tell(self._stopped)
        if batch:
            if stopped:
                batch.reason, batch.has_pushed = reason, True
            self._tell_chat(batch)
        self.wakes_at, self.hooks, self._show_at = None, (), None
        self._settle()

    def _is_cut_short(self, tracked: Tracked, exited: Exited | None) -> bool:
        if tracked.ended_at is None:
            return True
        # A dying engine may first report its tasks as stopped.
        is_recent = exited is not None and self.session.now - tracked.ended_at < REPORT_SECONDS
        return is_recent and tracked.verdict == "stopped" and not tracked.is_stopping

    def _tell_chat(self, batch: Batch) -> None:
        prompt, keys = batch.prompt, tuple(each.key for each in batch.running)
        runner, only_from = self.session.runner, prompt.only_from
        self.session.post(
            TasksRunning(place=prompt.place, runner=runner, keys=keys, only_from=only_from)
        )
        self.changed(batch)
