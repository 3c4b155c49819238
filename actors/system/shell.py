"""What every actor is: a mailbox, a store and a clock around plain objects.

Each turn handles one input, commits what changed together with the durable messages that came of
it, and only then sends them. An unexpected exception ends the actor, and the supervisor starts
it afresh from its store.
"""

import os
import selectors
import signal
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import ClassVar

import structlog
from thespian.actors import Actor, ActorAddress, ThespianWatch, WakeupMessage, WatchMessage

from actors.system import logs, store
from actors.system.clock import earliest
from actors.system.courier import Courier, Position
from actors.system.logs import log
from actors.system.store import Store, UnreadableError
from config.settings import Config
from messages.base import Frozen, Message, Place
from messages.content import text
from messages.screen import Alarm, Show
from messages.system import Boot, ConfigChanged, Idle, Invocation, Mail

LONGEST_SLEEP = 60.0  # timers stop while the machine sleeps, and the wall clock does not
PUNCTUALITY = 0.001
STORE_RETRY = 1.0
STRIKES = 2
CRASH_MEMORY = 120.0  # seconds within which two crashes count as the same one
UNWRITABLE = (sqlite3.OperationalError, OSError)
NO_SPACE = "Cannot write to {folder}: {error}. Free some space; work waits for it."


class Crashes(Frozen):
    """The input, or the actor's own work, that ended it last, and how often in a row."""

    cause: str = ""
    count: int = 0
    at: float = 0


