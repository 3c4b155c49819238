"""After each turn, what the agent wrote to the outbox folder goes to the chat."""

import os
from contextlib import suppress
from pathlib import Path

from actors.chat.chat import Chat
from actors.chat.feature import Feature
from actors.guards.privacy import write_privately
from messages.base import short_id
from messages.files import SET_ASIDE, ParcelDelivered, SendOutbox, stamp
from messages.runs import TurnBegan, TurnFinished


def mark(chat: Chat, turn: TurnBegan) -> None:
    """Several chats may work in one folder, and each must leave the others' files alone."""
    if _is_on(chat):
        marker = _marker(chat, turn.prompt.options.folder, turn.turn_id)
        with suppress(OSError):  # a full disk must not stop a run
            write_privately(marker, b"")
            os.utime(marker, (turn.at, turn.at))


def deliver(chat: Chat, turn: TurnFinished) -> None:
    run = chat.runs.get(turn.turn_id)
    folder = run.prompt.options.folder if run else turn.session.folder
    with suppress(OSError):
        _marker(chat, folder, turn.turn_id).unlink()
    if turn.began_at is None or turn.place.client or not _is_on(chat):
        return
    if _has_entries(folder / chat.config.telegram.files.outbox_dir):
        work = SendOutbox(
            id=turn.turn_id,
            place=turn.place,
            reply_to=run.prompt.reply_to if run else None,
            folder=folder,
            began_at=turn.began_at,
            others_began_at=_earliest_turn(chat, folder),
            has_succeeded=turn.outcome == "done",
        )
        chat.post(work)


def tidy(chat: Chat, delivered: ParcelDelivered) -> None:
    with suppress(OSError):
        delivered.parcel.unlink()
    if not (project := delivered.folder):
        return
    outbox = Path(os.path.realpath(project), chat.config.telegram.files.outbox_dir)
    is_idle = _earliest_turn(chat, project) is None  # or an agent may be about to write there
    for original, sent in delivered.originals.items():
        with suppress(OSError):  # at the latest, at the first folder that is not empty
            if stamp(original) == sent:
                original.unlink()
                for folder in original.parents:
                    if is_idle and folder.is_relative_to(outbox):
                        folder.rmdir()


def _is_on(chat: Chat) -> bool:
    files = chat.config.telegram.files
    return files.enabled and files.outbox_enabled


def _has_entries(outbox: Path) -> bool:
    with suppress(OSError), os.scandir(outbox) as entries:
        return any(entry.name != SET_ASIDE for entry in entries)
    return False


def _marker(chat: Chat, folder: Path, turn_id: str) -> Path:
    return chat.invocation.paths.state / "turns" / f"{short_id(str(folder))}.{short_id(turn_id)}"


def _earliest_turn(chat: Chat, folder: Path) -> float | None:
    any_turn, times = _marker(chat, folder, ""), []
    for marker in any_turn.parent.glob(f"{any_turn.stem}.*"):
        with suppress(OSError):
            times.append(marker.stat().st_mtime)
    return min(times, default=None)


FEATURE = Feature(listeners={TurnBegan: mark, TurnFinished: deliver, ParcelDelivered: tidy})
