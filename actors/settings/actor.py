"""Publishes each valid new version of the config file. It runs only around a change."""

import time

from actors.settings.reloader import Reloader
from actors.system.shell import Shell
from messages.base import Message
from messages.system import ConfigTouched


class SettingsActor(Shell):
    linger = 2.0

    def started(self) -> None:
        self._reloader = Reloader(self.invocation)
        self._reloader.touched(time.time())  # a predecessor may have died with the news

    def handle(self, message: Message) -> None:
        if isinstance(message, ConfigTouched):
            self._reloader.touched(time.time())

    def due(self) -> float | None:
        return self._reloader.due if self.config.watch_config else None

    def tick(self) -> None:
        for message in self._reloader.look(self.config, time.time()):
            self.post(message)

    def is_busy(self) -> bool:
        return super().is_busy() or self._reloader.awaits_mending
