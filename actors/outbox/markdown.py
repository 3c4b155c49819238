"""The agent's Markdown as text and Telegram entities, with nothing of it lost.

What looks like HTML or mathematics stays as written, and so do marks that a programmer did not
mean as marks. A link that would make Telegram refuse the message shows its address instead.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyromark

from actors.outbox import tables
from actors.outbox.sheet import Sheet
from actors.outbox.split import Formatted
from actors.system.logs import log

Node = tuple[Any, slice]  # one of the parser's events, and its bytes in the source

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
WEB_ADDRESS = re.compile(
    r"(?i)https?://[a-z0-9-]+(\.[a-z0-9-]+)+(:([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}))?([/?#]\S*)?"
)
MAX_ADDRESS_BYTES = 2000
MAX_DEPTH = 40  # each level indents all within it, so the text would grow with the square
EMPHASES = {"Strong": "bold", "Strikethrough": "strikethrough", "Emphasis": "italic"}
# Marks that in a programmer's prose are no emphasis: __init__, ~5, *.py and *.md, *args and 2*3*4.
LITERAL = {
    "Strong": re.compile(r"__\w+__|\*\*[/.].*|.*/\*\*", re.DOTALL),
    "Strikethrough": re.compile(r"~[^~].*", re.DOTALL),
    "Emphasis": re.compile(r"(?!\*{3}\w)(\*([./*]|args\b).*|.*[/(*]\*)", re.DOTALL),
}
MARKER = re.compile(rb"\d+|[-+*]")
CELL_BORDER = re.compile(r"(?<!\\)\|")


def is_web_address(address: str) -> bool:
    return len(address.encode()) <= MAX_ADDRESS_BYTES and bool(WEB_ADDRESS.fullmatch(address))


def laid_out(source: str, units: int = sys.maxsize, entities: int = sys.maxsize) -> Formatted:
    """It stops soon after that many units or entities. What cannot be laid out shows as written."""
    try:
        found = Layout(source, Sheet(units, entities)).whole()
    except Exception:  # noqa: BLE001 - the border to a library that every chat depends on
        log.warning("markdown.unreadable", exc_info=True)
        return Formatted.of(source)
    return found if found.units.strip() else Formatted.of(source)


class Layout:
    """A descent through the parser's events. Each method consumes its node up to the end."""

    def __init__(self, source: str, sheet: Sheet) -> None:
        self._source, self._sheet = source.encode(), sheet
        self._events = pyromark.events_with_range(source, options=OPTIONS)
        self._depth = self._lists = 0
        self._is_cut = self._is_in_cell = False

    def whole(self) -> Formatted:
        self._blocks(slice(0, len(self._source)))
        return replace(self._sheet.formatted, is_cut=self._is_cut)

    def _children(self) -> Iterator[Node]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        for event, where in self._events:
            if isinstance(event, dict) and "End" in event:
                break
            if self._is_cut or self._sheet.is_full:
                self._is_cut = True
                break
            yield event, slice(where["start"], where["end"])
        self._depth -= 1

    def _blocks(self, container: slice) -> None:
        covered = container.start
        for event, where in self._children():
            self._definitions(covered, where.start)
            self._node(event, where)
            covered = max(covered, where.stop)
        if not self._is_cut:
            self._definitions(covered, container.stop)

    def _definitions(self, start: int, stop: int) -> None:
        """`[name]: words` makes no event, whether or not it was meant to define a link."""
        if self._source.find(b"]:", start, stop) >= 0:
            self._set_apart(where := slice(self._source.index(b"[", start), stop))
            self._sheet.write(self._text(where).rstrip("> \n"))
            self._sheet.end_line()

    def _inlines(self) -> None:
        for node in self._children():
            self._node(*node)

    def _node(self, event: Any, where: slice) -> None:
        sheet = self._sheet
        match event:
            case {"Text": words}:
                sheet.write("\\" * self._is_path_escape(where) + words)
            case {"InlineHtml": words}:
                sheet.write(words)
            case {"Code": words}:
                with sheet.styled("code"):
                    sheet.write(words)
            case "SoftBreak" | "HardBreak":  # a backslash before one is a command that goes on
                sheet.write("\\\n" if self._text(where).startswith("\\") else "\n")
            case {"TaskListMarker": is_done}:
                sheet.bullet = sheet.bullet.removesuffix("• ") + ("✅ " if is_done else "☐ ")
            case {"Start": str(tag)} if tag in EMPHASES:
                self._emphasis(tag, where)
            case {"Start": {"Link": link} | {"Image": link} as tag}:
                self._link(link, where, label="🖼 " * ("Image" in tag))
            case _:
                self._set_apart(where)
                self._block(event, where)
                sheet.end_line()

    def _block(self, event: Any, where: slice) -> None:
        match event:
            case "Rule":
                self._sheet.write("————————")
            case {"Start": {"Heading": {"level": level}}}:
                self._heading(level)
            case {"Start": {"CodeBlock": {"Fenced": facts}}}:
                self._code(self._verbatim(), language=re.split(r"[\s,]", facts)[0][:40])
            case {"Start": {"CodeBlock": _}}:
                self._code(self._verbatim())
            case {"Start": "HtmlBlock"}:
                self._sheet.write(self._verbatim())
            case {"Start": {"BlockQuote": _}}:
                with self._sheet.styled("blockquote"):
                    self._blocks(where)
            case {"Start": {"List": first}}:
                self._list(first, where)
            case {"Start": {"Table": columns}}:
                self._table(len(columns), where)
            case _:
                self._inlines()

    def _set_apart(self, where: slice) -> None:
        """By a blank line, if the source has one there. Lists are kept tight."""
        before = self._source[max(0, where.start - 100) : where.start]
        breaks = before.count(b"\n", len(before.rstrip(b"> \n")))
        self._sheet.end_line(with_blank=breaks > 1 and not self._lists)

    def _heading(self, level: str) -> None:
        with self._sheet.styled("bold" if level <= "H4" else "italic"):
            if level <= "H2":
                with self._sheet.styled("underline"):
                    self._inlines()
            else:
                self._inlines()

    def _verbatim(self) -> str:
        lines = (words for event, _ in self._children() for words in event.values())
        return "".join(lines).removesuffix("\n")

    def _code(self, words: str, language: str = "") -> None:
        with self._sheet.styled("pre", language):
            self._sheet.write(words)

    def _list(self, first: int | None, where: slice) -> None:
        """Numbers stay as written, unless they repeat the first."""
        sheet, indent, covered = self._sheet, "  " * self._lists, where.start
        self._lists += 1
        for index, (_, item) in enumerate(self._children()):
            marker = found[0].decode() if (found := MARKER.search(self._source, item.start)) else ""
            if first is None:
                bullet = "+" if marker == "+" else "•"
            else:
                bullet = f"{first + index if marker == str(first) else marker}."
            sheet.write("")  # the bullet of an item that has no words before this list
            sheet.end_line()
            sheet.bullet = f"{indent}{bullet} "
            self._blocks(item)
            sheet.write("")
            covered = item.stop
        self._lists -= 1
        if not self._is_cut:
            self._definitions(covered, where.stop)

    def _emphasis(self, tag: str, where: slice) -> None:
        written = self._text(where)
        if LITERAL[tag].fullmatch(written) or self._is_inside_word(where):
            marks = written[: 2 if tag == "Strong" or written.startswith("~~") else 1]
            self._between(marks, marks)
        else:
            with self._sheet.styled(EMPHASES[tag]):
                self._inlines()

    def _link(self, link: dict[str, str], where: slice, label: str) -> None:
        address, written = link["dest_url"], self._text(where)
        if is_web_address(address) and not written.startswith("[]") and not self._is_in_cell:
            with self._sheet.styled("text_link", address):
                self._between(label, "")
        elif link["link_type"] in ("Autolink", "Email"):
            self._between("<", ">")
        elif self._is_inside_word(where):  # handlers[name](request)
            self._between("[", f"]({address})")
        else:
            shown = written.rpartition("](")[0] or written
            self._between(label, "" if address in shown else f" ({address})")

    def _between(self, opening: str, closing: str) -> None:
        self._sheet.write(opening)
        self._inlines()
        self._sheet.write(closing)

    def _table(self, columns: int, where: slice) -> None:
        rows, size, is_ragged = list[list[str]](), 0, False
        for _, row in self._children():
            is_ragged |= len(CELL_BORDER.split(self._text(row).strip().strip("|"))) > columns
            rows.append([self._cell() for _ in self._children()])
            size += sum(len(cell) + 1 for cell in rows[-1])
            self._is_cut |= size > self._sheet.most_units
        if is_ragged:  # the parser drops the cells that have no column
            self._code(self._text(where).rstrip("\n"))
        elif grid := tables.grid(rows):
            self._code(grid)
        else:
            self._records(*rows)

    def _cell(self) -> str:
        sheet, self._sheet, self._is_in_cell = self._sheet, Sheet(), True
        self._inlines()
        cell, self._sheet, self._is_in_cell = self._sheet, sheet, False
        return cell.formatted.text

    def _records(self, names: list[str], *rows: list[str]) -> None:
        for index, row in enumerate(rows):
            if self._sheet.is_full:
                self._is_cut = True
                return
            title, *fields = tables.record(names, row)
            self._sheet.end_line(with_blank=index > 0)
            with self._sheet.styled("bold"):
                self._sheet.write(title)
            self._sheet.write("".join(f"\n{field}" for field in fields))

    def _is_inside_word(self, where: slice) -> bool:
        return self._source[max(0, where.start - 1) : where.start].isalnum()

    def _is_path_escape(self, where: slice) -> bool:
        """In C:\\Users\\.config the backslash is meant."""
        start = where.start
        return self._source[max(0, start - 1) : start + 1] in (b"\\.", b"\\\\") and not (
            self._source[max(0, start - 2) : start - 1].isdigit()
        )

    def _text(self, where: slice) -> str:
        return self._source[where].decode()
