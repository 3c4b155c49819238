"""Watches the config file, and publishes each valid new version. It wakes only for a change."""

import time

from actors.settings.bell import Bell
from actors.settings.reloader import Reloader
from actors.system.shell import Shell


class SettingsWatcher(Shell):
    linger = 5.0

    def started(self) -> None:
        self._reloader, self._bell = Reloader(self.invocation), Bell()
        self.watch(self._bell.descriptor, self._rung)
        self._reloader.touched(time.time())  # it may have changed while nobody watched

    def due(self) -> float | None:
        return self._reloader.due if self.config.watch_config else None

    def tick(self) -> None:
        path = self.invocation.paths.config
        try:
            self._bell.follow(path)  # before reading, so that no change falls between the two
        except OSError as error:
            self.alarm(f"Cannot watch {path}: {error.strerror}. Edits apply after /restart.")
        for message in self._reloader.look(self.config, time.time()):
            self.post(message)

    def is_busy(self) -> bool:
        return self.config.watch_config

    def _rung(self) -> None:
        self._bell.silence()
        self._reloader.touched(time.time())
