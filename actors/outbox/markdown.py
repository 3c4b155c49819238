"""The agent's Markdown as text and Telegram entities, with nothing of it lost.

telegramify-markdown lays the text out. On its own it deletes what looks like HTML, mathematics or
a spoiler, and passes on links that make Telegram refuse the message. So we parse without those
extensions, and repair the events before it sees them.
"""

import re
from collections.abc import Iterator
from typing import Any

import pyromark
from telegramify_markdown import MessageEntity
from telegramify_markdown.config import RenderConfig
from telegramify_markdown.converter import EventWalker

from actors.outbox import tables
from actors.system.logs import log

Event = tuple[Any, dict[str, int]]  # with its range in the source's bytes

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
WEB_ADDRESS = re.compile(
    r"(?i)https?://[a-z0-9-]+(\.[a-z0-9-]+)+(:([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}))?([/?#]\S*)?"
)
MAX_ADDRESS_BYTES = 2000
BLOCKS = ("Paragraph", "CodeBlock", "Heading", "BlockQuote")
MAX_DEPTH = 40  # each level indents all within it, so the text would grow with the square
# Marks that in a programmer's prose are no emphasis: __init__, ~5, *.py and *.md, *args and 2*3*4.
LITERAL = {
    "Strong": re.compile(r"__\w+__|\*\*[/.].*|.*/\*\*", re.DOTALL),
    "Strikethrough": re.compile(r"~[^~].*", re.DOTALL),
    "Emphasis": re.compile(r"(?!\*{3}\w)(\*([./*]|args\b).*|.*[/(*]\*)", re.DOTALL),
}


def is_web_address(address: str) -> bool:
    return len(address.encode()) <= MAX_ADDRESS_BYTES and bool(WEB_ADDRESS.fullmatch(address))


def convert(markdown: str) -> tuple[str, list[MessageEntity]]:
    """What cannot be laid out shows as written."""
    try:
        text, entities = _laid_out(markdown)
    except Exception:  # noqa: BLE001 - the border to two libraries, which every chat depends on
        log.warning("markdown.unreadable", exc_info=True)
        return markdown, []
    return (text, entities) if text.strip() else (markdown, [])


def _laid_out(markdown: str) -> tuple[str, list[MessageEntity]]:
    style = RenderConfig.isolated()
    style.cite_expandable = False
    for level in range(1, 5):
        setattr(style.markdown_symbol, f"heading_level_{level}", "")
    style.markdown_symbol.unordered_list_item = "•"
    events: Any = pyromark.events_with_range(markdown, options=OPTIONS)
    repaired = tuple(_with_blocks_apart(Repairs(markdown.encode()).apply(iter(events))))
    text, entities, _ = EventWalker(style, markdown).walk(repaired)
    return text.rstrip("\n"), entities


def _with_blocks_apart(events: Iterator[Event]) -> Iterator[Event]:
    """In a tight list an item's words are no paragraph, so they would run into its code block."""
    previous = ""
    for event, where in events:
        role = _role(event)
        if (previous in ("End", "Rule") and role == "words") or (
            previous == "words" and role in ("Start", "Rule")
        ):
            yield "SoftBreak", where
        yield event, where
        previous = role


def _role(event: Any) -> str:
    match event:
        case "Rule":
            return "Rule"
        case {"Start": tag} | {"End": tag}:
            name = tag if isinstance(tag, str) else next(iter(tag))
            if name in ("List", "Item"):  # these begin their own lines
                return name
            if name in BLOCKS:
                return "Start" if "Start" in event else "End"
    return "words"


