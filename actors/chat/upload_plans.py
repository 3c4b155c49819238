"""What an upload is for: to be saved, shown to the engine, or transcribed."""

import mimetypes
import re
from pathlib import PurePosixPath

from actors.chat import directives, file_access, window
from actors.chat.arrivals import Arrival, Plan
from actors.chat.chat import Chat
from actors.chat.feature import RefusalError
from actors.chat.options import Context
from actors.chat.prefs import Binding
from actors.guards.paths import PathRefusedError, printable
from messages.files import Destination
from messages.incoming import Said, Upload

IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")
MAX_NAME_BYTES = 200
FORCE = re.compile(r"(?i)(?:^|\s)(?:--|—|–)force(?=\s|$)")  # phones turn -- into a dash
PUT_USAGE = (
    "usage: /file put <path> [--force], as the caption of a file or in reply to one, "
    "such as /file put docs/spec.pdf"
)
VOICE_IS_OFF = (
    "voice transcription is disabled; set voice_transcription = true under [transports.telegram]."
)
NOT_RUN = 'The caption was not run as a prompt; files.auto_put_mode = "prompt" would run it.'


def uploads_of(arrival: Arrival) -> list[tuple[Upload, str]]:
    """Each with a name that is safe to save it under. Without its own, the one replied to."""
    own = [(item.upload, item.message_id) for item in arrival.items if item.upload]
    if not own and (replied := arrival.lead.replied) and replied.upload:
        own = [(replied.upload, replied.message_id)]
    return [(upload, _name(upload, number)) for upload, number in own]


def is_image(upload: Upload) -> bool:
    return upload.kind == "photo" or upload.mime_type in IMAGE_TYPES


def plan_for(chat: Chat, arrival: Arrival) -> tuple[Plan, Context | None] | None:
    """With the context that it is saved in. None during an admin check. Raises RefusalError."""
    said, uploads = arrival.lead, [upload for upload, _ in uploads_of(arrival)]
    name, arguments = directives.command_of(said)
    if name == "file":
        return _put(chat, said, arguments[len("put") :], len(uploads))
    if not said.upload:
        return Plan(runs=True), None
    if said.upload.kind == "voice":
        if not chat.config.telegram.voice_transcription:
            raise RefusalError(VOICE_IS_OFF)
        return Plan(transcribes=True, runs=True), None
    try:
        return _auto_put(chat, said, has_photo=any(each.kind == "photo" for each in uploads))
    except RefusalError:
        if not all(map(is_image, uploads)):
            raise
    return Plan(runs=True), None  # showing an image to the engine writes no file


def _put(chat: Chat, said: Said, arguments: str, count: int) -> tuple[Plan, Context] | None:
    if not count:
        raise RefusalError(PUT_USAGE)
    if not file_access.may_transfer(chat, said):
        return None
    arguments, forced = FORCE.subn("", arguments)
    context, path = file_access.located(chat, said, arguments)
    is_folder = not path or path.endswith("/") or count > 1
    plan = _saving(chat, context, path, is_folder=is_folder, overwrites=bool(forced))
    return plan, context


def _auto_put(chat: Chat, said: Said, *, has_photo: bool) -> tuple[Plan, Context] | None:
    files = chat.config.telegram.files
    if files.enabled and not files.auto_put:
        raise RefusalError(PUT_USAGE)
    if not file_access.may_transfer(chat, said):
        return None
    context, words = file_access.in_project(chat, said)
    plan = _saving(chat, context, "", is_folder=True, overwrites=False)
    has_words = bool(words.strip())
    if has_photo or files.auto_put_mode == "prompt":
        return plan.but(runs=has_words or window.is_open(chat, said)), context
    return plan.but(remark=NOT_RUN if has_words else ""), context


def _saving(chat: Chat, context: Context, path: str, *, is_folder: bool, overwrites: bool) -> Plan:
    path = path or chat.config.telegram.files.uploads_dir
    try:
        is_folder |= file_access.fence(chat, context.folder).resolve(path).is_dir()
    except PathRefusedError as refusal:
        raise RefusalError(str(refusal)) from None
    except OSError as error:
        raise RefusalError(f"cannot save there: {error.strerror}") from None
    to = Destination(folder=context.folder, path=path, is_folder=is_folder, overwrites=overwrites)
    binding = Binding(project=context.project or "", branch=context.branch)
    return Plan(destination=to, context=binding.label)


def _name(upload: Upload, message_id: int | None) -> str:
    given = PurePosixPath(printable(upload.name or "").replace("\\", "/").strip())
    if given.name in ("", "..", "~"):
        return (
            f"{upload.kind}_{message_id}{mimetypes.guess_extension(upload.mime_type or '') or ''}"
        )
    # Its end is kept, since deny rules and programs go by that.
    return given.name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
