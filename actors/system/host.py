"""A process for several chats, or several runners. A process each would cost 12 MB and 30 ms.

Each keeps its own name, store and mail, and an exception ends only the one that raised it.
"""

import selectors
from contextvars import Context
from dataclasses import dataclass

from thespian.actors import (
    Actor,
    ActorAddress,
    ActorExitRequest,
    ThespianWatch,
    WakeupMessage,
    WatchMessage,
)

from actors.system.children import kind_of
from actors.system.shell import Shell
from messages.system import Boot


@dataclass(frozen=True)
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

    def receiveMessage(self, message: object, sender: ActorAddress) -> ThespianWatch:
        match message:
            case ForGuest(name, Boot() as boot):
                self._supervisor = sender
                self._welcome(name)
                self._pass_on(name, boot)
            case ForGuest(name, ActorExitRequest()) if name in self._guests:
                self._see_off(name)
            case ForGuest(name, mail):
                self._pass_on(name, mail)
            case WakeupMessage(payload=(name, _)):
                self._pass_on(name, message)
            case WatchMessage():
                for key, _ in self._selector.select(0):
                    self._pass_on(key.data, message)
        return ThespianWatch([self._selector.fileno()])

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
        guest.close()
        self.send(self._supervisor, GuestExited(name))
