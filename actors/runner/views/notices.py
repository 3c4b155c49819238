"""What a session says outside its turns, above all when its end cuts work short."""

import signal
from collections.abc import Iterator

from actors.runner.session import closing
from actors.runner.session.batch import MAX_LABEL
from actors.runner.session.closing import WorkStopped, signal_of
from actors.runner.session.inputs import Exited
from actors.runner.session.session import Session
from actors.runner.session.turn import Notice
from actors.runner.session.wording import agent_name, listed, minutes
from actors.runner.views.footer import resume_line
from messages.base import short_id
from messages.content import lines, text
from messages.phrases import clipped, counted
from messages.screen import Show, Urgency

RESUMABLE = "↩️ Reply to continue in the same session."
UNCLEAN = (
    "⚠️ The session didn't stop cleanly, so its last work may be partial. "
    "Reply to continue; if it cannot be resumed, a fresh session starts."
)
LIMITS = {closing.TIME_LIMIT: "at the session time limit", closing.BUDGET: "at the cost budget"}
MOVED_ON = (closing.NEW_SESSION, closing.SETTINGS_CHANGED, closing.LOOP_DUE)


def notice(told: Notice, session: Session) -> Show:
    """A reply to it continues the session, like a reply to an answer."""
    options = told.prompt.options
    return Show(
        key=f"notice:{told.key}",
        place=told.prompt.place,
        body=text(told.words),
        foot=lines(options.tag(), resume_line(options, session)),
        urgency=Urgency.NOTICE,
        silent=told.is_silent,
        reply_to=told.prompt.reply_to,
    )


def work_stopped(stopped: WorkStopped, session: Session) -> Iterator[Show]:
    exited, key = stopped.exited, short_id(session.seed, "stopped", stopped.exited is None)
    if not exited:
        words = "\n".join(filter(None, [_closing(stopped), _lost_hooks(stopped)]))
        yield notice(Notice(key, stopped.prompt, words), session)
    elif stopped.reason == closing.UNEXPECTED:
        said = [_unexpected(stopped, exited), _lost_hooks(stopped), _way_on(exited)]
        yield notice(Notice(key, stopped.prompt, "\n".join(filter(None, said))), session)
    elif stopped.tasks and stopped.reason not in MOVED_ON:
        yield notice(Notice(key, stopped.prompt, _way_on(exited), is_silent=True), session)


def _closing(stopped: WorkStopped) -> str | None:
    if not stopped.tasks:
        return None
    tasks, names = counted(len(stopped.tasks), "background task"), _names(stopped)
    hold = closing.longest_hold(stopped.prompt.options)
    limits = LIMITS | {closing.HOLD_LIMIT: f"with no progress for {minutes(hold)} min"}
    if limit := limits.get(stopped.reason):
        them = "it" if len(stopped.tasks) == 1 else "them"
        return f"⏳ Closing session — {tasks} still running {limit}: {names}. Stopping {them}."
    if stopped.reason == closing.SETTINGS_CHANGED:
        return f"⚙️ Settings changed — stopping {tasks}: {names}."
    if stopped.reason == closing.STOPPED:
        return f"🔄 The bridge is stopping — stopping {tasks}: {names}."
    return f"⏹ Stopped {tasks} ({stopped.reason}): {names}."


def _unexpected(stopped: WorkStopped, exited: Exited) -> str:
    how = closing.KEEPER_REASONS.get(exited.reason) or closing.UNSEEN
    if not exited.reason and exited.code is not None:
        ended_by = signal_of(exited)
        how = f"exit {128 + ended_by if ended_by else exited.code}"
        how = f"terminated by {ended_by.name} / {how}" if ended_by else how
    words = f"⚠️ The {agent_name(stopped.prompt.options)} session ended unexpectedly ({how})"
    if not (count := len(stopped.tasks)):
        return f"{words}."
    tasks = f"{counted(count, 'background task')} {'was' if count == 1 else 'were'}"
    return f"{words} — {tasks} stopped: {_names(stopped)}."


def _lost_hooks(stopped: WorkStopped) -> str | None:
    if not stopped.hooks:
        return None
    hooks, events = counted(len(stopped.hooks), "background hook"), sorted(set(stopped.hooks))
    return f"🪝 Closing session — {hooks} still running ({listed(events)}). Any feedback is lost."


def _way_on(exited: Exited) -> str:
    return UNCLEAN if exited.code is None or signal_of(exited) is signal.SIGKILL else RESUMABLE


def _names(stopped: WorkStopped) -> str:
    return listed([clipped(task.label, MAX_LABEL) for task in stopped.tasks])
