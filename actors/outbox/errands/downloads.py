"""Fetching what people have uploaded."""

import asyncio

from telegram import Bot
from telegram.error import BadRequest, RetryAfter, TelegramError

from actors.guards.privacy import write_privately
from actors.outbox.errands.table import run
from actors.system.logs import log
from messages.base import Message
from messages.files import Download, Incoming, TakeIn, too_large

AT_ONCE = 3  # each is held in memory whole
RETRY_DELAYS = (0, 0.2, 0.5, 1, 2)


@run.register
async def download(errand: Download, bot: Bot) -> list[Message]:
    work, files = errand.work, list[Incoming]()
    assert isinstance(work, TakeIn)
    for start in range(0, len(work.files), AT_ONCE):
        batch = work.files[start : start + AT_ONCE]
        files += await asyncio.gather(*(_insist(bot, file, errand.limit) for file in batch))
    return [work.but(files=tuple(files))]


async def _insist(bot: Bot, file: Incoming, limit: int) -> Incoming:
    if problem := too_large(file.upload.size, limit):
        return file.but(problem=problem)
    for delay in RETRY_DELAYS:
        await asyncio.sleep(delay)
        try:
            return file.but(problem=await _fetch(bot, file, limit))
        except OSError as error:
            return file.but(problem=f"failed to download: {error.strerror}")
        except BadRequest as error:
            return file.but(problem=f"failed to download: {error.message}")
        except RetryAfter:
            raise
        except TelegramError as error:
            log.warning("download.failed", error=error.message)
            await bot.get_me()  # in an outage this raises too, and the errand waits for its end
    return file.but(problem="failed to download it from Telegram; send it again")


async def _fetch(bot: Bot, file: Incoming, limit: int) -> str:
    remote = await bot.get_file(file.upload.file_id)
    if problem := too_large(remote.file_size, limit):
        return problem
    content = await remote.download_as_bytearray(read_timeout=60)
    write_privately(file.path, content)
    return too_large(len(content), limit)
