"""A diff as one HTML file for a phone. It has no script and loads nothing."""

import re
from collections.abc import Iterator
from html import escape

from actors.jobs.snapshots.patch import FilePatch, body_lines, summary

MAX_LINES, MAX_WIDTH = 2000, 1000  # of one file, and of one line; the .diff file has them all
OPEN_LINES = 300  # a longer file starts folded
HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
STATUSES = {"A": "new", "D": "deleted", "R": "renamed"}
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --dim: #59636e; --bar: #eef1f4;
  --add: #dafbe1; --del: #ffebe9; --hunk: #ddf4ff }
@media (prefers-color-scheme: dark) { :root { --page: #0d1117; --ink: #e6edf3; --dim: #9198a1;
  --bar: #212830; --add: #12361f; --del: #431b1e; --hunk: #14243d } }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.4 system-ui, sans-serif;
  overflow-wrap: anywhere; -webkit-text-size-adjust: 100% }
h1 { font-size: 18px; margin: 12px 10px 2px }
p { margin: 0 10px 12px; color: var(--dim) }
details { margin-bottom: 10px }
summary { position: sticky; top: 0; padding: 10px; background: var(--bar); font-weight: 600;
  word-break: break-all }
small { color: var(--dim); font-weight: 400; white-space: nowrap }
details div { display: flex; font: 12px/1.5 ui-monospace, Menlo, monospace }
details i { flex: none; width: 5ch; padding-right: 1ch; text-align: right; font-style: normal;
  color: var(--dim); user-select: none; white-space: nowrap }
details span { min-width: 0; padding-left: 1ch; text-indent: -1ch; white-space: pre-wrap;
  tab-size: 4 }
.add { background: var(--add) } .del { background: var(--del) }
.note { background: var(--hunk); color: var(--dim) }
</style>"""


def page(title: str, patches: list[FilePatch]) -> str:
    total = summary(patches)
    parts = [HEAD, f"<title>{total}</title><h1>{total}</h1><p>{escape(title)}</p>"]
    for patch in patches:
        lines = body_lines(patch)
        facts = f"{STATUSES.get(patch.status, '')} {patch.counts}".strip()
        parts += [
            f"<details{' open' * (len(lines) <= OPEN_LINES)}>",
            f"<summary>{escape(patch.name)} <small>{facts}</small></summary>",
            *_rows(lines),
            "</details>",
        ]
    return "\n".join([*parts, "</html>\n"])


def _rows(lines: list[str]) -> Iterator[str]:
    old = new = 0
    for line in lines[:MAX_LINES]:
        if hunk := HUNK.match(line):
            old, new = map(int, hunk.groups())
        kind = {"+": "add", "-": "del", " ": "same"}.get(line[:1], "note")
        yield _row(kind, {"del": old, "note": ""}.get(kind, new), line)
        old, new = old + (kind in ("del", "same")), new + (kind in ("add", "same"))
    if len(lines) > MAX_LINES:
        yield _row("note", "", f"… {len(lines) - MAX_LINES} more lines are in the .diff file")


def _row(kind: str, number: object, line: str) -> str:
    words = line[:MAX_WIDTH] + "…" * (len(line) > MAX_WIDTH)
    return f'<div class="{kind}"><i>{number}</i><span>{escape(words)}</span></div>'
