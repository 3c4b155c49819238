"""Everything that should be on screen, and which write comes next.

Chats proceed side by side. Within a chat, answers go before notices and notices before progress.
"""

import math
from collections import Counter
from collections.abc import MutableMapping
from dataclasses import dataclass, field

from actors.outbox.entry import Entry, Step, Written, next_step
from actors.outbox.outcomes import Done, Failed, Moved, Outcome, Refused, Throttled
from actors.outbox.pacer import Pacer
from actors.outbox.render import Part
from messages.base import Message, Place
from messages.screen import Amend, BacklogChanged, Remove, Show, Urgency
from messages.system import ChatMoved

REMEMBERED_KEYS = 500  # of those that are fully shown; an older one can no longer be changed
MAX_BACKLOG = 1000  # undelivered statements in a chat; past it, the chat refuses new prompts
BACK_OFF = (0.2, 0.5, 1, 2, 3)
CLOSED_CHAT_SECONDS = 600
PATIENCE = 8  # failures for which a write keeps its place in line


@dataclass
class Task:
    """An entry that is not yet as it should be."""

    entry: Entry
    parts: list[Part] | None = None  # rendered once for each version
    in_flight: Step | None = None
    failures: int = 0
    not_before: float = 0
    chat_is_closed: bool = False
    _step: Step | None = field(default=None, repr=False)

    @property
    def keeps_its_place(self) -> bool:
        """While it waits. What is closed to it may be open to others, such as another topic."""
        return self.failures < PATIENCE and not self.chat_is_closed

    def step(self) -> Step | None:
        if self.parts is None:
            self.parts = self.entry.parts()
        if self._step is None or self._step.entry is not self.entry:
            self._step = next_step(self.entry, self.parts)
        return self._step


