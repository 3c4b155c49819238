"""A table as Markdown events that Telegram can show: a grid if it is narrow, else records."""

from typing import Any
from unicodedata import combining, east_asian_width

MAX_TABLE_WIDTH = 60  # characters; a wider grid wraps into a jumble on a phone


def layout(rows: list[list[str]]) -> list[Any]:
    return _grid(rows) or _records(rows)


def verbatim(words: str) -> list[Any]:
    return [{"Start": {"CodeBlock": {"Fenced": ""}}}, {"Text": words}, {"End": "CodeBlock"}]


def _grid(rows: list[list[str]]) -> list[Any]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + 3 * (len(widths) - 1) > MAX_TABLE_WIDTH and len(rows) > 1:
        return []
    head, *body = (" │ ".join(map(_padded, row, widths)).rstrip() for row in rows)
    return verbatim("\n".join([head, "─┼─".join("─" * width for width in widths), *body]))


def _width(cell: str) -> int:
    """Emoji and East Asian characters take two columns."""
    return sum(1 + (east_asian_width(each) in "WF") for each in cell if not combining(each))


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - _width(cell))


def _records(rows: list[list[str]]) -> list[Any]:
    """A paragraph for each row, with each cell after its column's name."""
    events: list[Any] = []
    for row in rows[1:]:
        fields = (
            f"{name}: {cell}" if name else cell for name, cell in zip(rows[0], row, strict=True)
        )
        events += [{"Start": "Paragraph"}, {"Start": "Strong"}, {"Text": next(fields)}]
        events += [{"End": "Strong"}, {"Text": "".join(f"\n{field}" for field in fields)}]
        events.append({"End": "Paragraph"})
    return events
