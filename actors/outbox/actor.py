"""Makes Telegram show what the other actors have stated."""

import asyncio
import itertools
import secrets
import time
from contextlib import suppress

from telegram.error import TelegramError

from actors.outbox import errands
from actors.outbox.board import BACK_OFF, Board
from actors.outbox.entry import Entry, Step
from actors.outbox.errands.table import run
from actors.outbox.outcomes import Failed, Throttled
from actors.outbox.pacer import Pacer
from actors.outbox.writer import classify, write
from actors.system.async_shell import AsyncShell
from actors.system.bot import bot_id, make_bot
from actors.system.clock import on_wall_clock
from actors.system.discovery import modules_of
from actors.system.logs import log
from messages.base import AnyMessage, Frozen, Message, Place, short_id
from messages.content import text
from messages.screen import Alarm, Amend, Errand, Remove, Show, Toast
from messages.system import ChatMoved, ConfigChanged, WindDown, WoundDown

modules_of(errands)

ALARM_SECONDS = 3600  # the same alarm is raised at most this often


class Identity(Frozen):
    bot_id: str


class Queued(Frozen):
    errand: AnyMessage


class Outbox(AsyncShell):
    def started(self) -> None:
        self._bot = make_bot(self.config.telegram)
        self._pacer = Pacer(self.config.progress.group_chat_rps)
        entries, moves = self.store.table("entries", Entry), self.store.table("moves", ChatMoved)
        self._board = Board(entries, moves, self._pacer)
        self._winding: WindDown | None = None
        identity, me = self.store.table("identity", Identity), bot_id(self.config.telegram)
        if identity.setdefault("bot", Identity(bot_id=me)).bot_id != me:
            identity["bot"] = Identity(bot_id=me)
            self._board.forget_message_ids()
        self._follow_moves()
        self._errands = self.store.table("errands", Queued)
        for key in self._errands:
            self.spawn(self._run_errand(key))

    def handle(self, message: Message) -> None:
        match message:
            case Show() | Amend() | Remove():
                self._board.state(message)
            case Toast():
                self.spawn(self._toast(message))
            case Alarm():
                key = f"alarm:{short_id(message.text, time.time() // ALARM_SECONDS)}"
                place = Place(chat_id=self.config.telegram.chat_id or 0)
                self._board.state(Show(key=key, place=place, body=text(f"⚠️ {message.text}")))
            case Errand():
                self._errands[key := secrets.token_hex(6)] = Queued(errand=message)
                self.spawn(self._run_errand(key))
            case ConfigChanged():
                self._pacer.group_repaints_per_second = self.config.progress.group_chat_rps
                self._follow_moves()
            case WindDown():
                self._winding = message

    def due(self) -> float | None:
        return None if self._is_leaving else on_wall_clock(self._board.due)

    def settle(self) -> None:
        # What the next start can send is left to it: a write cut short may show twice.
        steps = [] if self._is_leaving else self._board.take(time.monotonic())
        while self._board.outgoing:
            self.post(self._board.outgoing.pop(0))
        if steps:
            self.commit()  # with a full disk, a possible repeat is better than silence
        for step in steps:
            self.spawn(self._write(step))
        done = not self._board.is_writing if self._is_leaving else self._board.is_settled
        if self._winding and done:
            self.post(WoundDown())

    @property
    def _is_leaving(self) -> bool:
        return self._winding is not None and not self._winding.end_engines

    def _follow_moves(self) -> None:
        for old_id, new_id in self.config.moved_chats.items():
            self._board.follow(ChatMoved(old_id=old_id, new_id=new_id))

    async def _write(self, step: Step) -> None:
        outcome = await write(self._bot, step, self._board.reply_target(step.entry))
        self._board.finish(step, outcome, time.monotonic())

    async def _toast(self, toast: Toast) -> None:
        with suppress(TelegramError):  # too late to show; the tap has had its effect anyway
            await self._bot.answer_callback_query(toast.tap_id, toast.text[:200] or None)
            log.info("callback.answered", chat_id=toast.place.chat_id)

    async def _run_errand(self, key: str) -> None:
        errand = self._errands[key].errand
        assert isinstance(errand, Errand)
        for delay in itertools.chain(BACK_OFF, itertools.repeat(BACK_OFF[-1])):
            try:
                for message in await run(errand, self._bot):
                    self.post(message)
                break
            except TelegramError as problem:
                log.warning("outbox.op.failed", kind=str(errand), error=problem.message)
                match classify(problem):
                    case Throttled(seconds):
                        await asyncio.sleep(seconds)
                    case Failed(chat_is_closed=False):
                        await asyncio.sleep(delay)
                    case _:
                        break
            except Exception:  # noqa: BLE001 - it is stored, so it would end every later outbox too
                log.exception("outbox.op.failed", kind=str(errand))
                self.alarm("A call to Telegram failed. The bridge's log has the details.")
                break
        del self._errands[key]
