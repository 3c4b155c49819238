"""What a turn did to its folder: watching it, showing it and taking it back."""

from pathlib import Path

from messages.base import Place, ToChat, Work, short_id
from messages.incoming import Input
from messages.screen import Button


class Review(Work):
    """`id` names a change: a turn's or an undo's. One job does all of a folder's, in order."""

    folder: Path
    place: Place

    @property
    def to(self) -> str:
        return f"job:{short_id('Review', str(self.folder))}"


class TakeSnapshot(Review):
    """A turn is about to begin."""


class OpenChange(Review):
    title: str
    at: float
    asked_at: float  # when its prompt arrived


class CloseChange(Review):
    at: float
    key: str | None  # of the final message
    edited: tuple[str, ...] | None = None  # as in `TurnFinished`
    commands_ran: tuple[tuple[float, float], ...] = ()  # when it may have changed other files too


class ReviewAsked(Review):
    """With no `id`, it is about the latest change made from `place`."""

    asked: Input


class ShowDiff(ReviewAsked):
    pass


class OfferUndo(ReviewAsked):
    pass


class Undo(ReviewAsked):
    undo_id: str
    with_doubtful: bool = False  # also the files that may not be the turn's own work
    replaces: int | None = None


class Undone(ToChat):
    undo_id: str
    change_id: str  # of the turn, even if an undo of it was undone
    note: str  # for the agent


def diff_button(change_id: str) -> Button:
    return Button(label="Diff", data=f"diff:{change_id}")


def undo_button(change_id: str, label: str = "Undo") -> Button:
    return Button(label=label, data=f"undo:{change_id}")
