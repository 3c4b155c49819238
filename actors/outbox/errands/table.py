"""The calls to Telegram that write no message. A module here adds one with `@run.register`."""

from functools import singledispatch

from telegram import Bot

from messages.base import Message
from messages.screen import Errand


@singledispatch
async def run(errand: Errand, bot: Bot) -> list[Message]:
    """Gives the messages that come of it. A passing TelegramError makes it run again."""
    raise NotImplementedError(errand)
