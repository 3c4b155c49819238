"""Turns that the agent begins by itself: what woke it, and whether that is worth a message."""

from typing import TYPE_CHECKING

from actors.runner.engines.events import ActionEnded, TurnEnded, TurnStarted, WakeupSet
from actors.runner.session.batch import MAX_LABEL, Batch, Tracked
from actors.runner.session.turn import Ended, Turn
from actors.runner.session.wording import agent_name, listed
from messages.base import short_id
from messages.phrases import clipped
from messages.runs import Prompt

if TYPE_CHECKING:
    from actors.runner.session.session import Session

MAX_FOLDED, FREE_LOOKS = 300, 3  # characters, and reads or searches, of a turn that may fold
MAX_STATUS, ROW_LENGTH = 3500, 150  # characters of a status message, and of one of its rows at most


class Wakes:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._wakeup_prompt: Prompt | None = None
        self._about: list[Tracked] = []  # the tasks that woke it this time

    def hear(self, news: object) -> None:
        match news:
            case ActionEnded() if batch := self._session.tasks.batch:
                for tracked in batch.ended:  # the news comes with a tool's result
                    tracked.is_heard = True
            case WakeupSet(at=float()):
                self._wakeup_prompt = self._session.turns.latest

    def begin(self, started: TurnStarted, latest: Prompt) -> Turn:
        session, waker, prompt = self._session, started.waker, latest
        self._about = []
        if waker == "schedule":
            prompt = self._wakeup_prompt or latest
        elif waker == "unknown" and (batch := session.tasks.batch):
            monitors = [each for each in batch.running if each.task.kind == "monitor"]
            finished = [each for each in batch.ended if _is_news(each)]
            if about := finished or monitors:
                self._about, waker = about, "task" if finished else "monitor"
                prompt = about[0].prompt
        turn_id = short_id(session.seed, session.lines_read)
        turn = Turn(turn_id, prompt.but(notes=(), retries=0), session.now, "", waker)
        turn.has_started, turn.cause = True, self._heading(turn, started.cause)
        return turn

    def identify(self, turn: Turn, event: TurnEnded) -> None:
        """Only the turn's end says for sure which task woke the agent."""
        tracked = self._session.tasks.known.get(event.task_id or "")
        if tracked and (turn.waker != "task" or tracked not in self._about):
            self._about, turn.waker = [tracked], "task"
            turn.prompt = turn.prompt.but(reply_to=self._reply_target(turn, tracked))
            turn.cause = self._heading(turn)

    def place(self, ended: Ended) -> None:
        """Fold it into the status message, or else decide whether its message is pushed."""
        tasks, turn = self._session.tasks, ended.turn
        batch = tasks.batch
        if turn.cause is None:
            if batch and not batch.running and not any(map(_is_news, batch.ended)):
                batch.has_pushed = True  # this answer has told of them
            return
        tasks.show()
        about, self._about = self._about, []
        first_reports = [t for t in about if t.ended_at is not None and not t.is_reported]
        if ended.is_shown and batch and self._may_fold(ended, batch, first_reports):
            ended.is_folded = True
            self._fold(ended.answer.strip(), batch, about)
            tasks.changed(batch)
        elif ended.is_shown:
            is_routine = turn.waker == "monitor" or (turn.waker == "task" and not first_reports)
            is_first = batch is not None and not batch.has_pushed and _consolidates(batch)
            ended.is_silent = is_routine and not is_first and not _needs_attention(ended)
            if batch and not ended.is_silent:
                batch.has_pushed = True
        for tracked in first_reports:
            tracked.is_heard, tracked.is_reported = True, not ended.is_empty

    def _reply_target(self, turn: Turn, tracked: Tracked) -> int | str | None:
        is_here = tracked.prompt.place == turn.prompt.place
        return (tracked if is_here else turn).prompt.reply_to

    def _heading(self, turn: Turn, hook: str = "") -> str:
        labels = [clipped(each.task.label, MAX_LABEL) for each in self._about]
        match turn.waker:
            case "task" if len(labels) > 1:
                return f"🔔 {len(labels)} background tasks finished — {listed(labels)}"
            case "task" if labels:
                return f"🔔 Background task finished — {labels[0]}"
            case "monitor" if labels:
                return f"📡 Monitor — {listed(labels)}"
            case "schedule":
                return "⏰ Scheduled wake-up"
            case "hook":
                return f"🪝 Hook feedback — {hook}"
        return f"🔔 {agent_name(turn.prompt.options)} continued"

    def _may_fold(self, ended: Ended, batch: Batch, first_reports: list[Tracked]) -> bool:
        turn = ended.turn
        calls = [r.action for r in turn.rows.values() if r.action.kind != "note" or r.action.tool]
        only_looks = all(call.kind in ("read", "search") or call.only_looks for call in calls)
        folded = [*batch.remarks, *(reply for each in batch.tasks for reply in each.replies)]
        length = ROW_LENGTH * len(batch.tasks) + sum(len(each) + 6 for each in folded)
        return (
            _consolidates(batch)
            and turn.prompt.place == batch.prompt.place
            and not _needs_attention(ended)
            and turn.waker != "hook"
            and only_looks
            and len(calls) <= FREE_LOOKS
            and len(ended.answer.strip()) <= MAX_FOLDED
            and length + len(ended.answer) <= MAX_STATUS
            and not (first_reports and not batch.running)
        )

    def _fold(self, words: str, batch: Batch, about: list[Tracked]) -> None:
        is_about_one = len(about) == 1 or any(each.ended_at is not None for each in about)
        if is_about_one and about[-1].batch is batch:
            if words not in about[-1].replies:
                about[-1].replies.append(words)
        elif words not in batch.remarks:
            batch.remarks.append(words)
            if batch.running:
                batch.interim_remarks = len(batch.remarks)


def _is_news(tracked: Tracked) -> bool:
    return not tracked.is_heard and not tracked.is_stopping


def _consolidates(batch: Batch) -> bool:
    return batch.is_shown and batch.prompt.options.progress.consolidate_wake_turns


def _needs_attention(ended: Ended) -> bool:
    turn = ended.turn
    asks = turn.has_asked or ended.answer.rstrip(" \n*_)").endswith("?")
    return ended.outcome != "done" or asks or bool(turn.footnotes or turn.cost_mark or turn.steers)
