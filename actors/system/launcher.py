"""The foreground process: holds the lock, starts the actor system and outlives it."""

import fcntl
import gc
import hashlib
import importlib
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import messages
from actors.system import sockets
from actors.system.base import SUPERVISOR_CLASS, NotRunningError
from actors.system.children import KINDS
from actors.system.client import Client
from actors.system.discovery import modules_of
from actors.system.logs import log
from config.file import ConfigError
from config.paths import Paths
from config.settings import Config
from messages.base import INBOX, LAUNCHER, OUTBOX, SUPERVISOR
from messages.system import Boot, Invocation, Status, WindDown, WoundDown

BOOT_SECONDS = 20.0
HANDOVER_SECONDS = 1.2  # for Telegram calls in flight, when the engines are left running
FULL_STOP_SECONDS = 8.0  # for ending the engines and saying so


@contextmanager
def locked(paths: Paths, token: str) -> Iterator[None]:
    """The same lock as Untether's, so the two never poll one bot at once."""
    paths.state.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(paths.lock, os.O_RDWR | os.O_CREAT, 0o600), "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConfigError(
                f"a bridge is already running with {paths.config}; end it with `untether stop`"
            ) from None
        fingerprint = hashlib.sha256(token.encode()).hexdigest()[:10]
        with suppress(OSError):  # only a courtesy, which a full disk must not prevent
            record = json.dumps({"pid": os.getpid(), "token_fingerprint": fingerprint})
            os.ftruncate(file.fileno(), os.pwrite(file.fileno(), record.encode(), 0))
        os.register_at_fork(after_in_child=file.close)
        yield


def preload(*, with_telegram: bool = True) -> None:
    """Import before forking, so that all actors share one copy of the code."""
    gc.disable()
    modules_of(messages)  # any store may hold any of them
    importlib.import_module(SUPERVISOR_CLASS.rpartition(".")[0])
    for name, kind in KINDS.items():
        if kind.imported_by == "launcher" and (with_telegram or name not in (INBOX, OUTBOX)):
            kind.load()
    # Or the collector would write to, and so copy, every page that a process has inherited.
    gc.freeze()
    os.register_at_fork(after_in_child=gc.freeze)
    gc.enable()


@contextmanager
def running(config: Config, invocation: Invocation) -> Iterator[Client]:
    """A system that ends with the block. Engines are not part of it, and live on."""
    folder = invocation.paths.sockets
    sockets.prepare(folder)
    lifeline, held = os.pipe()
    with open(lifeline, "rb"), open(held, "wb") as holder:
        os.register_at_fork(after_in_child=holder.close)
        sys.stdout.flush()
        group = None
        try:
            with Client(folder, LAUNCHER, lifeline) as client:
                client.boot(Boot(name=SUPERVISOR, config=config, invocation=invocation))
                status = client.expect(Status, BOOT_SECONDS)
                group = os.getpgid(status.actors[0].pid or 0)
                with suppress(ChildProcessError):  # Thespian never waits for its admin's parent
                    while os.waitpid(-1, os.WNOHANG)[0]:
                        pass
                yield client
        finally:
            # Every actor is ready to be killed at any moment, so that is how they all end.
            if group is not None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, signal.SIGKILL)
            shutil.rmtree(folder, ignore_errors=True)


def wind_down(client: Client, *, end_engines: bool) -> None:
    began = time.monotonic()
    with suppress(NotRunningError):
        client.post(WindDown(end_engines=end_engines))
        client.expect(WoundDown, FULL_STOP_SECONDS if end_engines else HANDOVER_SECONDS)
    log.info("bridge.stopped", end_engines=end_engines, took=round(time.monotonic() - began, 2))
