"""The calls to Telegram that write no message. Each returns the messages that come of it."""

from telegram import Bot, BotCommand, ChatMember
from telegram.error import BadRequest, Forbidden

from messages.base import Message
from messages.incoming import CheckAdmin
from messages.screen import Errand, SetMenu


async def run(bot: Bot, errand: Errand) -> list[Message]:
    match errand:
        case SetMenu():
            await bot.set_my_commands([BotCommand(*command) for command in errand.commands])
        case CheckAdmin(input=given):
            return [given.but(is_admin=await _is_admin(bot, given.place.chat_id, given.sender))]
    return []


async def _is_admin(bot: Bot, chat_id: int, user_id: int) -> bool:
    try:
        member = await bot.get_chat_member(chat_id, user_id)
    except (BadRequest, Forbidden):
        return False
    return member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR)
