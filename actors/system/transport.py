"""Thespian's transport interface, on Unix sockets.

The stock transports listen on the network, or reorder or lose messages. This one keeps one
stream per sender and target, so order holds. It has no acknowledgements: what a dying actor had
not handled is lost, and `courier` makes up for that. The camel-case names are Thespian's.
"""

import heapq
import itertools
import os
import select
import socket
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from thespian.actors import ActorAddress, ActorExitRequest, WakeupMessage, WatchMessage
from thespian.system import transport as thespian
from thespian.system.addressManager import ActorLocalAddress, CannotPickleAddress
from thespian.system.messages.multiproc import ChildMayHaveDied

from actors.system.sockets import ADMIN, Incoming, Listener, Outgoing, UnixAddress, is_listening

FOLDER, LIFELINE = "Socket Folder", "Lifeline"  # capabilities
MAX_BACKLOG = 128 << 20  # unsent bytes per target; past it, sends fail
Status = thespian.SendStatus


@dataclass
class Endpoint:
    """What a new process needs to build its transport."""

    addrInst: int | None  # None for the admin
    folder: str
    parent: str
    lifeline: int | None  # a pipe that the launcher holds open while it lives


class UnixTransport:
    def __init__(self, origin: object, capabilities: Any = None, *_: object) -> None:
        endpoint = origin if isinstance(origin, Endpoint) else None
        is_admin = endpoint is not None and endpoint.addrInst is None
        self._folder: str = endpoint.folder if endpoint else capabilities[FOLDER]
        self._parent = endpoint.parent if endpoint and not is_admin else None
        self._awaited: str | None = None  # whose end is an error
        self._listener = Listener(self._folder, ADMIN if is_admin else None)
        self.myAddress = ActorAddress(UnixAddress(self._listener.path))
        self._woken, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._outgoing: dict[str, Outgoing] = {}
        self._incoming: set[Incoming] = set()
        self._mail: deque[Any] = deque()
        self._finished: deque[tuple[Any, Any]] = deque()
        self._timers: list[tuple[float, int, WakeupMessage]] = []
        self._timer_numbers = itertools.count()
        self._watched: set[int] = set()
        self._abort: bool | None = None  # True: once everything is sent
        self._poller = select.poll()
        self._handlers: dict[int, Callable[[int], object]] = {}
        self._on(self._woken.fileno(), lambda _: self._woken.recv(4096))
        self._on(self._listener.socket.fileno(), self._accept)
        if endpoint and endpoint.lifeline is not None:
            self._on(endpoint.lifeline, lambda _: os._exit(1))  # a system never runs on unseen

    @staticmethod
    def getAdminAddr(capabilities: dict[str, Any]) -> ActorAddress:
        return ActorAddress(UnixAddress(os.path.join(capabilities[FOLDER], ADMIN)))

    @staticmethod
    def probeAdmin(address: ActorAddress) -> bool:
        return is_listening(address.addressDetails.path)

    def _not_needed(self, *_: object) -> None: ...

    setAddressManager = enableRXPauseFlowControl = connectEndpoint = _not_needed
    _updateStatusResponse = _not_needed

    def external_transport_clone(self) -> "UnixTransport":
        """Thespian asks the admin for an actor on it, and would wait 50 s for a dead one."""
        clone = UnixTransport(None, {FOLDER: self._folder})
        clone._awaited = os.path.join(self._folder, ADMIN)
        return clone

    def prepEndpoint(self, address: ActorAddress, capabilities: dict[str, Any]) -> Endpoint:
        details: Any = address.addressDetails
        number = details.addressInstanceNum if isinstance(details, ActorLocalAddress) else None
        return Endpoint(number, self._folder, self._listener.path, capabilities.get(LIFELINE))

    def childResetFileNumList(self) -> list[int]:
        return [each.fileno() for each in self._sockets()]

    def close(self) -> None:
        for each in self._sockets():
            each.close()
        self._listener.remove()

    def set_watch(self, descriptors: Iterable[int]) -> None:
        wanted = set(descriptors)
        for fd in self._watched - wanted:
            self._poller.unregister(fd)
        for fd in wanted - self._watched:
            self._poller.register(fd, select.POLLIN)
        self._watched = wanted

    def abort_run(self, drain: bool = False) -> None:
        self._abort = drain

    def addWakeup(self, period: timedelta | float, payload: object) -> None:
        due, number = time.monotonic() + _seconds(period), next(self._timer_numbers)
        heapq.heappush(self._timers, (due, number, WakeupMessage(period, payload)))

    def interrupt_wait(self, signal_shutdown: bool = False, check_children: bool = False) -> None:
        if check_children:
            self.post(ChildMayHaveDied())
        if signal_shutdown:
            self.post(ActorExitRequest())

    def post(self, message: object) -> None:
        """Mail to this process itself. Safe in a signal handler."""
        self._mail.append(thespian.ReceiveEnvelope(self.myAddress, message))
        with suppress(OSError):
            self._waker.send(b".")

    def deadAddress(self, _manager: object, address: ActorAddress) -> None:
        if isinstance(address.addressDetails, UnixAddress):
            self._drop(address.addressDetails.path)
            with suppress(OSError):
                os.unlink(address.addressDetails.path)  # a killed actor could not do it

    def scheduleTransmit(self, manager: Any, intent: Any, **_: object) -> None:
        if manager:
            target, message = manager.prepMessageSend(intent.targetAddr, intent.message)
            if message is Status.DeadTarget:
                intent.tx_done(Status.Sent)
                return
            if not target:
                raise CannotPickleAddress(intent.targetAddr)
            intent.changeTargetAddr(target)
            intent.changeMessage(message)
        path = intent.targetAddr.addressDetails.path
        if path == self._listener.path:
            self.post(intent.message)
            self._finished.append((intent, Status.Sent))
            return
        if (stream := self._stream_to(path)).backlog > MAX_BACKLOG:
            self._finished.append((intent, Status.Failed))
            return
        stream.add((self.myAddress, intent.message), intent)
        self._flush(path)

    def run(self, handler: Any, maximumDuration: timedelta | float | None = None) -> Any:
        """Handle mail until told to stop. With no handler, return the first envelope."""
        end = None if maximumDuration is None else time.monotonic() + _seconds(maximumDuration)
        receiving = handler is not thespian.TransmitOnly
        self._abort, batch, polled = None, 0, False
        while True:
            while self._finished:
                intent, status = self._finished.popleft()
                intent.tx_done(status)
            if self._abort is not None and not (self._abort and self._sending()):
                return thespian.Thespian__Run_Terminated()
            if not receiving and not self._sending():
                return None
            if receiving and batch and self._mail:  # a batch a poll: mail cannot starve I/O
                batch -= 1
                if handler is None:
                    return self._mail.popleft()
                if not handler(self._mail.popleft()):
                    return thespian.Thespian__Run_HandlerResult(False)
            elif polled and end is not None and time.monotonic() >= end:
                return thespian.Thespian__Run_Expired()
            else:
                self._wait(end, receiving=receiving)
                batch, polled = len(self._mail), True

    def _wait(self, end: float | None, *, receiving: bool) -> None:
        moments = [] if end is None else [end]
        if receiving:
            moments += [0] if self._mail else [timer[0] for timer in self._timers[:1]]
        timeout = max(0, min(moments) - time.monotonic()) * 1000 if moments else None
        ready = []
        for fd, event in self._poller.poll(timeout):
            if handler := self._handlers.get(fd):
                handler(event)
            elif fd in self._watched:
                ready.append(fd)
        if ready and receiving:  # first in line, so that the readiness is never stale
            self._mail.appendleft(thespian.ReceiveEnvelope(self.myAddress, WatchMessage(ready)))
        while self._timers and self._timers[0][0] <= time.monotonic():
            wakeup = heapq.heappop(self._timers)[2]
            self._mail.append(thespian.ReceiveEnvelope(self.myAddress, wakeup))

    def _on(self, fd: int, handler: Callable[[int], object]) -> None:
        self._poller.register(fd, select.POLLIN)
        self._handlers[fd] = handler

    def _close(self, stream: Incoming | Outgoing) -> None:
        self._poller.unregister(stream.socket)
        del self._handlers[stream.socket.fileno()]
        stream.socket.close()

    def _accept(self, _event: int) -> None:
        with suppress(OSError):
            stream = Incoming(self._listener.socket.accept()[0])
            self._incoming.add(stream)
            self._on(stream.socket.fileno(), lambda _: self._read(stream))

    def _read(self, stream: Incoming) -> None:
        try:
            for sender, message in stream.read():
                self._mail.append(thespian.ReceiveEnvelope(sender, message))
        except BlockingIOError:
            pass  # the event was for an earlier stream with the same descriptor
        except (EOFError, OSError, AttributeError, ImportError):  # or a client of another version
            self._incoming.remove(stream)
            self._close(stream)

    def _stream_to(self, path: str) -> Outgoing:
        def on_event(event: int) -> None:
            # A one-way stream is readable only when its target is gone.
            (self._flush if event == select.POLLOUT else self._drop)(path)

        if path not in self._outgoing:
            self._outgoing[path] = Outgoing(path)
            self._on(self._outgoing[path].socket.fileno(), on_event)
        return self._outgoing[path]

    def _flush(self, path: str) -> None:
        stream = self._outgoing[path]
        try:
            self._finished.extend((intent, Status.Sent) for intent in stream.flush())
        except OSError:
            self._drop(path)
        else:
            self._poller.modify(stream.socket, select.POLLIN | select.POLLOUT * bool(stream.unsent))

    def _drop(self, path: str) -> None:
        if stream := self._outgoing.pop(path, None):
            self._close(stream)
            # Not DeadTarget: Thespian would keep each such address and mail for good.
            self._finished.extend((intent, Status.Sent) for _, intent in stream.unsent)
        if path == self._awaited:
            raise ConnectionResetError(path)
        if path == self._parent:
            self._parent = None
            self.post(ActorExitRequest())

    def _sending(self) -> bool:
        return any(stream.unsent for stream in self._outgoing.values())

    def _sockets(self) -> list[socket.socket]:
        streams: list[Incoming | Outgoing] = [*self._outgoing.values(), *self._incoming]
        return [self._listener.socket, self._woken, self._waker, *(s.socket for s in streams)]


def _seconds(period: timedelta | float) -> float:
    return period.total_seconds() if isinstance(period, timedelta) else period
