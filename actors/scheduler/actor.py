"""Keeps the time for crons, delays and loops, and serves the webhooks."""

import asyncio
import sqlite3
import time
from collections import defaultdict

from actors.scheduler.chores import Chore, Doing
from actors.scheduler.desk import Desk
from actors.scheduler.outbound import Outbound
from actors.system.async_shell import AsyncShell
from actors.system.logs import log
from config.triggers import Triggers
from messages.base import Message
from messages.system import ConfigChanged

REBIND_SECONDS = 5.0
UNTETHERS_ONE_SHOTS = "run_once_fired.json"


class Scheduler(AsyncShell):
    linger = 5.0

    def started(self) -> None:
        self._desk = Desk(self.store, self.post)
        self._begun: set[str] = set()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by trigger
        self._address: tuple[str, int] | None = None
        self._listening: asyncio.Task[None] | None = None
        if self.keeps_crashing:
            self._set_chores_aside()
        self._desk.import_spent(self.invocation.paths.config.with_name(UNTETHERS_ONE_SHOTS))
        self._configure()

    def handle(self, message: Message) -> None:
        if isinstance(message, ConfigChanged):
            self._configure()
        elif answer := self._desk.receive(message, self.sender, time.time()):
            self.post(answer, self.sender)

    def due(self) -> float | None:
        return self._desk.timetable.due()

    def tick(self) -> None:
        self._desk.tick(time.time())

    def committed(self) -> None:
        for chore_id in self._desk.chores:
            if chore_id not in self._begun:
                self._begun.add(chore_id)
                self.spawn(self._do(chore_id, self._desk.chores[chore_id].trigger.key))

    def is_busy(self) -> bool:
        return bool(self._address or self._begun) or super().is_busy()

    def _configure(self) -> None:
        config = self.config
        if engine := self.invocation.engine:
            config = config.model_copy(update={"default_engine": engine})
        if not self.invocation.with_telegram:  # a terminal's own system leaves them to the bridge
            config = config.model_copy(update={"triggers": Triggers()})
        self._desk.configure(config, time.time())
        triggers = config.triggers
        is_wanted = triggers.enabled and triggers.webhooks
        address = (triggers.server.host, triggers.server.port) if is_wanted else None
        if address != self._address:
            self._address, previous = address, self._listening
            self._listening = self.spawn(self._listen(address, previous))

    async def _listen(
        self, address: tuple[str, int] | None, previous: asyncio.Task[None] | None
    ) -> None:
        if previous:
            previous.cancel()
            await asyncio.wait([previous])
        if not address:
            return
        from actors.scheduler.server import WebhookServer

        server, (host, port), is_reported = WebhookServer(self._desk, self._save), address, False
        while True:
            try:
                await server.serve(host, port)
            except (OSError, UnicodeError) as error:
                if not is_reported:
                    fix = "free that port, or change triggers.server; it is tried again meanwhile"
                    log.error("triggers.server.bind_failed", host=host, port=port, fix=fix)
                    self.alarm(
                        f"Webhooks are down: cannot listen on {host}:{port} ({error}); {fix}."
                    )
                is_reported = True
            await asyncio.sleep(REBIND_SECONDS)

    def _save(self) -> bool:
        try:
            self.store.commit(sync=True)
        except (sqlite3.OperationalError, OSError):
            return False
        return True

    async def _do(self, chore_id: str, trigger: str) -> None:
        """A trigger's chores are done in order, and only the current one is in memory."""
        async with self._turns[trigger]:
            chore = self._desk.chores[chore_id]
            work = Doing(chore, self._desk.config, self.invocation, Outbound()).messages
            for message in await asyncio.to_thread(work) if chore.is_slow else work():
                self.post(message)
            del self._desk.chores[chore_id]
            self._begun.remove(chore_id)

    def _set_chores_aside(self) -> None:
        kept = self.store.table("chores_set_aside", Chore)
        for chore_id in list(self._desk.chores):
            kept[chore_id] = chore = self._desk.chores.pop(chore_id)
            self.alarm(
                f"The bridge failed twice with {chore.trigger.key} pending, and set it aside."
            )