class Shell(Actor):
    linger: ClassVar[float | None] = None  # seconds of idleness after which it retires

    name: str
    config: Config
    invocation: Invocation
    store: Store
    _courier: Courier

    def __init__(self) -> None:
        for number in (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL):
            signal.signal(number, signal.SIG_DFL)  # Thespian catches these, and then spins
        self._selector = selectors.DefaultSelector()  # Thespian watches its one descriptor
        self.resources = ExitStack()  # closed when it ends, if its process goes on without it
        self.resources.callback(self._selector.close)
        self._alarms: set[float] = set()  # by the monotonic clock, like Thespian's timers
        self._store_retry: float | None = None
        self._early: list[tuple[Mail, ActorAddress]] = []  # a command can outrun the Boot
        self._crashes = Crashes()
        self._cause = ""
        self._handled = 0
        self._active_at: float | None = time.time()  # None once we have offered to retire
        self.sender = ""  # of the message being handled

    def started(self) -> None:
        """Open tables and pick up where the store left off."""

    def handle(self, message: Message) -> None:
        """Messages that an actor has no use for are ignored."""

    def due(self) -> float | None:
        """When `tick` is next needed. It is asked after every turn, so no timer is ever stale."""
        return None

    def tick(self) -> None: ...

    def settle(self) -> None:
        """The end of every turn, before the commit."""

    def committed(self) -> None:
        """Do the I/O that had to wait until its reason was stored."""

    def is_busy(self) -> bool:
        return self.due() is not None

    def post(self, message: Message, to: str | None = None) -> None:
        self._courier.post(message, to or message.to)

    def watch(self, descriptor: int, on_readable: Callable[[], object]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, on_readable)

    def unwatch(self, descriptor: int) -> None:
        self._selector.unregister(descriptor)

    def commit(self) -> bool:
        """False while the disk is full: then nothing is confirmed, and it is tried again."""
        try:
            self.store.commit(sync=self._courier.is_promising)
        except UNWRITABLE as error:
            if self._store_retry is None:
                self.alarm(NO_SPACE.format(folder=self.invocation.paths.state, error=error))
            self._store_retry = time.time() + STORE_RETRY
        else:
            self._store_retry = None
        self._dispatch()
        return self._store_retry is None

    def flush_signals(self) -> None:
        """Send the signals posted so far, without waiting for the end of a long turn."""
        for mail in self._courier.take(time.time(), stored=False):
            self.deliver(mail)

    def alarm(self, words: str) -> None:
        log.error("bridge.trouble", detail=words)
        self.post(Alarm(text=words))

    @property
    def keeps_crashing(self) -> bool:
        """Whether its own work, rather than any mail, has ended it twice in a row."""
        last = self._crashes
        return not last.cause and last.count >= STRIKES and time.time() < last.at + CRASH_MEMORY

    @property
    def descriptor(self) -> int:
        """Readable when anything that it watches is."""
        return self._selector.fileno()

    def receiveMessage(self, message: object, sender: ActorAddress) -> ThespianWatch:
        if not self.survives(message, sender):
            os._exit(1)
        return ThespianWatch([self.descriptor])

    def survives(self, message: object, sender: ActorAddress) -> bool:
        """Take one turn."""
        try:
            if isinstance(message, Boot):
                self._boot(message, sender)
                while self._early:
                    self._finish_turn()
                    self._turn(*self._early.pop(0))
            elif hasattr(self, "store"):
                self._turn(message, sender)
            elif isinstance(message, Mail):
                self._early.append((message, sender))
            if hasattr(self, "store"):
                self._finish_turn()
        except Exception as error:  # noqa: BLE001 - Thespian would run the handler a second time
            self._note_crash(error)
            return False
        return True

    def _note_crash(self, error: Exception) -> None:
        log.error("actor.failed", exc_info=error)
        with suppress(Exception):  # the store may be what failed
            if isinstance(error, UnreadableError):
                self._set_store_aside(error)
            elif isinstance(error, UNWRITABLE) and not hasattr(self, "store"):
                alarm = Alarm(text=NO_SPACE.format(folder=self.invocation.paths.state, error=error))
                self.deliver(Mail(sender=self.name, to=alarm.to, body=alarm))
            else:
                self.store.discard()
                last, now = self._crashes, time.time()
                again = last.cause == self._cause and now < last.at + CRASH_MEMORY
                crashes = Crashes(cause=self._cause, count=last.count + 1 if again else 1, at=now)
                self.store.table("crashes", Crashes)["last"] = crashes
                self.store.commit()

    def _boot(self, boot: Boot, supervisor: ActorAddress) -> None:
        self.name, self.config, self.invocation = boot.name, boot.config, boot.invocation
        self._supervisor = supervisor
        structlog.contextvars.bind_contextvars(actor=self.name)
        logs.hide(self.config.secrets())
        self.store = Store(self.invocation.paths.store(self.name))
        self.resources.callback(self.store.close)
        self._crashes = self.store.table("crashes", Crashes).get("last", Crashes())
        self._courier = Courier(
            self.name,
            self.store.table("pending", Mail),
            self.store.table("sent", Position),
            self.store.table("received", Position),
        )
        self.started()
        if trouble := self.store.table("trouble", Alarm).pop("store", None):
            self.alarm(trouble.text)

    def _turn(self, message: object, sender: ActorAddress) -> None:
        match message:
            case Mail():
                self._handled += 1
                self._open(message)
            case WatchMessage():
                for key, _ in self._selector.select(0):
                    if key.fd in self._selector.get_map():
                        key.data()
            case WakeupMessage():
                self._alarms.discard(message.payload[1])
        if (due := self.due()) is not None and due <= time.time():
            self.tick()

    def _open(self, mail: Mail) -> None:
        self._active_at, self.sender = time.time(), mail.sender
        if not self._courier.accept(mail):
            return
        if isinstance(mail.body, ConfigChanged):
            self.config = mail.body.config
            logs.hide(self.config.secrets())
        receipt = mail.receipt
        self._cause = f"{receipt.epoch}/{receipt.number}" if receipt else "a signal"
        if receipt and self._cause == self._crashes.cause and self._crashes.count >= STRIKES:
            self.set_aside(mail)
        else:
            self.handle(mail.body)

    def set_aside(self, mail: Mail) -> None:
        """Keep an input that this actor cannot survive, and say so."""
        kept = self.store.table("set_aside", Mail)
        kept[self._cause] = mail
        store.keep_newest(kept, 100)
        words = "The bridge failed twice on a message and set it aside. Its log has the details."
        place = getattr(mail.body, "place", None)
        if isinstance(place, Place) and not isinstance(mail.body, Show):
            self.post(Show(key=f"aside:{self._cause}", place=place, body=text(f"⚠️ {words}")))
        else:
            self.alarm(words)

    def _finish_turn(self) -> None:
        self.settle()
        if self.commit():
            self.committed()
            self.commit()
        self._cause = ""
        now = time.time()
        if (moment := earliest(self._next_wakeup(now))) is not None:
            self._wake_in(max(0, min(moment - now, LONGEST_SLEEP)))

    def _wake_in(self, seconds: float) -> None:
        """Timers cannot be cancelled, so one is set only if none would ring in time."""
        alarm = time.monotonic() + seconds
        if all(alarm < armed - PUNCTUALITY for armed in self._alarms):
            self._alarms.add(alarm)
            self.wakeupAfter(seconds, (self.name, alarm))

    def _next_wakeup(self, now: float) -> list[float | None]:
        return [self.due(), self._courier.due, self._store_retry, self._retire(now)]

    def _retire(self, now: float) -> float | None:
        """Offer to retire if the time has come. Otherwise, when it will have."""
        if self.linger is None or self._active_at is None:
            return None
        if self.is_busy() or not self._courier.is_settled or self._store_retry:
            self._active_at = now
            return None
        if now < self._active_at + self.linger:
            return self._active_at + self.linger
        self._active_at = None
        self.post(Idle(handled=self._handled))
        self._dispatch()
        return None

    def _dispatch(self) -> None:
        for mail in self._courier.take(time.time(), stored=self._store_retry is None):
            self.deliver(mail)

    def deliver(self, mail: Mail) -> None:
        self.send(self._supervisor, mail)

    def _set_store_aside(self, error: UnreadableError) -> None:
        path = self.invocation.paths.store(self.name)
        words = f"{path} is unreadable: {error}. It is kept as {store.set_aside(path).name}."
        if hasattr(self, "store"):
            self.store.close()  # only now, or SQLite would write to the damaged file
        with closing(Store(path)) as fresh:  # our successor reports it
            fresh.table("trouble", Alarm)["store"] = Alarm(text=words)
            fresh.commit()
