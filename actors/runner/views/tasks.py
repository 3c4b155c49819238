"""Background tasks: their block in a progress message, and their own status message."""

from collections import Counter
from collections.abc import Iterator

from actors.runner.session.batch import MAX_LABEL, Batch, Tracked
from actors.runner.session.closing import UNEXPECTED
from actors.runner.session.session import Session
from actors.runner.views.footer import resume_line
from messages.background import TasksRunning, Will
from messages.content import Content, Piece, lines, markdown, text
from messages.phrases import amount, clipped, counted, dotted, duration
from messages.screen import Button, Keyboard, Show, Urgency

ICONS = {"agent": "🤖", "shell": "🐚", "monitor": "📡"}
MAX_STEP, MAX_BUTTON = 40, 30
REPAINT_SECONDS = 30.0


def block(batch: Batch, now: float) -> Content:
    running = batch.running
    return lines(f"⏳ background ({len(running)})", *_capped(batch, running, now))


def stop_buttons(batch: Batch) -> Keyboard:
    shown = batch.running[: batch.prompt.options.progress.background_tasks_max_rows]
    return tuple(
        (Button(label=f"⏹ Stop {clipped(each.task.label, MAX_BUTTON)}", data=f"task:{each.key}"),)
        for each in shown
    )


def status(batch: Batch, session: Session, now: float) -> Show:
    remarks = batch.remarks[batch.interim_remarks if batch.has_succeeded else 0 :]
    body = lines(
        header(batch),
        *_capped(batch, batch.running, now),
        *_capped(batch, batch.ended, now),
        *(text("💬 ", markdown(remark)) for remark in remarks),
    )
    return Show(
        key=batch.key,
        place=batch.prompt.place,
        body=body,
        foot=resume_line(batch.prompt.options, session),
        buttons=stop_buttons(batch),
        urgency=Urgency.NOTICE,
        silent=True,
        reply_to=batch.prompt.reply_to,
    )


def finished(batch: Batch, session: Session) -> Show:
    """The notification for a batch that has had none."""
    show = status(batch, session, session.now)
    return show.but(key=f"{batch.key}:done", body=text(header(batch)), silent=False)


def will(batch: Batch | None, session: Session) -> Will:
    """Whatever becomes of the session, nothing goes on saying that its tasks run."""
    if not batch or not batch.running:
        return Will()
    none_left = TasksRunning(place=batch.prompt.place, runner=session.runner)
    if not batch.is_shown:
        return Will(mail=(none_left,))
    lost = batch.as_if_stopped(UNEXPECTED, session.now)
    return Will(mail=(none_left, status(lost, session, session.now)))


def header(batch: Batch) -> str:
    total, verdicts = len(batch.tasks), Counter(each.verdict for each in batch.ended)
    tally = [f"{verdicts[v]} {v}" for v in ("done", "failed", "stopped") if verdicts[v]]
    if batch.running:
        return dotted(f"⏳ background ({len(batch.running)})", *tally)
    if batch.has_succeeded:
        return "✅ background task done" if total == 1 else f"✅ all {total} background tasks done"
    mark = "⏹️" if verdicts["stopped"] else "❌"
    reason = f" ({batch.reason})" if batch.reason else ""
    return dotted(f"{mark} background tasks ended", *tally) + reason


def _capped(batch: Batch, tasks: list[Tracked], now: float) -> Iterator[Piece]:
    """The cap never hides a task that the agent has said something about."""
    most = batch.prompt.options.progress.background_tasks_max_rows
    shown = [each for index, each in enumerate(tasks) if index < most or each.replies]
    for each in shown:
        yield _row(each, now)
        yield from (text("   ↳ ", markdown(reply)) for reply in each.replies)
    if len(shown) < len(tasks):
        yield f"+{len(tasks) - len(shown)} more"


def _row(tracked: Tracked, now: float) -> str:
    task, label = tracked.task, clipped(tracked.task.label, MAX_LABEL)
    elapsed = duration((tracked.ended_at or now) - tracked.began_at).replace(" ", "")
    tokens = f"{amount(task.tokens)} tok" if task.tokens else None
    if tracked.ended_at is None:
        tools = counted(task.tool_calls, "tool") if task.tool_calls else None
        step = clipped(task.step, MAX_STEP)
        return dotted(f"{ICONS[task.kind]} {label}", elapsed, tokens, tools, step)
    names = {"done": f"✅ {label}", "failed": f"❌ {label} failed", "stopped": f"⏹️ {label} stopped"}
    return dotted(names[tracked.verdict], elapsed, tokens)
