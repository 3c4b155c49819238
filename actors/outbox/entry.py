"""One key: what should be on screen, what is, and the next write that brings the two together."""

from dataclasses import dataclass
from typing import Literal

from actors.outbox.outcomes import Refused
from actors.outbox.render import Part, render
from actors.outbox.split import Formatted
from messages.base import Frozen, Message, Place
from messages.content import block, lines, plain, text
from messages.screen import Amend, Remove, Show, ShownInParts, Urgency

INLINE_CHARACTERS = 3000  # of a text that could not be sent as a file
REPEAT_MARK = "♻️ Possible repeat: Telegram did not confirm this message the first time."


class Written(Frozen):
    message_id: int
    digest: str = ""


class Entry(Frozen):
    key: str
    place: Place
    show: Show | None = None  # None once removed, or while only amendments have come
    amendments: dict[str, Amend] = {}
    order: int = 0
    written: tuple[Written, ...] = ()
    unconfirmed: bool = False  # a send is under way, or its reply never came
    repeats: tuple[int, ...] = ()  # the parts that may be in the chat twice
    unformatted: bool = False  # Telegram refused its formatting
    is_settled: bool = False

    @property
    def has_buttons_of_a_run(self) -> bool:
        rows = self.show.buttons if self.show else ()
        return any(button.data.startswith("runner:") for row in rows for button in row)

    def parts(self) -> list[Part]:
        if not (show := self.show):
            return []
        added = self.amendments.values()
        foot = lines(*(amendment.line for amendment in added), show.foot)
        own = () if any(amendment.clears_buttons for amendment in added) else show.buttons
        buttons = (*own, *(row for amendment in added for row in amendment.buttons))
        parts = render(show.but(foot=foot, buttons=buttons))
        return [self._adjusted(index, part) for index, part in enumerate(parts)]

    def _adjusted(self, index: int, part: Part) -> Part:
        if part.file:
            marked = f"{part.file.caption}\n{REPEAT_MARK}" if index in self.repeats else None
            photo = part.file.as_photo and not self.unformatted
            return Part(file=part.file.but(as_photo=photo, caption=marked or part.file.caption))
        words = Formatted(part.words.units) if self.unformatted else part.words
        if index in self.repeats:
            words = Formatted.join("\n", [words, Formatted.of(REPEAT_MARK)])
        return Part(words, part.buttons)

    def sequels(self) -> list[Message]:
        """The mail that is due once all of it is on screen."""
        if not (show := self.show):
            return []
        earlier = tuple(each.message_id for each in self.written if each.digest != "file")[:-1]
        parts = ShownInParts(place=self.place, message_ids=earlier, foot=plain(show.foot))
        return [*show.then, parts] if earlier and show.foot else [*show.then]

    def doubted(self) -> "Entry":
        """Mark the part that may have arrived. A second progress message is not worth a mark."""
        matters = self.unconfirmed and self.show is not None and self.show.durable
        repeats = (*self.repeats, len(self.written)) if matters else self.repeats
        return self.but(unconfirmed=False, repeats=tuple(set(repeats)))

    def after(self, refusal: Refused, step: "Step") -> "Entry":
        """The same statement in a form that Telegram may accept."""
        if refusal.reason == "message gone" or step.action == "delete":
            kept = (each for each in self.written if each.message_id != step.message_id)
            return self.but(written=tuple(kept))
        if refusal.reason == "topic gone":
            return self.but(place=self.place.but(thread_id=None))
        if not self.unformatted:
            return self.but(unformatted=True)
        what = step.part.file.name if step.part.file else "a message"
        notice = f"⚠️ Could not send {what}: {refusal.detail}"
        if not self.show or self.show.foot == text(notice):
            return self.but(show=None, written=())
        file = step.part.file
        body = (self.show.body or block(file.text[:INLINE_CHARACTERS])) if file else ()
        tidying = tuple(each for each in self.show.then if isinstance(each, Remove))
        told = Show(key=self.key, place=self.place, body=body, foot=text(notice), then=tidying)
        return self.but(show=told)


@dataclass(frozen=True)
class Step:
    entry: Entry
    action: Literal["send", "edit", "delete"]
    index: int
    part: Part = Part()

    @property
    def message_id(self) -> int | None:
        return None if self.action == "send" else self.entry.written[self.index].message_id

    @property
    def urgency(self) -> Urgency:
        stated = self.entry.show.urgency if self.entry.show else Urgency.PROGRESS
        # The first sign that a prompt has arrived matters more than any repaint.
        return min(stated, Urgency.NOTICE) if self.action == "send" else stated

    @property
    def lane(self) -> tuple[int, str]:
        """A lane writes one thing at a time, in order. No lane waits for another."""
        if self.part.file:
            return self.entry.place.chat_id, "files"
        return self.entry.place.chat_id, f"{self.action} {self.urgency.name}"


def next_step(entry: Entry, parts: list[Part]) -> Step | None:
    written = entry.written
    for index, part in enumerate(parts):
        if index == len(written):
            return Step(entry, "send", index, part)
        if written[index].digest != part.digest:
            if "file" in (written[index].digest, part.digest):  # no edit changes a message's kind
                return Step(entry, "delete", len(written) - 1)
            return Step(entry, "edit", index, part)
    return Step(entry, "delete", len(written) - 1) if len(written) > len(parts) else None
