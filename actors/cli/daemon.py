"""`untether`: run the bridge in the foreground until it is told to stop or restart."""

import os
import signal
import sys
import time
from pathlib import Path
from typing import NoReturn

from actors.cli.readiness import notify
from actors.system import launcher, logs
from actors.system.base import NotRunningError
from actors.system.client import Client
from actors.system.logs import log
from config.file import ConfigError
from config.load import load, load_runnable
from config.paths import Paths, config_path
from config.settings import Config
from config.targets import auto_denied
from messages.base import Message, Place, short_id
from messages.content import text
from messages.screen import Show
from messages.system import Invocation, Restart, Started, Stop

REVIVAL_SECONDS = 0.2
NO_CONFIG = (
    "there is no config at {path}. In a terminal, run `untether` to set it up, "
    "or `untether chat` to try an agent without Telegram"
)


def run(*, debug: bool, onboard: bool, final_notify: bool, engine: str | None) -> None:
    paths = Paths.beside(config_path())
    config = _first_config(paths.config, engine, onboard=onboard)
    invocation = Invocation(
        paths=paths,
        folder=Path.cwd(),
        started_at=time.time(),
        engine=engine,
        final_notify=final_notify,
    )
    with launcher.locked(paths, config.telegram.bot_token):
        logs.configure(debug=debug)
        logs.hide(config.secrets())
        launcher.preload()
        _warn(config)
        ending = Daemon(config, invocation).serve()
    if isinstance(ending, Restart):
        _start_anew()
    if ending.error:
        raise ConfigError(ending.error)


class Daemon:
    def __init__(self, config: Config, invocation: Invocation) -> None:
        self._config, self._invocation = config, invocation
        self._client: Client | None = None
        self._signalled: Stop | None = None
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._on_signal)

    def serve(self) -> Stop | Restart:
        """Starts the system again whenever its supervisor or its admin dies."""
        is_first = True
        while not self._signalled:
            try:
                with launcher.running(self._config, self._invocation) as self._client:
                    if is_first:
                        self._announce(self._client)
                    is_first = False
                    ending = self._wait(self._client)
                    notify("RELOADING=1" if isinstance(ending, Restart) else "STOPPING=1")
                    end_engines = isinstance(ending, Stop) and ending.end_engines
                    launcher.wind_down(self._client, end_engines=end_engines)
                    return self._signalled or ending  # a stop may overtake a restart
            except NotRunningError:
                log.error("system.died", restart_in=REVIVAL_SECONDS)
                time.sleep(REVIVAL_SECONDS)
                self._reload()
        return self._signalled

    def _announce(self, client: Client) -> None:
        client.post(Started(place=Place(chat_id=self._config.telegram.chat_id or 0)))
        notify("READY=1")
        log.info("bridge.started", config=str(self._invocation.paths.config))

    def _wait(self, client: Client) -> Stop | Restart:
        while True:
            message: Message | None = self._signalled or client.receive()
            if isinstance(message, Stop):
                return message
            if isinstance(message, Restart):
                # A restart into a broken config would lock out someone who has only a phone.
                if not (problem := self._reload()):
                    return message
                key, body = f"restart:{short_id(time.time())}", text(f"⚠️ Not restarted: {problem}")
                client.post(Show(key=key, place=message.place, body=body))

    def _reload(self) -> str | None:
        try:
            self._config = load_runnable(self._invocation.paths.config, self._invocation.engine)
        except ConfigError as problem:
            return str(problem)
        return None

    def _on_signal(self, number: int, _frame: object) -> None:
        self._signalled = Stop(end_engines=number == signal.SIGINT)
        if self._client:
            self._client.interrupt(self._signalled)


def _first_config(path: Path, engine: str | None, *, onboard: bool) -> Config:
    can_ask = sys.stdin.isatty() and sys.stdout.isatty() and not logs.is_on("NO_INTERACTIVE")
    if onboard and not can_ask:
        raise ConfigError("--onboard needs a terminal")
    if not path.exists() and not can_ask:
        raise ConfigError(NO_CONFIG.format(path=path))
    if onboard or (can_ask and not load(path, optional=True).telegram.bot_token):
        from actors.cli import wizard

        wizard.run(path, offer_chat=not onboard)
    return load_runnable(path, engine)


def _warn(config: Config) -> None:
    for problem in config.problems.values():
        log.error("config.problem", detail=problem)
    for trigger, line in auto_denied(config):
        log.warning("triggers.commands_denied", trigger=trigger, fix=f"add {line}")
    if not config.telegram.allowed_user_ids:
        log.warning("security.allow_any_user", detail="anyone in the bot's chats can run code here")
    if any(table.dangerously_skip_permissions for table in config.engines.values()):
        log.warning("security.dangerously_skip_permissions")


def _start_anew() -> NoReturn:
    """As the same process, so that a service manager sees no exit, with the code now on disk."""
    sys.stdout.flush()
    os.execv(sys.executable, [word for word in sys.orig_argv if word != "--onboard"])
