"""A table as Telegram can show it: a grid if it is narrow, else records."""

from unicodedata import combining, east_asian_width

MAX_TABLE_WIDTH = 60  # characters; a wider grid wraps into a jumble on a phone


def grid(rows: list[list[str]]) -> str | None:
    """None if it is too wide. A lone heading has no other form."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + 3 * (len(widths) - 1) > MAX_TABLE_WIDTH and len(rows) > 1:
        return None
    head, *body = (" │ ".join(map(_padded, row, widths)).rstrip() for row in rows)
    return "\n".join([head, "─┼─".join("─" * width for width in widths), *body])


def record(names: list[str], row: list[str]) -> list[str]:
    """Each cell after its column's name."""
    return [f"{name}: {cell}" if name else cell for name, cell in zip(names, row, strict=True)]


def _width(cell: str) -> int:
    """Emoji and East Asian characters take two columns."""
    return sum(1 + (east_asian_width(each) in "WF") for each in cell if not combining(each))


def _padded(cell: str, width: int) -> str:
    return cell + " " * (width - _width(cell))
