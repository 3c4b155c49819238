"""The set-up's own calls to Telegram: checking a token, and learning a chat's id."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import typer
from telegram import Bot, Message, Update
from telegram.error import Conflict, InvalidToken, TelegramError

from actors.guards.redaction import redact
from actors.system.bot import BAD_TOKEN, make_bot
from config import edit
from config.file import ConfigError
from config.load import load
from config.paths import config_path
from config.table import checked
from config.telegram import Telegram

T = TypeVar("T")


def call(settings: Telegram, work: Callable[[Bot], Awaitable[T]]) -> T:
    """Raises ConfigError."""

    async def with_bot() -> T:
        async with make_bot(settings) as bot:
            return await work(bot)

    try:
        return asyncio.run(with_bot())
    except InvalidToken:
        raise ConfigError(BAD_TOKEN) from None
    except Conflict:
        raise ConfigError("another bridge or a webhook is using this bot; end it first") from None
    except TelegramError as error:
        raise ConfigError(f"Telegram: {redact(error.message, [settings.bot_token])}") from None


def with_token(settings: Telegram, token: str) -> Telegram:
    return checked(Telegram, dict(settings) | {"bot_token": token})


async def next_message(bot: Bot) -> Message:
    """The first one sent from now on: an older one may be a stranger's."""
    waiting = await bot.get_updates(offset=-1)
    offset = waiting[-1].update_id + 1 if waiting else None
    print(f"Send any message to @{bot.username} (https://t.me/{bot.username}) now…", flush=True)
    while True:
        for update in await bot.get_updates(offset, timeout=25, allowed_updates=[Update.MESSAGE]):
            offset = update.update_id + 1
            if update.message and update.message.from_user:
                await bot.get_updates(offset)  # or the bridge would take it for a prompt
                return update.message


def print_chat_id(token: str | None, project: str | None) -> None:
    path = config_path()
    config = load(path, optional=True)
    if project and project.lower() not in config.projects:
        raise ConfigError(
            f"unknown project `{project}`; register it with `untether init {project}`"
        )
    token = token or config.telegram.bot_token or typer.prompt("Bot token", hide_input=True)
    message = call(with_token(config.telegram, token), next_message)
    print(f"chat_id = {message.chat.id}")
    if message.from_user and message.from_user.id != message.chat.id:
        print(f"# sent by user {message.from_user.id}")
    if project:
        with edit.editing(path) as document:
            edit.set_value(document, ["projects", project, "chat_id"], message.chat.id)
        print(f"saved to project {project}")
