import time

from actors.system.clock import earliest
from actors.system.shell import Shell
from messages.base import Message
from messages.schedules import Rang, SetTimer, Timer


class Scheduler(Shell):
    linger = 5.0

    def started(self) -> None:
        self._timers = self.store.table("timers", Timer)

    def handle(self, message: Message) -> None:
        if isinstance(message, SetTimer):
            self._timers[message.timer.key] = message.timer

    def due(self) -> float | None:
        return earliest(timer.at for timer in self._timers.values())

    def tick(self) -> None:
        for key, timer in list(self._timers.items()):
            if timer.at is not None and timer.at <= time.time():
                del self._timers[key]
                self.post(Rang(place=timer.place, key=key, due_at=timer.at, is_last=True))
