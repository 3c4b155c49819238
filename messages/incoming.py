"""What people send, from Telegram or a terminal."""

from typing import Literal

from messages.base import Frozen, ToChat
from messages.screen import Errand

UploadKind = Literal["document", "photo", "video", "audio", "voice"]


class Upload(Frozen):
    kind: UploadKind
    file_id: str
    name: str | None = None
    size: int | None = None
    mime_type: str | None = None


class Replied(Frozen):
    """The message that another one replies to."""

    message_id: int
    text: str = ""
    quote: str = ""  # the part that the sender selected
    from_bot: bool = False
    buttons: tuple[str, ...] = ()  # their data, which tells what a message of ours is about
    upload: Upload | None = None


class Input(ToChat):
    id: str
    sender: int = 0
    message_id: int | None = None
    is_admin: bool | None = None  # in a group, unknown until a command needs it

    @property
    def speaker(self) -> str:
        """Within a chat, who says it and where."""
        return f"{self.place.client or self.place.thread_id}/{self.sender}"


class Said(Input):
    text: str = ""
    sent_at: float = 0
    replied: Replied | None = None
    forwarded: bool = False
    mentions_bot: bool = False
    upload: Upload | None = None
    album: str | None = None
    folder: str | None = None  # where a terminal stands


class Edited(ToChat):
    said: Said


class Tapped(Input):
    tap_id: str = ""
    data: str


class CheckAdmin(Errand):
    """Send `input` to its chat again, with `is_admin` filled in."""

    input: Said | Tapped
