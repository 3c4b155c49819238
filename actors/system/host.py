"""A process that several actors share. One each would cost 12 MB and 30 ms.

Each keeps its own name, store and mail, and an exception ends only the one that raised it.
"""

import os
import pickle
import selectors
from contextvars import Context
from dataclasses import dataclass
from functools import lru_cache

from thespian.actors import (
    Actor,
    ActorAddress,
    ActorExitRequest,
    ThespianWatch,
    WakeupMessage,
    WatchMessage,
)

from actors.system.children import kind_of
from actors.system.logs import log
from actors.system.shell import Shell


@dataclass(frozen=True, repr=False)  # Thespian makes a string of every message, and may log it
class NewGuest:
    name: str
    boot: bytes  # pickled, so that a crowd of guests can share one copy of the config


@dataclass(frozen=True, repr=False)
class ForGuest:
    name: str
    message: object


@dataclass(frozen=True)
class GuestExited:
    name: str


class Host(Actor):
    def __init__(self) -> None:
        self._guests: dict[str, tuple[Shell, Context]] = {}  # the context is for the log
        self._selector = selectors.DefaultSelector()
        self._unpickle = lru_cache(maxsize=1)(pickle.loads)

    def receiveMessage(self, message: object, sender: ActorAddress) -> ThespianWatch:
        try:
            self._route(message, sender)
        except Exception:  # noqa: BLE001 - Thespian would run the handler a second time
            log.exception("actor.failed")
            os._exit(1)
        return ThespianWatch([self._selector.fileno()])

    def _route(self, message: object, sender: ActorAddress) -> None:
        match message:
            case NewGuest(name, boot):
                self._supervisor = sender
                self._welcome(name)
                self._pass_on(name, self._unpickle(boot).but(name=name))
            case ForGuest(name, ActorExitRequest()) if name in self._guests:
                self._see_off(name)
            case ForGuest(name, mail):
                self._pass_on(name, mail)
            case WakeupMessage(payload=(name, _)):
                self._pass_on(name, message)
            case WatchMessage():
                for key, _ in self._selector.select(0):
                    self._pass_on(key.data, message)

    def _welcome(self, name: str) -> None:
        guest = kind_of(name).load()()
        guest._myRef = self._myRef  # it sends, and sets timers, as this process
        self._guests[name] = guest, Context()
        self._selector.register(guest.descriptor, selectors.EVENT_READ, name)

    def _pass_on(self, name: str, message: object) -> None:
        if name not in self._guests:
            return  # lost, like all mail for an actor that has died
        guest, context = self._guests[name]
        if not context.run(guest.survives, message, self._supervisor):
            self._see_off(name)

    def _see_off(self, name: str) -> None:
        guest, _ = self._guests.pop(name)
        self._selector.unregister(guest.descriptor)
        guest.resources.close()
        self.send(self._supervisor, GuestExited(name))