class Board:
    def __init__(
        self,
        entries: MutableMapping[str, Entry],
        moves: MutableMapping[str, ChatMoved],
        pacer: Pacer,
    ) -> None:
        self._entries, self._moves, self._pacer = entries, moves, pacer
        self._tasks: dict[str, Task] = {}
        self._settled: dict[str, None] = {}
        self._full: set[int] = set()
        self._order = 0
        self._has_changed = True
        self.due: float | None = None
        self.outgoing: list[Message] = []
        for entry in sorted(entries.values(), key=lambda entry: entry.order):
            self._order = entry.order
            if entry.is_settled:
                self._settled[entry.key] = None
            else:
                self._tasks[entry.key] = Task(entry.doubted())

    @property
    def is_writing(self) -> bool:
        return any(task.in_flight for task in self._tasks.values())

    @property
    def is_settled(self) -> bool:
        return all(task.chat_is_closed for task in self._tasks.values())

    def state(self, statement: Show | Amend | Remove) -> None:
        task = self._tasks.get(statement.key)
        entry = task.entry if task else self._entries.get(statement.key)
        if not entry:
            adopted = statement.replaces if isinstance(statement, Show) else None
            written = (Written(message_id=adopted),) if adopted else ()
            entry = Entry(key=statement.key, place=statement.place, written=written)
        match statement:
            case Show():
                entry = entry.but(show=statement)
            case Amend():
                entry = entry.but(amendments=entry.amendments | {statement.label: statement})
            case Remove():
                entry = entry.but(show=None, amendments={})
        keeps_its_turn = task and not isinstance(statement, Remove)
        self._order += 1
        self._update(self._followed(entry if keeps_its_turn else entry.but(order=self._order)))

    def reply_target(self, entry: Entry) -> int | None:
        wanted = entry.show.reply_to if entry.show else None
        if isinstance(wanted, str):
            other = self._entries.get(wanted)
            return other.written[0].message_id if other and other.written else None
        return wanted

    def take(self, now: float) -> list[Step]:
        """The writes to start now. Each must be `finish`ed."""
        if not self._has_changed and (self.due is None or now < self.due):
            return []
        self._has_changed = False
        steps = self._pending_steps()
        busy = {task.in_flight.lane for task in self._tasks.values() if task.in_flight}
        answering = self._oldest_answers()
        taken, due = [], math.inf
        for step in sorted(steps, key=lambda step: (step.urgency, step.entry.order)):
            task, chat_id = self._tasks[step.entry.key], step.entry.place.chat_id
            if step.lane in busy or self._must_wait(step, answering.get(chat_id, math.inf)):
                continue
            if step.action == "delete":  # not counted as a message
                ready_at = max(task.not_before, self._pacer.paused_until(chat_id))
            else:
                ready_at = max(task.not_before, self._pacer.ready_at(chat_id, step.urgency))
            if task.keeps_its_place or ready_at <= now:
                busy.add(step.lane)
            if ready_at > now:
                due = min(due, ready_at)
                continue
            if step.action != "delete":
                self._pacer.take_off(chat_id, step.urgency, now)
            if step.action == "send":
                task.entry = self._entries[step.entry.key] = task.entry.but(unconfirmed=True)
            task.in_flight = step
            taken.append(step)
        self.due = None if due == math.inf else due
        return taken

    def finish(self, step: Step, outcome: Outcome, now: float) -> None:
        task, chat_id = self._tasks[step.entry.key], step.entry.place.chat_id
        task.in_flight, self._has_changed = None, True
        doubtful = isinstance(outcome, Failed) and outcome.may_have_arrived
        entry = task.entry.doubted() if doubtful else task.entry.but(unconfirmed=False)
        if step.action != "delete":
            self._pacer.land(chat_id, now, counted=doubtful or not isinstance(outcome, Failed))
        match outcome:
            case Done() if step.entry.place == entry.place:
                now_there = Written(message_id=outcome.message_id, digest=step.part.digest)
                middle = () if step.action == "delete" else (now_there,)
                before, after = entry.written[: step.index], entry.written[step.index + 1 :]
                task.entry = self._entries[entry.key] = entry.but(written=before + middle + after)
                task.failures = 0
                if step.action == "send":
                    self._reopen(chat_id)
                return
            case Throttled():
                self._pacer.pause(chat_id, now + outcome.seconds)
            case Failed(chat_is_closed=True) if (
                step.urgency is not Urgency.ANSWER and not entry.written
            ):
                entry = entry.but(show=None)  # only answers are worth keeping for it
            case Failed():
                delay = BACK_OFF[min(task.failures, len(BACK_OFF) - 1)]
                task.not_before = now + (CLOSED_CHAT_SECONDS if outcome.chat_is_closed else delay)
                task.failures, task.chat_is_closed = task.failures + 1, outcome.chat_is_closed
            case Refused():
                entry = entry.after(outcome, step)
            case Moved():
                move = ChatMoved(old_id=chat_id, new_id=outcome.new_chat_id)
                self.follow(move)
                self.outgoing.append(move)
        self._update(self._followed(entry))

    def follow(self, move: ChatMoved) -> None:
        """The old group's buttons are dead, so what a run waits on is shown again in the new."""
        if str(move.old_id) in self._moves:
            return
        self._moves[str(move.old_id)] = move
        for entry in list(self._entries.values()):
            if entry.place.chat_id == move.old_id and entry.has_buttons_of_a_run:
                self._update(self._followed(entry))

    def forget_message_ids(self) -> None:
        """Another bot wrote those messages, so this one can neither edit nor delete them."""
        for key in self._settled:
            del self._entries[key]
        self._settled.clear()
        for task in list(self._tasks.values()):
            self._update(task.entry.but(written=()))

    def _pending_steps(self) -> list[Step]:
        steps = []
        for task in [task for task in self._tasks.values() if not task.in_flight]:
            if step := task.step():
                steps.append(step)
            else:
                self._settle(task.entry)
        self._report_backlogs()
        return steps

    def _oldest_answers(self) -> dict[int, float]:
        oldest: dict[int, float] = {}
        for task in self._tasks.values():
            entry = task.entry
            is_answer = entry.show and entry.show.urgency is Urgency.ANSWER and not entry.written
            if is_answer and entry.show and not entry.show.file and not task.chat_is_closed:
                chat_id = entry.place.chat_id
                oldest[chat_id] = min(entry.order, oldest.get(chat_id, math.inf))
        return oldest

    def _must_wait(self, step: Step, oldest_answer: float) -> bool:
        if step.action == "delete":
            return oldest_answer < step.entry.order
        target = step.entry.show.reply_to if step.entry.show else None
        awaited = self._tasks.get(target) if isinstance(target, str) else None
        return awaited is not None and awaited.entry.show is not None and not awaited.entry.written

    def _followed(self, entry: Entry) -> Entry:
        """In a group that has become a supergroup, the old message ids are void."""
        if not (move := self._moves.get(str(entry.place.chat_id))):
            return entry
        show = entry.show and entry.show.but(reply_to=None)
        return entry.but(place=entry.place.but(chat_id=move.new_id), written=(), show=show)

    def _reopen(self, chat_id: int) -> None:
        """A message got through, so someone may have unblocked the bot."""
        for task in self._tasks.values():
            if task.chat_is_closed and task.entry.place.chat_id == chat_id:
                task.not_before, task.chat_is_closed = 0, False

    def _update(self, entry: Entry) -> None:
        entry = self._entries[entry.key] = entry.but(is_settled=False)
        self._settled.pop(entry.key, None)
        task = self._tasks.setdefault(entry.key, Task(entry))
        task.entry, task.parts, self._has_changed = entry, None, True

    def _settle(self, entry: Entry) -> None:
        del self._tasks[entry.key]
        if not entry.show and not entry.amendments:
            del self._entries[entry.key]
            return
        self.outgoing += entry.sequels()
        show = entry.show and entry.show.but(then=())
        self._entries[entry.key] = entry.but(is_settled=True, show=show)
        self._settled[entry.key] = None
        while len(self._settled) > REMEMBERED_KEYS:
            oldest = next(iter(self._settled))
            del self._settled[oldest], self._entries[oldest]

    def _report_backlogs(self) -> None:
        if not self._full and len(self._tasks) < MAX_BACKLOG:
            return
        backlog = Counter(task.entry.place.chat_id for task in self._tasks.values())
        full = {chat_id for chat_id, count in backlog.items() if count >= MAX_BACKLOG}
        for chat_id in full ^ self._full:
            state = "full" if chat_id in full else "clear"
            self.outgoing.append(BacklogChanged(place=Place(chat_id=chat_id), state=state))
        self._full = full
