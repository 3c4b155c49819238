"""What a change and its undo look like in the chat."""

from collections.abc import Iterable, Iterator, Sequence

from actors.jobs.snapshots.history import Plan
from actors.jobs.snapshots.page import page
from actors.jobs.snapshots.patch import FilePatch, body_lines, name_of, summary
from actors.jobs.snapshots.records import Change
from actors.jobs.snapshots.vault import Difference
from messages.content import Content, block, bold, code, lines, paragraphs, text
from messages.phrases import counted, dotted
from messages.review import diff_button, undo_button
from messages.screen import Amend, Attachment, Button, Keyboard, Show

LISTED = 20
SHORT_LINES, SHORT_TEXT = 60, 2500  # a longer diff goes as files
MAX_ATTACHMENT = 10 << 20
LATE = "The agent began before its first snapshot was finished, so this may not be exact."
SHARED = "Another run worked in this folder meanwhile, so some of these may be its changes."
CHANGED_SINCE = "Left alone, because they have changed since:"
MAY_BE_SHARED = "Changed while another run worked in this folder, so they may be its work:"
MAY_BE_ONLY_COPY = "Perhaps not written by this turn, so this may be the only copy:"
MAY_BE_OLDER = (
    "Changed before the snapshot was finished, so these would go back to the snapshot before it, "
    "or to what git has staged, without any edits of yours since:"
)


def change_line(change: Change, patches: list[FilePatch], key: str) -> Amend:
    line = text(dotted(summary(patches), "another run worked here too" * bool(change.shared)))
    return Amend(key=key, place=change.place, label="change", line=line, buttons=_both(change))


def diff(reply: Show, change: Change, patches: list[FilePatch], remark: str) -> Iterator[Show]:
    title = _title(change)
    head = paragraphs(
        remark,
        lines(bold(summary(patches)), title, LATE * change.is_late, SHARED * bool(change.shared)),
    )
    reply = reply.but(buttons=((_undo_button(change),),))
    bodies = ["\n".join(body_lines(patch)) for patch in patches[: LISTED + 1]]
    names = [text(code(patch.name), f" {patch.counts}") for patch in patches]
    joined = "\n".join(bodies)
    if len(patches) <= LISTED and len(joined) <= SHORT_TEXT and joined.count("\n") < SHORT_LINES:
        shown = (lines(name, block(body, "diff")) for name, body in zip(names, bodies, strict=True))
        yield reply.but(body=paragraphs(head, *shown))
        return
    whole = b"".join(patch.text for patch in patches)
    if not whole or len(whole) > MAX_ATTACHMENT:
        is_withheld = all(patch.withheld for patch in patches)
        excuse = "" if is_withheld else "The diff is too large to send."
        yield reply.but(body=paragraphs(head, _listed(names), excuse))
        return
    yield reply.but(body=paragraphs(head, _listed(names)))
    files = {"html": page(title, patches), "diff": whole.decode(errors="replace")}
    for kind, content in files.items():
        file = Attachment(name=f"changes-{change.id[:6]}.{kind}", text=content)
        if kind == "diff" or not reply.place.client:
            yield reply.but(key=f"{reply.key}:{kind}", file=file, buttons=(), silent=True)


def offer(reply: Show, change: Change, plan: Plan, remark: str) -> Show:
    verb = _verb(change)
    if not (plan.own or plan.doubtful):
        return reply.but(body=paragraphs(remark, nothing_to_restore(plan)))
    body = paragraphs(
        remark,
        bold(f"↩️ {verb} “{change.title}”?"),
        LATE * change.is_late,
        _steps(plan.own),
        _section(MAY_BE_SHARED, _steps(plan.shared)),
        _section(MAY_BE_ONLY_COPY, _steps(plan.foreign)),
        _section(MAY_BE_OLDER, _steps(plan.early)),
        _section(CHANGED_SINCE, _names(each.path for each in plan.changed_since)),
        "Type /undo yes to go ahead, or /undo all to include the files listed apart."
        if reply.place.client
        else None,
    )
    everything = f"{verb} all" if plan.own else f"{verb} anyway"
    choices = [(verb, "own", plan.own), (everything, "all", plan.doubtful), ("Keep", "none", True)]
    row = tuple(
        Button(label=label, data=f"restore:{change.id}:{choice}")
        for label, choice, is_offered in choices
        if is_offered
    )
    return reply.but(body=body, buttons=(row,))


def nothing_to_restore(plan: Plan) -> Content:
    if not plan.changed_since and not plan.doubtful:
        return text("Nothing to undo: those files are as they were already.")
    return paragraphs("Nothing was undone.", *_left_alone(plan))


def undone(
    reply: Show, undo: Change, done: list[Difference], left: Plan, failures: dict[bytes, str]
) -> Show:
    failed = [text(code(name_of(path)), f" ({reason})") for path, reason in failures.items()]
    word = "Undone" if undo.undos % 2 else "Redone"
    body = paragraphs(
        lines(
            bold(f"↩️ {word}: {counted(len(done), 'file')} restored"),
            _names(each.path for each in done),
        ),
        *_left_alone(left),
        _section("⚠️ Could not be restored:", _listed(failed)),
    )
    return reply.but(body=body, buttons=_both(undo))


def note_for_agent(undo: Change, done: list[Difference]) -> str:
    names = ", ".join(name_of(each.path) for each in done[:LISTED])
    more = f" and {len(done) - LISTED} more" if len(done) > LISTED else ""
    what = (
        "undid an earlier turn's changes. These files are as they were before it"
        if undo.undos % 2
        else "took back their undo of an earlier turn. These files have its changes again"
    )
    return f"[The user {what}: {names}{more}. Read them again before you rely on them.]"


def _title(change: Change) -> str:
    kind = "the undo of " if change.undos % 2 else "the redo of " if change.undos else ""
    return f"From {kind}“{change.title}”"


def _verb(change: Change) -> str:
    return "Redo" if change.undos % 2 else "Undo"


def _undo_button(change: Change) -> Button:
    return undo_button(change.id, _verb(change))


def _both(change: Change) -> Keyboard:
    return ((diff_button(change.id), _undo_button(change)),)


def _left_alone(plan: Plan) -> Iterator[Content]:
    yield _section(CHANGED_SINCE, _names(each.path for each in plan.changed_since))
    heading = "Left alone, because they may be another run's work:"
    yield _section(heading, _names(each.path for each in plan.shared))
    heading = "Left alone, because this may be the only copy:"
    yield _section(heading, _names(each.path for each in plan.foreign))
    heading = "Left alone, because they changed before the snapshot was finished:"
    yield _section(heading, _names(each.path for each in plan.early))


def _steps(found: list[Difference]) -> Content:
    def verb(each: Difference) -> str:
        return "delete" if not each.old else "restore" if each.new else "bring back"

    return _listed([text(f"{verb(each)} ", code(name_of(each.path))) for each in found])


def _names(paths: Iterable[bytes]) -> Content:
    return _listed([code(name_of(path)) for path in paths])


def _section(heading: str, content: Content) -> Content:
    return content and lines(heading, content)


def _listed(rows: Sequence[Content]) -> Content:
    more = f"… and {len(rows) - LISTED} more" if len(rows) > LISTED else None
    return lines(*(text("• ", row) for row in rows[:LISTED]), more)
