"""Snapshots of a folder around each turn, and the diffs and undos that they allow."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from actors.guards.paths import Fence
from actors.jobs.git import GitError
from actors.jobs.snapshots import views
from actors.jobs.snapshots.authorship import Doings
from actors.jobs.snapshots.history import History, Plan
from actors.jobs.snapshots.patch import counted_files, patches_of
from actors.jobs.snapshots.records import Change, Remark
from actors.jobs.snapshots.survey import TooLargeError
from actors.jobs.table import perform
from actors.system.logs import log
from actors.system.store import UnreadableError, set_aside
from config.paths import Paths
from config.settings import Config
from messages.base import Message, short_id
from messages.content import text
from messages.review import (
    CloseChange,
    OfferUndo,
    OpenChange,
    Review,
    ReviewAsked,
    ShowDiff,
    TakeSnapshot,
    Undo,
    Undone,
)
from messages.screen import Show
from messages.system import Invocation

NICENESS = 10
UNCHANGED = "The last turn changed no files."
FAILURES = (GitError, TooLargeError, OSError, sqlite3.OperationalError)


@perform.register
def review_gently(work: Review, config: Config, invocation: Invocation) -> list[Message]:
    os.nice(max(0, NICENESS - os.nice(0)))  # this job's own process, and the git that it starts
    return review(work, config, invocation.paths)


def review(work: Review, config: Config, paths: Paths) -> list[Message]:
    home = paths.state / "snapshots" / short_id(str(work.folder))
    try:
        with closing(History(home, work.folder, _left_out(work, config, paths))) as history:
            if isinstance(work, ReviewAsked):
                fence = Fence(work.folder, config.telegram.files.deny_globs, paths)
                return list(_answer(work, history, fence))
            return list(_watch(work, history))
    except (*FAILURES, UnreadableError) as error:
        log.warning("review.failed", folder=str(work.folder), error=str(error))
        if isinstance(error, UnreadableError):
            set_aside(home / "history.db")
        return [_reply(work, f"error: {error}")] if isinstance(work, ReviewAsked) else []


def _watch(work: Review, history: History) -> Iterator[Message]:
    place, now = work.place.model_dump_json(), time.time()
    try:
        match work:
            case TakeSnapshot():
                history.snapshot()
            case OpenChange():
                facts = {"place": work.place, "title": work.title, "at": work.at}
                history.begin(Change(id=work.id, turn_id=work.id, **facts), work.asked_at)
            case CloseChange() if history.is_watching(work.id):
                change = history.end(work.id, work.at, Doings(work.edited, work.commands_ran))
                remark = views.LATE if change.is_late else UNCHANGED
                history.remarks[place] = Remark(text="" if change.old else remark, at=now)
                if change.old and work.key:
                    yield views.change_line(change, counted_files(history.vault, change), work.key)
                history.prune(now)
    except FAILURES as error:
        log.warning("snapshot.failed", folder=str(work.folder), error=str(error))
        history.remarks[place] = Remark(text=f"The last turn has no snapshot: {error}.", at=now)


def _answer(work: ReviewAsked, history: History, fence: Fence) -> Iterator[Message]:
    change = history.changes.get(work.id) if work.id else history.latest(work.place)
    last = Remark() if work.id else history.remarks.get(work.place.model_dump_json(), Remark())
    if not change:
        absent = "No changes are kept for that turn." if work.id else "No changes here yet."
        yield _reply(work, last.text or absent)
        return
    remark = f"{last.text} This is from before it." if last.text and last.at > change.at else ""
    if isinstance(work, ShowDiff):
        patches = patches_of(history.vault, change, fence.allows)
        yield from views.diff(_reply(work), change, patches, remark)
    elif isinstance(work, OfferUndo):
        yield views.offer(_reply(work), change, history.plan(change), remark)
    elif isinstance(work, Undo):
        yield from _undo(work, history, change)


def _undo(work: Undo, history: History, change: Change) -> Iterator[Message]:
    reply, plan = _reply(work).but(replaces=work.replaces), history.plan(change)
    chosen = plan.own
    if work.with_doubtful:
        chosen, plan = [*chosen, *plan.doubtful], Plan(changed_since=plan.changed_since)
    if not chosen and work.undo_id not in history.changes:
        yield reply.but(body=views.nothing_to_restore(plan))
        return
    failures = history.undo(change, work.undo_id, chosen)
    undo = history.changes[work.undo_id]
    done = [e for e in history.vault.differences(undo.old, undo.new) if e.path not in failures]
    yield views.undone(reply, undo, done, plan, failures)
    if done:
        note = views.note_for_agent(undo, done)
        yield Undone(place=work.place, undo_id=undo.id, change_id=undo.turn_id, note=note)


def _reply(work: ReviewAsked, words: str = "") -> Show:
    asked = work.asked
    return Show(
        key=f"reply:{asked.id}", place=work.place, body=text(words), reply_to=asked.message_id
    )


def _left_out(work: Review, config: Config, paths: Paths) -> list[bytes]:
    """The bridge's own files, should they be in the folder."""
    folder = work.folder.resolve()
    own = [path.resolve() for path in (paths.state, paths.config, paths.lock)]
    inside = [path.relative_to(folder) for path in own if folder in path.parents]
    outbox = Path(config.telegram.files.outbox_dir)
    return [os.fsencode(path) for path in (*inside, outbox)]
