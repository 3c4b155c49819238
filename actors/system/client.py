"""A process outside the actor system that exchanges mail with it: the launcher, or a command."""

import secrets
import socket
import time
from pathlib import Path
from typing import Self, TypeVar

from thespian.actors import WatchMessage
from thespian.system import transport

from actors.system import sockets
from actors.system.base import NotRunningError, connect
from actors.system.courier import Courier
from messages.base import Message, Signal
from messages.system import Boot, Mail

M = TypeVar("M", bound=Message)


class Readable(Signal):
    """A descriptor given to `Client.watch` has input."""


class Client:
    """Raises NotRunningError if there is no system, and again when it ends."""

    def __init__(self, folder: Path, name: str | None = None, lifeline: int | None = None) -> None:
        if not folder.exists() or not sockets.is_private(folder):
            raise NotRunningError
        self.name = name or f"client:{secrets.token_hex(6)}"
        self._transport, self._supervisor = connect(folder, lifeline)
        self._courier = Courier(self.name, {}, {}, {})
        self._probe = socket.socket(socket.AF_UNIX)  # readable once the supervisor has died
        self._probe.connect_ex(self._supervisor.addressDetails.path)
        self.watch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.run(transport.TransmitOnly, 1)
        self._probe.close()
        self._transport.close()

    def post(self, message: Message, to: str | None = None) -> None:
        self._courier.post(message, to or message.to)
        self._dispatch()

    def boot(self, boot: Boot) -> None:
        self._transmit(boot)

    def expect(self, kind: type[M], timeout: float) -> M:
        """The next message of this kind. Others that come first are kept for `receive`."""
        end, others = time.time() + timeout, list[Message]()
        while message := self.receive(max(0, end - time.time())):
            if isinstance(message, kind):
                for other in others:
                    self.interrupt(other)
                return message
            others.append(message)
        raise NotRunningError

    def interrupt(self, message: Message) -> None:
        """Have `receive` return `message`. Safe in a signal handler."""
        self._transport.post(message)

    def watch(self, *descriptors: int) -> None:
        self._transport.set_watch([self._probe.fileno(), *descriptors])

    def receive(self, timeout: float | None = None) -> Message | None:
        """The next message, or None once `timeout` seconds have passed."""
        end = time.time() + timeout if timeout is not None else None
        while True:
            moments = [moment for moment in (end, self._courier.due) if moment is not None]
            found = self._transport.run(None, min(moments) - time.time() if moments else None)
            message = self._open(getattr(found, "message", None))
            self._dispatch()
            if message or (end is not None and time.time() >= end):
                return message

    def _open(self, received: object) -> Message | None:
        match received:
            case WatchMessage() if self._probe.fileno() in received.ready:
                raise NotRunningError
            case WatchMessage():
                return Readable()
            case Mail() if self._courier.accept(received):
                return received.body
            case Message():
                return received
        return None

    def _dispatch(self) -> None:
        for mail in self._courier.take(time.time(), stored=True):
            self._transmit(mail)

    def _transmit(self, value: Boot | Mail) -> None:
        self._transport.scheduleTransmit(None, transport.TransmitIntent(self._supervisor, value))