class Repairs:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._closers: list[list[Any]] = []  # for each open tag, the events that end it
        self._covered = 0

    def apply(self, events: Iterator[Event]) -> Iterator[Event]:
        for event, where in events:
            if not self._closers:
                yield from self._skipped(where["start"])
                self._covered = where["end"]
            match event:
                case _ if len(self._closers) > MAX_DEPTH:
                    raise ValueError("nested too deeply")
                case {"Start": {"Table": _}}:
                    yield from ((each, where) for each in self._table(event, where, events))
                case {"Start": tag}:
                    opening, closing = self._tag(tag, where)
                    self._closers.append(closing)
                    yield from ((each, where) for each in opening)
                case {"End": _}:
                    closing = self._closers.pop()
                    yield from ((event if each is ... else each, where) for each in closing)
                case {"Html": html} | {"InlineHtml": html}:
                    yield {"Text": html}, where
                case "HardBreak" if self._text(where).startswith("\\"):  # a command that goes on
                    yield from (({"Text": "\\"}, where), (event, where))
                case {"Text": str()} if self._is_path_escape(where):
                    yield {"Text": "\\" + event["Text"]}, where
                case _:
                    yield event, where
        yield from self._skipped(len(self._source))

    def _tag(self, tag: Any, where: dict[str, int]) -> tuple[list[Any], list[Any]]:
        """The events that open a tag and those that close it, where `...` is its own end."""
        match tag:
            case "HtmlBlock":
                return [{"Start": "Paragraph"}], [{"End": "Paragraph"}]
            case {"Link": link} | {"Image": link}:
                address = link["dest_url"]
                label = [{"Text": "🖼 "}] if "Image" in tag else []
                if is_web_address(address) and not self._text(where).startswith("[]"):
                    return [{"Start": {"Link": link}}, *label], [{"End": "Link"}]
                if link["link_type"] in ("Autolink", "Email"):
                    return [{"Text": "<"}], [{"Text": ">"}]
                if self._is_inside_word(where):  # handlers[name](request)
                    return [{"Text": "["}], [{"Text": f"]({address})"}]
                repeats_label = self._text(where).count(address) > 1
                return label, [] if repeats_label else [{"Text": f" ({address})"}]
            case str() if tag in LITERAL:
                written = self._text(where)
                if LITERAL[tag].fullmatch(written) or self._is_inside_word(where):
                    double = tag == "Strong" or written.startswith("~~")
                    marks = [{"Text": written[: 2 if double else 1]}]
                    return marks, marks
        return [{"Start": tag}], [...]

    def _table(self, start: Any, where: dict[str, int], events: Iterator[Event]) -> list[Any]:
        rows: list[list[str]] = []
        links: list[str] = []
        ragged = False
        for event, inner in events:
            match event:
                case {"End": "Table"}:
                    break
                case {"Start": "TableHead" | "TableRow"}:
                    rows.append([])
                    cells = re.split(r"(?<!\\)\|", self._text(inner).strip().strip("|"))
                    ragged |= len(cells) > len(start["Start"]["Table"])
                case {"Start": "TableCell"}:
                    rows[-1].append("")
                case {"Start": {"Link": link} | {"Image": link}}:
                    links.append(link["dest_url"])
                case {"End": "Link" | "Image"}:
                    address = links.pop()
                    rows[-1][-1] += "" if address in rows[-1][-1] else f" ({address})"
                case {"Start": str(tag)} | {"End": str(tag)} if tag in LITERAL:
                    rows[-1][-1] += "".join(e.get("Text", "") for e in self._tag(tag, inner)[0])
                case {"Text": words} | {"Code": words} | {"InlineHtml": words}:
                    rows[-1][-1] += words
        if ragged:  # the parser drops the cells that have no column
            return tables.verbatim(self._text(where))
        return tables.layout(rows)

    def _skipped(self, start: int) -> Iterator[Event]:
        """Link definitions and footnotes make no event."""
        gap = self._source[self._covered : start]
        where = {"start": start - len(gap.lstrip()), "end": start}
        if words := self._text(where).strip():
            for event in ({"Start": "Paragraph"}, {"Text": words}, {"End": "Paragraph"}):
                yield event, where

    def _is_inside_word(self, where: dict[str, int]) -> bool:
        return self._source[max(0, where["start"] - 1) : where["start"]].isalnum()

    def _is_path_escape(self, where: dict[str, int]) -> bool:
        """In C:\\Users\\.config the backslash is meant."""
        start = where["start"]
        return self._source[max(0, start - 1) : start + 1] in (b"\\.", b"\\\\") and not (
            self._source[max(0, start - 2) : start - 1].isdigit()
        )

    def _text(self, where: dict[str, int]) -> str:
        return self._source[where["start"] : where["end"]].decode()
