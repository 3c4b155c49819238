"""Sends what an agent has left in the outbox folder, and says what it did not send.

A file's key and its parcel are named by its stamp. So one that is still on its way is recognised
by the next turn, in any chat, and is neither sent twice nor taken for a leftover.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from actors.guards.paths import Fence, PathRefusedError, printable
from actors.jobs.parcels import Members, UnsendableError, copy_to, depot, reason, require_sendable
from actors.jobs.table import perform
from actors.jobs.unpacking import numbered
from config.settings import Config
from config.telegram import Files
from messages.base import Message, short_id
from messages.content import lines
from messages.files import (
    MAX_PHOTO,
    SET_ASIDE,
    ParcelDelivered,
    SendOutbox,
    file_size,
    stamp,
)
from messages.phrases import counted
from messages.screen import Attachment, Show, Urgency
from messages.system import Invocation

SLACK_SECONDS = 5
MAX_LISTED = 20
PHOTO_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


class LeftoverError(UnsendableError):
    """It is moved aside, so that no later turn meets it again."""


@perform.register
def send_outbox(work: SendOutbox, config: Config, invocation: Invocation) -> Iterator[Message]:
    settings = config.telegram.files
    fence = Fence(work.folder, settings.deny_globs, invocation.paths)
    delivery = Delivery(work, settings, fence, depot(invocation.paths))
    try:
        delivery.go_through()
    except (UnsendableError, PathRefusedError, OSError) as error:
        delivery.skipped.append(f"- {settings.outbox_dir} — {reason(error)}")
    yield from delivery.shows
    if (skipped := delivery.skipped) and settings.outbox_notify_skipped:
        more = f"- … and {len(skipped) - MAX_LISTED} more" * (len(skipped) > MAX_LISTED)
        yield Show(
            key=f"skipped:{work.id}",
            place=work.place,
            body=lines("📎 Outbox skipped:", *skipped[:MAX_LISTED], more),
            urgency=Urgency.NOTICE,
            silent=True,
            reply_to=work.reply_to,
        )


class Delivery:
    def __init__(self, work: SendOutbox, settings: Files, fence: Fence, parcels: Path) -> None:
        self._work, self._settings, self._fence, self._parcels = work, settings, fence, parcels
        self._outbox = fence.root / settings.outbox_dir
        self._count = 0
        self.shows: list[Show] = []
        self.skipped: list[str] = []

    def go_through(self) -> None:
        if self._fence.resolve(self._settings.outbox_dir) != self._outbox:
            raise UnsendableError("it is a symlink")
        for path in sorted(self._outbox.glob("*")):
            try:
                if path.name != SET_ASIDE:
                    self._consider(path)
            except FileNotFoundError:
                continue  # an earlier turn's file, which Telegram has just taken
            except (UnsendableError, OSError) as error:
                moved = self._set_aside(path) if isinstance(error, LeftoverError) else ""
                self.skipped.append(f"- {printable(path.name)} — {reason(error)}{moved}")

    def _consider(self, path: Path) -> None:
        members = self._members(path)
        files = [path / name for name in sorted(members.files)] if members else [path]
        stamps = {file: stamp(file) for file in files}
        parcel = self._parcels / short_id(*stamps.values(), str(path))
        changed_at = max(map(self._changed_at, {path, *stamps}))
        began_at, others = self._work.began_at, self._work.others_began_at
        if others is not None and others <= changed_at < began_at:
            return
        if changed_at < began_at - SLACK_SECONDS:
            if parcel.exists() or not self._settings.outbox_cleanup:
                return
            raise LeftoverError("older than this run")
        self._require_sendable(path, members)
        if members:
            members.zip_to(parcel)
        else:
            copy_to(parcel, path)
        self._show(path, parcel, stamps, members)

    def _members(self, path: Path) -> Members | None:
        if self._settings.outbox_deliver_directories == "off" or path.is_symlink():
            return None
        if not path.is_dir():
            return None
        members = Members(path)
        try:
            list(members.gather(self._fence))
        except UnsendableError as error:
            raise LeftoverError(*error.args) from None
        return members

    def _changed_at(self, path: Path) -> float:
        """A file that this turn moved here keeps its older time of writing."""
        status = path.lstat()
        return status.st_ctime if status.st_ctime >= self._work.began_at else status.st_mtime

    def _require_sendable(self, path: Path, members: Members | None) -> None:
        if path.is_symlink():
            raise UnsendableError("symlink")
        if refusal := self._fence.refusal(self._fence.name_of(path)):
            raise UnsendableError(refusal)
        if not members:
            if path.is_dir():
                raise LeftoverError("directory")
            require_sendable(path)
        if not self._work.has_succeeded:
            raise UnsendableError("the run did not finish; /file get still sends it")
        if self._count >= (most := self._settings.outbox_max_files):
            raise LeftoverError(f"over the limit of {counted(most, 'file')}")

    def _show(
        self, path: Path, parcel: Path, stamps: dict[Path, str], members: Members | None
    ) -> None:
        work, size = self._work, parcel.stat().st_size
        name = f"{path.name}.zip" if members else path.name
        caption = f"📎 {name} ({file_size(size)}){members.note if members else ''}"
        file = Attachment(name=name, path=parcel, caption=caption)
        show = Show(key=f"file:{parcel.name}", place=work.place, file=file, reply_to=work.reply_to)
        delivered = ParcelDelivered(place=work.place, parcel=parcel)
        if self._settings.outbox_cleanup:
            delivered = delivered.but(originals=stamps, folder=work.folder)
        if name.lower().endswith(PHOTO_SUFFIXES) and size <= MAX_PHOTO:
            photo = show.but(file=file.but(as_photo=True))
            if self._settings.outbox_cleanup:  # Telegram recompresses it, and ours is deleted
                self.shows.append(photo.but(key=f"photo:{parcel.name}"))
                show = show.but(silent=True)
            else:
                show = photo
        self.shows.append(show.but(then=(delivered,)))
        self._count += 1

    def _set_aside(self, path: Path) -> str:
        folder = self._outbox / SET_ASIDE
        if self._settings.outbox_cleanup and self._work.has_succeeded and not folder.is_symlink():
            with suppress(OSError):
                folder.mkdir(exist_ok=True)
                free = (n for n in numbered(path.name) if not os.path.lexists(folder / n))
                moved = path.rename(folder / next(free))
                return f", moved aside to {printable(self._fence.name_of(moved))}"
        return ""
