"""Telegram's objects as our messages."""

import re
from typing import Any

from telegram import MaybeInaccessibleMessage, Message, MessageEntity, User

from messages.base import Place, short_id
from messages.incoming import Replied, Said, Upload, UploadKind


def place_of(message: MaybeInaccessibleMessage) -> Place:
    in_topic = isinstance(message, Message) and message.is_topic_message
    thread_id = message.message_thread_id if isinstance(message, Message) and in_topic else None
    return Place(chat_id=message.chat.id, thread_id=thread_id)


def said(message: Message, me: User, update_key: str) -> Said | None:
    """None for what has neither words nor a file, and for a command meant for another bot."""
    words, upload = _words(message), _upload(message)
    forwarded = message.forward_origin is not None
    mention = rf"@{me.username}(?![\w/-])"
    text = words if forwarded else _unaddressed(words, mention)
    # Every bot's name ends in `bot`. In private, `/myapp@fix` only lacks a space.
    other = r"\w*bot\b" if message.chat.type == "private" else r"\w"
    if not (words or upload) or (not forwarded and re.match(rf"(?i)\s*/\w+@{other}", text)):
        return None
    return Said(
        id=short_id(update_key, message.date.timestamp()),
        place=place_of(message),
        sender=message.from_user.id if message.from_user else 0,
        message_id=message.message_id,
        text=text if forwarded else re.sub(r"^(\s*/\w+)@", r"\1 @", text),
        sent_at=(message.edit_date or message.date).timestamp(),
        replied=_replied(message, me),
        forwarded=forwarded,
        mentions_bot=bool(re.search(rf"(?i)@{me.username}\b", words)),
        upload=upload,
        album=message.media_group_id,
    )


def _unaddressed(words: str, mention: str) -> str:
    """Without our name among the leading directives, where it would be taken for a branch.

    Nor with the invisible mark that a right-to-left keyboard puts before them.
    """
    words = re.sub(r"^[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]+(?=[/@])", "", words)
    return re.sub(rf"(?i)^(\s*(?:[/@]\S+? +){{0,3}}?(?:/[\w-]+)?){mention}[,:]?", r"\1", words)


def _words(message: Message) -> str:
    """The text or caption, with the address written out after each piece of linked text."""
    units = (message.text or message.caption or "").encode("utf-16-le", "replace")
    for entity in reversed(message.entities or message.caption_entities):
        if entity.type == MessageEntity.TEXT_LINK:
            end = 2 * (entity.offset + entity.length)
            units = units[:end] + f" ({entity.url})".encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le", "replace")


def _upload(message: Message) -> Upload | None:
    photo = max(message.photo, key=lambda size: size.width * size.height, default=None)
    files: dict[UploadKind, Any] = {
        "photo": photo,
        "voice": message.voice,
        "video": message.video or message.video_note,
        "audio": message.audio,
        "document": message.document,
    }
    for kind, file in files.items():
        if file:
            return Upload(
                kind=kind,
                file_id=file.file_id,
                name=getattr(file, "file_name", None),
                size=file.file_size,
                mime_type=getattr(file, "mime_type", "image/jpeg" if photo else "video/mp4"),
            )
    return None


def _replied(message: Message, me: User) -> Replied | None:
    replied = message.reply_to_message
    if not replied or replied.forum_topic_created:  # in a topic, that stands for no reply at all
        return None
    rows = replied.reply_markup.inline_keyboard if replied.reply_markup else ()
    from_bot = replied.from_user is not None and replied.from_user.id == me.id
    return Replied(
        message_id=replied.message_id,
        text=_words(replied),
        quote=message.quote.text if message.quote else "",
        from_bot=from_bot,
        buttons=tuple(str(b.callback_data) for row in rows for b in row if from_bot),
        upload=_upload(replied),
    )
