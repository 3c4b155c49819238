"""python-telegram-bot's `Bot`, set up for this bridge."""

import importlib
import warnings
from datetime import timedelta

import httpx
from telegram import Bot
from telegram.error import RetryAfter
from telegram.request import HTTPXRequest

from config.telegram import Telegram

BAD_TOKEN = (
    "Telegram rejected the bot token; "
    "get it from @BotFather and set transports.telegram.bot_token to it"
)


# Made on import, before the actors fork, so that they share these and none has to wait for them.
TLS = httpx.create_ssl_context()
for lazily_imported in ("httpcore", "h11", "anyio._backends._asyncio", "encodings.idna"):
    importlib.import_module(lazily_imported)


def make_bot(settings: Telegram) -> Bot:
    base = settings.api_base_url.rstrip("/")
    # httpx drops a connection after 5 idle seconds, and each new one costs a TLS handshake.
    limits = httpx.Limits(max_connections=64, max_keepalive_connections=16, keepalive_expiry=50)
    request = HTTPXRequest(
        read_timeout=15,
        write_timeout=15,
        media_write_timeout=300,
        pool_timeout=10,
        httpx_kwargs={"limits": limits, "verify": TLS},
    )
    return Bot(
        settings.bot_token,
        base_url=f"{base}/bot",
        base_file_url=f"{base}/file/bot",
        request=request,
        get_updates_request=request,
    )


def bot_id(settings: Telegram) -> str:
    return settings.bot_token.partition(":")[0]


def seconds_to_wait(error: RetryAfter) -> float:
    with warnings.catch_warnings(action="ignore"):  # about the very choice of type handled here
        wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait
