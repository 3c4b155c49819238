"""One write to Telegram, and what its many errors mean."""

from collections.abc import Awaitable
from typing import Any

import httpx
from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    LinkPreviewOptions,
    MessageEntity,
    ReplyParameters,
    error,
)

from actors.outbox.entry import Step
from actors.outbox.outcomes import Done, Failed, Moved, Outcome, Refused, Throttled
from actors.outbox.render import Part
from actors.system.bot import seconds_to_wait
from actors.system.logs import log
from messages.screen import Attachment

NO_PREVIEW = LinkPreviewOptions(is_disabled=True)  # Telegram would fetch whatever an agent links
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
MESSAGE_GONE = ("to edit not found", "can't be edited", "message_id_invalid", "no text in the")
CHAT_CLOSED = ("chat not found", "not enough rights", "have no rights", "chat_write_forbidden")
NO_FILES = ("rights to send documents", "rights to send photos")
TOPIC_GONE = ("thread not found", "topic_closed", "topic_deleted")
MAX_CAPTION = 512  # characters, which are at most Telegram's 1024 units


async def write(bot: Bot, step: Step, reply_to: int | None) -> Outcome:
    kind = step.entry.key.partition(":")[0]
    log.debug(f"telegram.{step.action}", kind=kind, text=step.part.words.text)
    try:
        sent = await _call(bot, step, reply_to)
    except OSError as unreadable:
        return Refused("content", unreadable.strerror or str(unreadable))
    except error.TelegramError as problem:
        if "not modified" in problem.message.lower():
            return Done(step.message_id or 0)
        log.warning(f"transport.{step.action}.failed", kind=kind, error=problem.message)
        outcome = classify(problem)
        is_general = not step.entry.place.thread_id  # closed, and there is nowhere else to go
        if isinstance(outcome, Refused) and outcome.reason == "topic gone" and is_general:
            return Failed(chat_is_closed=True)
        return outcome
    return Done(step.message_id or sent.message_id)


def classify(problem: error.TelegramError) -> Throttled | Moved | Failed | Refused:
    words = problem.message.lower()
    match problem:
        case error.RetryAfter():
            return Throttled(seconds_to_wait(problem))
        case error.ChatMigrated():
            return Moved(problem.new_chat_id)
        case error.Forbidden():
            return Failed(chat_is_closed=True)
        case error.BadRequest() if any(sign in words for sign in NO_FILES):
            return Refused("content", problem.message)
        case error.BadRequest() if any(sign in words for sign in CHAT_CLOSED):
            return Failed(chat_is_closed=True)
        case error.BadRequest() if any(sign in words for sign in MESSAGE_GONE):
            return Refused("message gone")
        case error.BadRequest() if any(sign in words for sign in TOPIC_GONE):
            return Refused("topic gone", problem.message)
        case _ if isinstance(problem, error.BadRequest) or "too large" in words:
            return Refused("content", problem.message)
    cause = problem.__cause__
    return Failed(isinstance(cause, httpx.TransportError) and not isinstance(cause, NEVER_SENT))


def _call(bot: Bot, step: Step, reply_to: int | None) -> Awaitable[Any]:
    place, show = step.entry.place, step.entry.show
    if step.action == "delete":
        return bot.delete_message(place.chat_id, step.message_id or 0)
    if step.action == "edit":
        return bot.edit_message_text(
            chat_id=place.chat_id, message_id=step.message_id, **_text(step.part)
        )
    reply = ReplyParameters(reply_to, allow_sending_without_reply=True) if reply_to else None
    where: dict[str, Any] = {
        "chat_id": place.chat_id,
        "message_thread_id": place.thread_id,
        "reply_parameters": reply,
        "disable_notification": step.index > 0 or (show is not None and show.silent),
    }
    if file := step.part.file:
        send = bot.send_photo if file.as_photo else bot.send_document
        return send(**where, **_file(file), read_timeout=120)
    return bot.send_message(**where, **_text(step.part))


def _text(part: Part) -> dict[str, Any]:
    entities = [
        MessageEntity(
            entity.kind,
            entity.start,
            entity.end - entity.start,
            url=entity.detail if entity.kind == "text_link" else None,
            language=entity.detail or None if entity.kind == "pre" else None,
        )
        for entity in part.words.entities
    ]
    rows = [[InlineKeyboardButton(b.label, callback_data=b.data) for b in r] for r in part.buttons]
    return {
        "text": part.words.text,
        "entities": entities,
        "reply_markup": InlineKeyboardMarkup(rows) if rows else None,
        "link_preview_options": NO_PREVIEW,
    }


def _file(file: Attachment) -> dict[str, Any]:
    return {
        "photo" if file.as_photo else "document": (
            file.path.read_bytes() if file.path else file.text.encode()
        ),
        "filename": file.name,
        "caption": file.caption[:MAX_CAPTION],
    }
