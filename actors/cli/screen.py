"""Statements on a terminal: progress is redrawn in place, and the rest is printed once."""

import sys
from collections import defaultdict
from itertools import pairwise
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from actors.cli.printing import printable
from actors.outbox import markdown
from actors.outbox.split import Entity, Formatted
from messages.content import Content, plain
from messages.screen import Remove, Show, Urgency

STYLES = {
    **{kind: kind for kind in ("bold", "italic", "underline")},
    **{"code": "cyan", "pre": "cyan", "strikethrough": "strike", "blockquote": "dim"},
}
REQUEST = "approval:"  # how the key of an approval or a question begins
FAILURES = ("error", "cancelled", "usage", "🛑")


class Screen:
    def __init__(self) -> None:
        self._console = Console(highlight=False, soft_wrap=True)
        self._live: Live | None = None
        self._running: dict[str, Show] = {}
        self._requests: dict[str, Show] = {}
        self._is_prompting = False
        self.has_succeeded = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def request(self) -> Show | None:
        return next(iter(self._requests.values()), None)

    def state(self, statement: Show | Remove) -> None:
        key = statement.key
        if isinstance(statement, Show) and statement.urgency is Urgency.PROGRESS:
            self._running[key] = statement
            return
        self._running.pop(key, None)
        self._requests.pop(key, None)
        if isinstance(statement, Show):
            if not key.startswith(REQUEST):
                self.has_succeeded = not (statement.head or plain(statement.body)).startswith(
                    FAILURES
                )
            elif statement.buttons:
                self._requests[key] = statement
            self._print(_drawn(statement, with_buttons=key in self._requests))

    def note(self, words: str) -> None:
        if words:
            self._print(Text(words, "dim"))

    def ask_for_input(self, is_wanted: bool) -> None:
        """Either the input prompt or the progress has the bottom of the screen."""
        if not self._console.is_terminal or (is_wanted and self._is_prompting):
            return
        if is_wanted:
            self._clear()
            self._console.print("› ", end="", style="bold")
            self._is_prompting = True
        elif self._running:
            self._live = self._live or Live(
                console=self._console, auto_refresh=False, transient=True
            )
            self._live.start()
            self._live.update(Group(*map(_drawn, self._running.values())), refresh=True)

    def line_was_typed(self) -> None:
        self._is_prompting = False

    def _print(self, what: Text) -> None:
        self._clear()
        self._console.print(what, end="\n\n")

    def _clear(self) -> None:
        if self._live:
            self._live.stop()
        if self._is_prompting:
            self._console.print()
        self._live, self._is_prompting = None, False


def _drawn(show: Show, *, with_buttons: bool = False) -> Text:
    buttons = (button for row in show.buttons for button in row if with_buttons)
    pieces = (
        Text(show.head, "bold"),
        _styled(show.body),
        Text(printable(show.file.text or str(show.file.path)) if show.file else ""),
        _styled(show.foot, "dim"),
        Text("  ".join(f"[{n}] {button.label}" for n, button in enumerate(buttons, 1)), "yellow"),
    )
    return Text("\n").join(piece for piece in pieces if piece)


def _styled(content: Content, style: str = "") -> Text:
    drawn = Text(style=style)
    for span in content:
        words = printable(span.text)
        if span.style == "markdown" and sys.stdout.isatty():  # a pipe gets it as it was written
            drawn.append_text(_laid_out(words))
        else:
            drawn.append(words, STYLES.get(span.style))
    return drawn


def _laid_out(source: str) -> Text:
    """As in Telegram. Rich's own Markdown would delete whatever looks like HTML."""
    whole = markdown.laid_out(source)
    ends = {0, len(whole.units), *(entity.end for entity in whole.entities)}
    starting, drawn, inside = defaultdict(list), Text(), list[Entity]()
    for entity in whole.entities:
        starting[entity.start].append(entity)
    for start, end in pairwise(sorted({*starting, *ends})):
        inside = [entity for entity in (*inside, *starting[start]) if entity.end > start]
        piece = printable(Formatted(whole.units[start:end]).text)
        drawn.append(piece, " ".join(STYLES[e.kind] for e in inside if e.kind in STYLES))
        for entity in inside:
            if entity.kind == "text_link" and entity.detail != piece and entity.end == end:
                drawn.append(printable(f" ({entity.detail})"), "dim")
    return drawn
