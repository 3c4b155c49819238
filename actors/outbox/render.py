"""A statement as the Telegram messages that show it. Only here does content become entities."""

from dataclasses import dataclass, replace
from itertools import islice

from actors.outbox import markdown
from actors.outbox.split import MAX_ENTITIES, Entity, Formatted, as_units, split
from messages.base import short_id
from messages.content import Content, Span, plain
from messages.screen import MAX_LENGTH, Attachment, Keyboard, Show

MAX_PARTS = 10  # past these, the whole text follows as a file
MAX_SHRINKAGE = 4  # how many times longer than what shows its source is taken to be, at most
BODY_LENGTH = 3500
MAX_HEAD, MAX_FOOT, MAX_FOOT_ENTITIES = 200, 1500, 20
SPARE = 100  # for the part number and the mark on a repeat
ENTITY_KINDS = {"quote": "expandable_blockquote", "link": "text_link"}


@dataclass(frozen=True)
class Part:
    """One Telegram message."""

    words: Formatted = Formatted()
    buttons: Keyboard = ()
    file: Attachment | None = None

    @property
    def digest(self) -> str:
        return "file" if self.file else short_id(self.words, self.buttons)


def render(show: Show) -> list[Part]:
    head = Formatted.of(show.head[:MAX_HEAD])
    foot = next(split(_formatted(show.foot, 1), MAX_FOOT, MAX_FOOT_ENTITIES), Formatted())
    room = min(BODY_LENGTH, MAX_LENGTH - SPARE - len(head.units) - len(foot.units))
    most = 1 if show.trim else MAX_PARTS
    whole = _formatted(show.body, most)
    found = split(whole, room, MAX_ENTITIES - len(foot.entities))
    bodies = list(islice(found, most + 1)) or [Formatted()]
    files = [show.file] if show.file else []
    if len(bodies) > most or whole.is_cut:
        note = "…" if show.trim else "…\n\n📎 The whole text is in the file below."
        bodies = bodies[:most]
        bodies[-1] = Formatted.join("", [bodies[-1], Formatted.of(note)])
        files += [] if show.trim else [Attachment(name="answer.md", text=plain(show.body))]
    parts = []
    for number, body in enumerate(bodies, 1):
        continued = f"continued ({number}/{len(bodies)})" if number > 1 else ""
        title = Formatted.join(" · ", [head, Formatted.of(continued)])
        last = number == len(bodies)
        words = Formatted.join("\n\n", [title, body, foot if last else Formatted()])
        if words.units:
            parts.append(Part(words, show.buttons if last else ()))
    return [*parts, *(Part(file=file) for file in files)]


def _formatted(content: Content, parts: int) -> Formatted:
    """No more of it than can show in that many parts."""
    return Formatted.join("", [_span(span, parts) for span in content])


def _span(span: Span, parts: int) -> Formatted:
    most = MAX_SHRINKAGE * parts * MAX_LENGTH
    words = span.text[:most].replace("\r\n", "\n").replace("\r", "\n")
    words = words.expandtabs(4)  # Telegram would make each tab one space
    if span.style == "markdown":
        found = markdown.laid_out(words, parts * MAX_LENGTH, parts * MAX_ENTITIES)
    elif span.style == "plain":
        found = Formatted.of(words)
    elif span.style == "link" and not markdown.is_web_address(span.detail):
        found = Formatted.of(f"{words} ({span.detail})")
    else:
        units, kind = as_units(words), ENTITY_KINDS.get(span.style, span.style)
        found = Formatted(units, (Entity(0, len(units), kind, span.detail),))
    return replace(found, is_cut=True) if len(span.text) > most else found
