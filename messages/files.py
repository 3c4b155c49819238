"""Files on their way between a chat and a project, and voice notes on their way to being text."""

from pathlib import Path

from messages.base import AnyMessage, Frozen, Place, ToChat, Work, short_id
from messages.incoming import Upload
from messages.runs import Image
from messages.screen import Errand, Show

# What Telegram lets a bot download, send, and send as a photo.
MAX_DOWNLOAD, MAX_SEND, MAX_PHOTO = 20 * 2**20, 50 * 2**20, 10 * 2**20
MAX_IMAGE = 5 * 2**20 * 3 // 4  # models take 5 MB of base64
SET_ASIDE = ".skipped"  # in the outbox folder


def file_size(size: float) -> str:
    for step, unit in ((2**30, "GB"), (2**20, "MB"), (2**10, "KB")):
        if size >= step:
            return f"{size / step:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size:.0f} b"


def too_large(size: int | None, limit: int) -> str:
    """Empty if it is not."""
    is_over = size is not None and size > limit
    return f"too large: {file_size(size or 0)}, and the limit is {file_size(limit)}" * is_over


class Incoming(Frozen):
    upload: Upload
    name: str
    path: Path  # where it is downloaded to
    problem: str = ""


class TakeIn(Work):
    """What is done with uploads once they are downloaded. It is answered with `TakenIn`."""

    place: Place
    files: tuple[Incoming, ...]


class Download(Errand):
    """Fetch the files of a `TakeIn`, and send it on."""

    work: AnyMessage
    limit: int


class Destination(Frozen):
    folder: Path
    path: str
    is_folder: bool
    overwrites: bool = False


class Unpack(TakeIn):
    """Save the files in a project, read those that are images, or both."""

    destination: Destination | None
    reads_images: bool


class Transcribe(TakeIn):
    pass


class TakenIn(ToChat):
    id: str
    saved: tuple[tuple[str, int], ...] = ()  # each path and size
    failed: tuple[tuple[str, str], ...] = ()  # each name and reason
    images: tuple[Image, ...] = ()
    transcript: str = ""


class CheckVoiceEndpoint(Work):
    """Log whether the address guard lets voice notes through."""


class SendPath(Work):
    """Send a file, or a folder as a zip."""

    reply: Show  # with no content yet
    folder: Path
    path: str


class SendOutbox(Work):
    """Deliver what a turn has left in the outbox folder."""

    place: Place
    reply_to: int | str | None
    folder: Path
    began_at: float
    others_began_at: float | None  # the earliest of the turns that are still running there
    has_succeeded: bool


class ParcelDelivered(ToChat):
    """Telegram has the copy, so it can go, and with it the originals that have not changed."""

    parcel: Path
    originals: dict[Path, str] = {}  # each with its stamp
    folder: Path | None = None  # whose outbox folder holds them


def stamp(path: Path) -> str:
    """Differs once the file has been written again."""
    status = path.lstat()
    return short_id(str(path), status.st_ino, status.st_size, status.st_mtime_ns)


class Spot(Frozen):
    """What a button of /browse opens."""

    place: Place
    folder: Path
    path: str
    page: int = 0

    @property
    def id(self) -> str:
        return short_id(self.place.chat_id, str(self.folder), self.path, self.page)


class Browse(Work):
    reply: Show  # with no content yet
    spot: Spot


class SpotsOffered(ToChat):
    spots: tuple[Spot, ...]
