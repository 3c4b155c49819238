"""An action as a line or two of a progress message."""

from pathlib import PurePath

from actors.guards.paths import denied_by
from actors.runner.engines.events import Action, Change
from actors.runner.session.turn import Row
from messages.content import Content, code, lines, plain, text
from messages.phrases import clipped, dotted, duration
from messages.runs import Options

MARKS = {"running": "▸", "updated": "↻", "done": "✓", "failed": "✗"}
MAX_TITLE, MAX_DETAIL, MAX_SLOW_DETAIL = 300, 120, 80
NAMED_FILES = 3
SLOW_SECONDS = 60


def row_lines(row: Row, options: Options, now: float) -> Content:
    action = row.action
    has_own_mark = (
        action.kind == "note" and row.state == "done" and not action.subject[:1].isascii()
    )
    name = title(action, options)
    code_note = f" (exit {row.exit_code})" if row.exit_code else ""
    line = text(None if has_own_mark else f"{MARKS[row.state]} ", name, code_note)
    details = _details(row, options, now)
    is_verbose = options.progress.verbosity == "verbose"
    if row.is_open and now - row.began_at > SLOW_SECONDS:
        adds = details and not is_verbose and details[0].removeprefix("→ ") not in plain(name)
        detail = f" {clipped(details[0], MAX_SLOW_DETAIL)}" if adds else ""
        line = text(line, f" · {duration(now - row.began_at)}{detail}")
    return lines(line, *(f"  {detail}" for detail in details if is_verbose))


def title(action: Action, options: Options) -> Content:
    subject = clipped(action.subject, MAX_TITLE)
    match action.kind:
        case "shell":
            return code(subject)
        case "edit":
            named = (f"{c.kind} {relative(c.path, options)}" for c in action.changes[:NAMED_FILES])
            more = len(action.changes) - NAMED_FILES
            words = ", ".join([*named, *([f"…({more} more)"] if more > 0 else [])])
            return text(clipped(f"files: {words or subject}", MAX_TITLE))
        case "read":
            return text("tool: read: ", code(relative(subject, options)))
        case "search":
            return text(f"tool: {action.tool.lower()}: ", code(subject))
        case "web":
            return text(f"{'opened' if '://' in subject else 'searched'}: {subject}")
        case "subagent":
            return text(f"subagent: {subject}")
        case "note":
            return text(subject)
    return text(f"tool: {clipped(action.tool, MAX_TITLE)}")


def relative(path: str, options: Options) -> str:
    given = PurePath(path)
    return str(given.relative_to(options.folder)) if given.is_relative_to(options.folder) else path


def is_secret(change: Change, options: Options) -> bool:
    return denied_by(relative(change.path, options), options.files.deny_globs) is not None


def _details(row: Row, options: Options, now: float) -> list[str]:
    action, elapsed = row.action, now - row.began_at
    match action.kind:
        case "note":
            details = []
        case "shell":
            details = [action.subject] if len(action.subject.splitlines()) > 1 else []
        case "edit" if action.changes:
            change = action.changes[0]
            changed = [] if is_secret(change, options) else change.diff.splitlines()
            pair = (next((line for line in changed if line[:1] == sign), "") for sign in "-+")
            details = [f"→ {relative(change.path, options)}", *filter(None, pair)]
        case "read":
            size = f" ({row.output_size} chars)" if row.output_size else ""
            details = [f"→ {relative(action.subject, options)}{size}"]
        case "web" if action.subject and "://" not in action.subject:
            details = [f'→ "{action.subject}"']
        case _ if action.fires_in is not None:
            reason = action.subject and f'"{action.subject}"'
            details = [dotted(f"→ fires in {duration(action.fires_in - elapsed)}", reason)]
        case _ if action.watches_for is not None:
            details = [f"→ monitoring · {duration(action.watches_for - elapsed)} remaining"]
        case _:
            details = [f"→ {action.subject}"] if action.subject else []
    return [clipped(detail, MAX_DETAIL) for detail in details]
