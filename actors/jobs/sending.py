"""/file get: a file as it is, or a folder as a zip."""

from collections.abc import Iterator
from pathlib import Path

from actors.guards.paths import Fence, PathRefusedError, printable
from actors.jobs.parcels import Members, UnsendableError, copy_to, depot, reason, require_sendable
from actors.jobs.table import perform
from config.settings import Config
from messages.base import Message
from messages.content import code, text
from messages.files import ParcelDelivered, SendPath
from messages.phrases import counted
from messages.screen import Attachment, Remove, Show, Urgency
from messages.system import Invocation

QUICK_BYTES, QUICK_MEMBERS = 2**20, 300  # more is worth a sign of progress


@perform.register
def send_path(work: SendPath, config: Config, invocation: Invocation) -> Iterator[Message]:
    fence = Fence(work.folder, config.telegram.files.deny_globs, invocation.paths)
    parcel = depot(invocation.paths) / work.id
    try:
        path = fence.resolve(work.path)
        if not path.exists():
            raise UnsendableError("file does not exist")
        if path.is_dir():
            yield from _zipped(work, Members(path), fence, parcel)
        else:
            require_sendable(path)
            if path.stat().st_size > QUICK_BYTES:
                yield _progress(work, "Sending")
            copy_to(parcel, path)
            yield _sending(work, Attachment(name=Path(work.path).name, path=parcel), parcel)
    except PathRefusedError as refusal:
        yield work.reply.but(body=text(str(refusal)))
    except (UnsendableError, OSError) as error:
        yield work.reply.but(body=text("cannot send ", code(work.path), f": {reason(error)}"))


def _zipped(work: SendPath, members: Members, fence: Fence, parcel: Path) -> Iterator[Show]:
    walk = members.gather(fence)
    if any(members.size > QUICK_BYTES or len(members.files) > QUICK_MEMBERS for _ in walk):
        yield _progress(work, "Zipping")
        list(walk)
    count = members.zip_to(parcel)
    name = f"{printable(members.folder.name)}.zip"
    caption = f"{counted(count, 'file')}{members.note}"
    yield _sending(work, Attachment(name=name, path=parcel, caption=caption), parcel)


def _progress(work: SendPath, verb: str) -> Show:
    body = text(f"⏳ {verb} ", code(work.path), "…")
    return work.reply.but(body=body, urgency=Urgency.PROGRESS, silent=True)


def _sending(work: SendPath, file: Attachment, parcel: Path) -> Show:
    """Under a key of its own, so that the sign of progress stays until the file is there."""
    place = work.reply.place
    then = (ParcelDelivered(place=place, parcel=parcel), Remove(key=work.reply.key, place=place))
    return work.reply.but(key=f"file:{work.id}", file=file, then=then)
