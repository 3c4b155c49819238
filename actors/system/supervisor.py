"""Creates every other actor, delivers their mail by name, and starts again those that die."""

import os
import pickle
import time

from thespian.actors import ActorAddress, ActorExitRequest, ChildActorExited

from actors.system import store
from actors.system.children import KINDS, kind_of
from actors.system.clock import earliest, on_wall_clock
from actors.system.host import ForGuest, GuestExited, NewGuest
from actors.system.logs import log
from actors.system.names import Name, Names
from actors.system.roster import Child, Roster
from actors.system.shell import Shell
from actors.system.sockets import is_listening
from actors.system.turnstile import Turnstile
from config.settings import Config
from messages.base import LAUNCHER, OUTBOX, SPARE, SUPERVISOR, Message
from messages.runs import Cancel, Prompt, Release, Warm
from messages.system import (
    ActorStatus,
    AskStatus,
    Boot,
    ChatMoved,
    Claim,
    ConfigChanged,
    Confirmed,
    Idle,
    Mail,
    Reconfigure,
    Revived,
    RunsChanged,
    Status,
    WindDown,
    WoundDown,
)

HOST_CLASS = "actors.system.host.Host"


class Supervisor(Shell):
    def started(self) -> None:
        self._clients = {LAUNCHER: self._supervisor}
        self._children = Roster()
        self._restarts: dict[str, float] = {}  # when each dead child is due to start again
        self._turnstile = Turnstile()
        self._living = self.store.table("living", Name)
        self._names = Names(self.store.table("claims", Name))
        self._moves = self.store.table("moves", ChatMoved)
        self._winding: WindDown | None = None
        self._awaited: set[str] = set()
        self._stage = -1  # of the stop, once there is one
        self._publish(self.config)
        # A runner's store is its claim to life, even if our own store was set aside.
        stores = self.invocation.paths.store("runner:*")
        runners = (path.stem.replace("_", ":") for path in stores.parent.glob(stores.name))
        for name in [*self._living, *runners]:
            if name not in self._children:
                self._add(name)
        self.post(self._status(AskStatus()), LAUNCHER)

    def handle(self, message: Message) -> None:
        child = self._children.get(self.sender) or Child()
        match message:
            case Claim(name=name) if name not in self._children:
                self._names.claim(name, self.sender)
            case Idle() if child.address and child.forwarded == message.handled:
                child.retiring = True
                self._send(self.sender, ActorExitRequest())
            case RunsChanged():
                child.runs = message.runs
            case AskStatus():
                self.post(self._status(message), self.sender)
            case Reconfigure():
                self._publish(message.config)
            case ChatMoved() if str(message.old_id) not in self._moves:
                self._moves[str(message.old_id)] = message
                self._names.claim(f"chat:{message.new_id}", f"chat:{message.old_id}")
                self._publish(self.config)
            case WindDown():
                self._winding = message
            case WoundDown():
                self._awaited.discard(self.sender)

    def due(self) -> float | None:
        return on_wall_clock(earliest([*self._restarts.values(), self._turnstile.due()]))

    def tick(self) -> None:
        now = time.monotonic()
        for name in self._turnstile.admit(now):
            self._start(name)
        revived = [name for name, moment in self._restarts.items() if moment <= now]
        for name in revived:
            del self._restarts[name]
            self._start(name)
            if self._winding and name in self._awaited:
                self.post(self._winding, name)
        for kind in {name.partition(":")[0] for name in revived}:
            self._broadcast(Revived(kind=kind))

    def settle(self) -> None:
        while self._winding and not self._awaited:
            self._stage += 1
            if self._stage > max(kind.winds_down or 0 for kind in KINDS.values()):
                self.post(WoundDown(), LAUNCHER)
                self._winding = None
                return
            self._awaited = {
                n for n in self._children if _stage_of(n, self._winding) == self._stage
            }
            for name in self._awaited:
                self.post(self._winding, name)

    def deliver(self, mail: Mail) -> None:
        name = self._recipient(mail)
        if name == SUPERVISOR:
            self.send(self.myAddress, mail)
        elif name.startswith("client:"):
            self._to_client(mail)
        elif name == OUTBOX and not self.invocation.with_telegram:
            self._discard(mail)
        elif self._stage >= 0 and isinstance(mail.body, Prompt | Warm):
            pass  # no engine starts now; an unconfirmed prompt comes again after the next start
        elif name in self._children or not isinstance(mail.body, Confirmed):
            child = self._children.get(name) or self._add(name)
            if child.address and not child.retiring:
                child.forwarded += 1
                self._send(name, mail)
            elif not child.keeps_failing or child.retiring:
                child.held.append(mail)

    def _recipient(self, mail: Mail) -> str:
        if mail.to.startswith(SPARE):
            for replaced in self._names.renew_spare(mail.to):
                self.post(Release(runner=replaced))
        elif mail.body.spare and self._names.owner(mail.to) not in self._children:
            available = [name for name, child in self._children.items() if not child.retiring]
            if self._names.take_spare(mail.to, mail.body, available):
                self.commit()  # or after a crash, a second runner could get the same prompt
        return self._names.owner(mail.to)

    def _turn(self, message: object, sender: ActorAddress) -> None:
        if isinstance(message, ChildActorExited):
            self._process_exited(message.childAddress)
        elif isinstance(message, GuestExited):
            self._guest_exited(message.name, sender)
        elif isinstance(message, ActorExitRequest):
            os._exit(1)  # the admin has died; the launcher starts everything again
        elif isinstance(message, Mail):
            if message.sender.startswith("client:") and sender != self.myAddress:
                self._remember_client(message.sender, sender)
            if message.to != SUPERVISOR:
                self.deliver(message)
                message = None
        super()._turn(message, sender)

    def _add(self, name: str) -> Child:
        child = self._children[name] = Child()
        if kind_of(name).starts_in_turn and name not in self._living:
            self._turnstile.enter(name)
        else:
            self._start(name)
        return child

    def _start(self, name: str) -> None:
        if name not in self._living:
            self._living[name] = Name(name=name)
            self.commit()
        child = self._children[name]
        if (kind := kind_of(name)).imported_by == "supervisor":
            kind.load()
        if (neighbour := self._children.neighbour_for(name)) and neighbour.address:
            child.address, child.pid = neighbour.address, neighbour.pid
        else:
            child.address = self.createActor(HOST_CLASS if kind.pool else kind.actor_class)
            child.pid = self._myRef._child_procs[-1].childProc.pid
        child.started_at, child.forwarded = time.monotonic(), 0
        boot = NewGuest(name, self._pickled_boot) if kind.pool else self._boot_for(name)
        self.send(child.address, boot)
        held, child.held = child.held, []
        for mail in held:
            self.deliver(mail)

    def _boot_for(self, name: str) -> Boot:
        return Boot(name=name, config=self.config, invocation=self.invocation)

    def _send(self, name: str, message: object) -> None:
        if address := self._children[name].address:
            self.send(address, ForGuest(name, message) if kind_of(name).pool else message)

    def _process_exited(self, address: ActorAddress) -> None:
        names = self._children.at(address)
        for name in names:  # none the second time that we are told
            self._children[name].pid = None  # first, so that none is taken for a neighbour
        for name in names:
            self._exited(name)

    def _guest_exited(self, name: str, host: ActorAddress) -> None:
        if name in self._children.at(host):
            self._exited(name)
        if not self._children.at(host):
            self.send(host, ActorExitRequest())

    def _exited(self, name: str) -> None:
        child = self._children[name]
        child.address = child.pid = None
        if child.retiring:
            self._retired(name, child)
            return
        was_failing, delay = child.keeps_failing, child.note_death()
        self._restarts[name] = time.monotonic() + delay
        log.warning("actor.died", name=name, restart_in=delay)
        if child.keeps_failing and not was_failing and name != OUTBOX:
            self.alarm(f"The bridge's {name} keeps failing. Its log has the details.")

    def _retired(self, name: str, child: Child) -> None:
        del self._children[name]
        if mail := [held for held in child.held if not isinstance(held.body, Confirmed)]:
            self._children[name] = Child(held=mail)
            self._start(name)
            return
        del self._living[name]
        self._awaited.discard(name)
        if not kind_of(name).keeps_store:
            store.remove(self.invocation.paths.store(name))
            self._names.release(name)

    def _publish(self, config: Config) -> None:
        moves = {move.old_id: move.new_id for move in self._moves.values()}
        self.config = config.with_chats_moved(moves)
        self._pickled_boot = pickle.dumps(self._boot_for(""))
        self._broadcast(ConfigChanged(config=self.config))
        for name, kind in KINDS.items():
            if not kind.starts_at_boot(self.config, self.invocation):
                continue
            if name not in self._children:
                self._add(name)
            elif self._children[name].retiring:
                self.post(ConfigChanged(config=self.config), name)  # held, so it starts again

    def _broadcast(self, message: Message) -> None:
        for name, child in self._children.items():
            if child.address and not child.retiring:
                self.post(message, name)

    def _remember_client(self, name: str, address: ActorAddress) -> None:
        if name not in self._clients:  # every command is a new one, and none says goodbye
            self._clients = {n: a for n, a in self._clients.items() if _is_there(a)}
        self._clients[name] = address

    def _to_client(self, mail: Mail) -> None:
        if (address := self._clients.get(mail.to)) and _is_there(address):
            self.send(address, mail)
        else:
            self._discard(mail)
            for run in self._children.get(mail.sender, Child()).runs:
                if run.place.client == mail.to:  # nobody is left to approve it or to read it
                    self.post(Cancel(runner=run.runner, turn_id=run.id))

    def _discard(self, mail: Mail) -> None:
        """Nobody is there to read it, so its sender must not wait."""
        if receipt := mail.receipt:
            self.post(Confirmed(epoch=receipt.epoch, number=receipt.number), mail.sender)

    def _status(self, request: AskStatus) -> Status:
        children = self._children.items()
        actors = (ActorStatus(name=name, pid=c.pid, restarts=c.restarts) for name, c in children)
        return Status(
            started_at=self.invocation.started_at,
            actors=(
                ActorStatus(name="admin", pid=os.getppid()),
                ActorStatus(name=SUPERVISOR, pid=os.getpid()),
                *actors,
            ),
            runs=tuple(run for child in self._children.values() for run in child.runs),
            context=request.context,
        )


def _stage_of(name: str, winding: WindDown) -> int | None:
    """A stop goes in order, so that all last words are sent. A handover leaves them for later."""
    stage = kind_of(name).winds_down
    return stage if stage is None or winding.end_engines else 0


def _is_there(address: ActorAddress) -> bool:
    return is_listening(address.addressDetails.path)
