"""The ledger of all chats: spend, statistics, quotas and history."""

import time

from actors.budget.desk import Desk
from actors.system.shell import Shell
from messages.base import Message


class Budget(Shell):
    linger = 15.0

    def started(self) -> None:
        self._desk = Desk(self.config, self.store, self.post)
        theirs = self.invocation.paths.config.with_name("daily_cost.json")
        self._desk.ledger.import_once(theirs, time.time())

    def handle(self, message: Message) -> None:
        self._desk.config, self._desk.now = self.config, time.time()
        self._desk.receive(message, self.sender)

    def due(self) -> float | None:
        return self._desk.books.due()

    def tick(self) -> None:
        self._desk.books.tick(time.time())
