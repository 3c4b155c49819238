"""The command menu, and who is an admin."""

from telegram import Bot, BotCommand, ChatMember
from telegram.error import BadRequest, Forbidden

from actors.outbox.errands.table import run
from messages.base import Message
from messages.incoming import CheckAdmin
from messages.screen import SetMenu


@run.register
async def set_menu(errand: SetMenu, bot: Bot) -> list[Message]:
    await bot.set_my_commands([BotCommand(*command) for command in errand.commands])
    return []


@run.register
async def check_admin(errand: CheckAdmin, bot: Bot) -> list[Message]:
    given = errand.input
    try:
        status = (await bot.get_chat_member(given.place.chat_id, given.sender)).status
    except (BadRequest, Forbidden):
        status = ChatMember.LEFT
    return [given.but(is_admin=status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR))]
