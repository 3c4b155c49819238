"""The set-up's own calls to Telegram: checking a token, and learning a chat's id."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import typer
from telegram import Bot, Message, Update
from telegram.constants import PollingLimit
from telegram.error import Conflict, InvalidToken, TelegramError

from actors.guards.redaction import redact
from actors.inbox.actor import UPDATE_KINDS
from actors.system import launcher
from actors.system.bot import BAD_TOKEN, make_bot
from config import edit
from config.file import ConfigError
from config.load import load
from config.paths import Paths, config_path
from config.settings import Config
from config.table import checked
from config.telegram import Telegram

PEEK_SECONDS = 1.0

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


def next_message(config: Config, settings: Telegram) -> Message:
    """The first one sent from now on: an older one may be a stranger's."""
    if settings.bot_token != config.telegram.bot_token:
        return call(settings, _take_next)

    async def sparing_the_bridges(bot: Bot) -> Message:
        waiting = await bot.get_updates()
        if any(_is_for_the_bridge(update, config) for update in waiting):
            return await _peek_at_next(bot, waiting[-1].update_id)
        return await _take_next(bot)

    # A running bridge and we would take each other's messages.
    with launcher.locked(Paths.beside(config_path()), settings.bot_token):
        return call(settings, sparing_the_bridges)


async def _take_next(bot: Bot) -> Message:
    waiting = await bot.get_updates(offset=-1, allowed_updates=UPDATE_KINDS)
    offset = waiting[-1].update_id + 1 if waiting else None
    _invite(bot)
    while True:
        for update in await bot.get_updates(offset, timeout=25):
            offset = update.update_id + 1
            if update.message and update.message.from_user:
                await bot.get_updates(offset)  # or the bridge would take it for a prompt
                return update.message


async def _peek_at_next(bot: Bot, newest: int) -> Message:
    """With no offset, since that would have Telegram delete all that waits before it."""
    _invite(bot)
    while True:
        updates = await bot.get_updates()
        for update in updates:
            if update.update_id > newest and update.message and update.message.from_user:
                return update.message
        if len(updates) >= PollingLimit.MAX_LIMIT:
            raise ConfigError("too many messages wait for the bridge; run `untether` first")
        await asyncio.sleep(PEEK_SECONDS)


def _is_for_the_bridge(update: Update, config: Config) -> bool:
    user, chat = update.effective_user, update.effective_chat
    return bool(user and chat and config.telegram.allows(user.id) and config.serves(chat.id))


def _invite(bot: Bot) -> None:
    print(f"Send any message to @{bot.username} (https://t.me/{bot.username}) now…", flush=True)


def print_chat_id(token: str | None, project: str | None) -> None:
    path = config_path()
    config = load(path, optional=True)
    if project and project.lower() not in config.projects:
        raise ConfigError(
            f"unknown project `{project}`; register it with `untether init {project}`"
        )
    token = token or config.telegram.bot_token or typer.prompt("Bot token", hide_input=True)
    message = next_message(config, with_token(config.telegram, token))
    print(f"chat_id = {message.chat.id}")
    if message.from_user and message.from_user.id != message.chat.id:
        print(f"# sent by user {message.from_user.id}")
    if project:
        with edit.editing(path) as document:
            edit.set_value(document, ["projects", project, "chat_id"], message.chat.id)
        print(f"saved to project {project}")
