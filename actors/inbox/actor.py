"""Waits for the outside world: Telegram's updates, and changes to the config file.

An update is confirmed to Telegram only after it has been stored.
"""

import asyncio
import time
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from telegram import Update, User
from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from actors.inbox.bell import Bell
from actors.inbox.intake import Intake, Seen
from actors.inbox.untether_state import last_update
from actors.system.async_shell import AsyncShell
from actors.system.bot import BAD_TOKEN, make_bot, seconds_to_wait
from actors.system.logs import log
from messages.base import Message
from messages.system import ConfigTouched, Greeted, Stop, WindDown, WoundDown

POLL_SECONDS, GRACE_SECONDS = 15, 5  # a poll that takes longer than both together has hung
BACK_OFF = (0.1, 0.5, 1, 2, 3)
GREETING_SECONDS = 1.0  # for which the greeting may keep its place ahead of all answers
WATCH_DELAY = 0.3  # the first poll comes first
CONFLICT_SECONDS = 3
PEACE_SECONDS = 3600  # after which a conflict is a new one, and is reported again
UPDATE_KINDS = (Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY)

T = TypeVar("T")


class Inbox(AsyncShell):
    def started(self) -> None:
        self._bot = make_bot(self.config.telegram)
        self._intake = Intake(
            self.store.table("seen", Seen), last_update(self.invocation.paths.config)
        )
        self._conflict_at, self._has_polled = 0.0, False
        warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'")
        self._greeted = asyncio.Event()
        self._polling = self.spawn(self._poll())
        self._bell = Bell()
        self.resources.callback(self._bell.close)
        self.watch(self._bell.descriptor, self._hear_bell)
        self.loop.call_later(WATCH_DELAY, self._watch_config)

    def handle(self, message: Message) -> None:
        match message:
            case Greeted():
                self._greeted.set()
            case WindDown():
                self._polling.cancel()
                self.post(WoundDown())

    def _hear_bell(self) -> None:
        self._bell.silence()
        self._watch_config()

    def _watch_config(self) -> None:
        """The file is read after this, so no change can fall between the two."""
        if not self.config.watch_config:
            return
        path = self.invocation.paths.config
        try:
            self._bell.follow(path)
        except OSError as error:
            self.alarm(f"Cannot watch {path}: {error.strerror}. Edits apply after /restart.")
        self.post(ConfigTouched())

    async def _poll(self) -> None:
        me: asyncio.Future[User] = asyncio.ensure_future(self._insist(self._bot.get_me))
        offset = None
        with suppress(TimeoutError):
            waited = abs(time.time() - self.invocation.started_at)  # the clock may have been set
            await asyncio.wait_for(self._greeted.wait(), GREETING_SECONDS - waited)
        while True:
            for update in await self._insist(partial(self._fetch, offset)):
                self._admit(update, await me)
                offset = update["update_id"] + 1
            while not self.commit():
                await asyncio.sleep(1)

    async def _fetch(self, offset: int | None) -> list[dict[str, Any]]:
        """Unparsed, so that one update that makes no sense cannot hold up all the others."""
        asked = {"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
        seconds = POLL_SECONDS + GRACE_SECONDS
        updates = await self._bot.do_api_request("getUpdates", asked, read_timeout=seconds)
        self._has_polled = True
        return list(updates)

    def _admit(self, update: dict[str, Any], me: User) -> None:
        try:
            for message in self._intake.admit(Update.de_json(update), me, self.config):
                self.post(message)
        except Exception:  # noqa: BLE001 - Telegram would serve it again for a day
            log.exception("update.unreadable", update=update)
            self.alarm("A message from Telegram could not be read. The bridge's log has it.")

    async def _insist(self, call: Callable[[], Awaitable[T]]) -> T:
        failures = 0
        while True:
            try:
                return await call()
            except RetryAfter as error:
                await asyncio.sleep(seconds_to_wait(error))
            except Conflict as error:
                if time.time() > self._conflict_at + PEACE_SECONDS:
                    self.alarm(f"Another bridge or a webhook is using this bot; end it. ({error})")
                self._conflict_at = time.time()
                await asyncio.sleep(CONFLICT_SECONDS)
            except TelegramError as error:
                if self._is_token_rejected(error):
                    self.post(Stop(error=BAD_TOKEN))
                    await asyncio.Future()
                log.warning("telegram.network_error", error=str(error), failures=failures)
                await asyncio.sleep(BACK_OFF[min(failures, len(BACK_OFF) - 1)])
                failures += 1

    def _is_token_rejected(self, error: TelegramError) -> bool:
        """A malformed token is "not found", but so is a server behind a proxy while it restarts."""
        is_unauthorized = "unauthorized" in str(error.__cause__ or error).lower()
        return isinstance(error, InvalidToken) and (is_unauthorized or not self._has_polled)
