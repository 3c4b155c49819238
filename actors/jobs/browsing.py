"""A page of /browse: a folder as buttons, or the start of a file."""

import codecs
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from actors.guards.paths import Fence, PathRefusedError
from actors.jobs.table import perform
from config.settings import Config
from messages.base import Message
from messages.content import Content, block, code, lines, paragraphs, text
from messages.files import Browse, Spot, SpotsOffered, file_size
from messages.phrases import clipped, counted, dotted
from messages.screen import Button, Urgency
from messages.system import Invocation

PAGE = 20
PREVIEW_LINES, PREVIEW_CHARACTERS = 25, 2000
QUICK_ENTRIES = 1000  # more are worth a sign of progress
CLUTTER = ("node_modules", "__pycache__", "venv")
SHOWN_ANYWAY = (".github", ".gitignore")

Rows = list[list[tuple[str, Spot]]]


@perform.register
def browse(work: Browse, config: Config, invocation: Invocation) -> Iterator[Message]:
    spot, rows = work.spot, Rows()
    fence = Fence(spot.folder, config.telegram.files.deny_globs, invocation.paths)
    try:
        path = _visible(fence, spot.path)
        spot = spot.but(path=fence.name_of(path))
        if path.is_dir():
            with os.scandir(path) as found:
                entries = list(islice(found, QUICK_ENTRIES))
                if len(entries) == QUICK_ENTRIES:
                    reading = text(_title(spot), "\nReading…")
                    yield work.reply.but(body=reading, urgency=Urgency.PROGRESS)
                body, rows = _listing(spot, fence, [*entries, *found])
        elif path.is_file():
            body, rows = _preview(spot, path), [[("📂 Back", _above(spot))]]
        else:
            body = text("Path not found: ", code(spot.path))
    except PathRefusedError as refusal:
        body = text(str(refusal)[0].upper() + str(refusal)[1:])
    except OSError as error:
        body = text("Cannot read ", code(spot.path), f": {error.strerror}")
    if not rows and work.reply.replaces:
        rows = [[("📂 Back", _above(spot))]]
    yield SpotsOffered(place=spot.place, spots=tuple(to for row in rows for _, to in row))
    buttons = (tuple(Button(label=label, data=f"browse:{to.id}") for label, to in r) for r in rows)
    yield work.reply.but(body=body, buttons=tuple(buttons))


def _visible(fence: Fence, name: str) -> Path:
    path = fence.resolve(name)
    if any(map(_is_hidden, (*PurePosixPath(name).parts, *path.relative_to(fence.root).parts))):
        raise PathRefusedError("Hidden paths can't be browsed.")
    return path


def _is_hidden(name: str) -> bool:
    return name.startswith(".") and name not in SHOWN_ANYWAY


def _is_listed(fence: Fence, prefix: str, entry: os.DirEntry[str]) -> bool:
    if entry.name in CLUTTER or _is_hidden(entry.name):
        return False
    if not entry.is_symlink():
        return not fence.refusal(prefix + entry.name)
    try:
        return _visible(fence, prefix + entry.name).exists()
    except PathRefusedError:
        return False


def _listing(spot: Spot, fence: Fence, entries: list[os.DirEntry[str]]) -> tuple[Content, Rows]:
    prefix = "" if spot.path == "." else f"{spot.path}/"
    listed = [entry for entry in entries if _is_listed(fence, prefix, entry)]
    listed.sort(key=lambda entry: (not entry.is_dir(), entry.name.casefold(), entry.name))
    folders, pages = sum(entry.is_dir() for entry in listed), max(1, -(-len(listed) // PAGE))
    page = min(spot.page, pages - 1)
    buttons = [
        (_label(entry), spot.but(path=prefix + entry.name, page=0))
        for entry in listed[page * PAGE : (page + 1) * PAGE]
    ]
    up = [("📂 ..", _above(spot))] if prefix else []
    turns = (("◀️ Previous", page - 1), ("Next ▶️", page + 1))
    paging = [(label, spot.but(page=number)) for label, number in turns if 0 <= number < pages]
    rows = [up, *(buttons[start : start + 2] for start in range(0, len(buttons), 2)), paging]
    counts = dotted(
        counted(folders, "dir"),
        counted(len(listed) - folders, "file"),
        f"page {page + 1} of {pages}" if pages > 1 else None,
    )
    return lines(_title(spot), counts), [row for row in rows if row]


def _label(entry: os.DirEntry[str]) -> str:
    name = clipped(entry.name, 40)
    return f"📂 {name}/" if entry.is_dir() else f"📄 {name} ({file_size(entry.stat().st_size)})"


def _title(spot: Spot) -> str:
    return f"📁 {'/' if spot.path == '.' else spot.path}"


def _above(spot: Spot) -> Spot:
    return spot.but(path=str(PurePosixPath(spot.path).parent), page=0)


def _preview(spot: Spot, path: Path) -> Content:
    size = path.stat().st_size
    title = f"📄 {spot.path} ({file_size(size)})"
    with path.open("rb") as file:
        start = file.read(4 * PREVIEW_CHARACTERS)
    words = codecs.getincrementaldecoder("utf-8")("replace").decode(start)
    if "\0" in words or words.count("\ufffd") > len(words) // 10:
        return lines(title, "Binary file.")
    shown = "".join(words.splitlines(keepends=True)[:PREVIEW_LINES])[:PREVIEW_CHARACTERS]
    more = "… (truncated)" if shown != words or size > len(start) else None
    return paragraphs(title, block(shown.rstrip(), path.suffix[1:20]), more)
