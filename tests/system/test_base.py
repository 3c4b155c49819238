import select
import tempfile
import threading
from pathlib import Path

import pytest
from thespian.actors import ActorAddress
from thespian.system.messages.admin import QueryAck

from actors.system.base import NotRunningError
from actors.system.client import Client
from actors.system.sockets import ADMIN, Incoming, Listener, Outgoing, UnixAddress


def greet_and_die(admin):
    """It says that it is there, and ends when it is asked for the supervisor."""
    admin.socket.setblocking(True)
    with admin.socket:
        admin.socket.accept()[0].close()  # the probe
        greeting = Incoming(admin.socket.accept()[0])
        select.select([greeting.socket], [], [])
        sender, _ = next(greeting.read())
        reply = Outgoing(sender.addressDetails.path)
        reply.add((ActorAddress(UnixAddress(admin.path)), QueryAck("", "", False)), None)
        list(reply.flush())
        admin.socket.accept()[0].close()
        greeting.socket.close()
        reply.socket.close()


def test_a_system_that_ends_while_a_command_connects_is_not_running(monkeypatch):
    monkeypatch.setenv("THESPLOG_FILE", "")
    with tempfile.TemporaryDirectory() as folder:
        admin = threading.Thread(target=greet_and_die, args=[Listener(folder, ADMIN)], daemon=True)
        admin.start()
        with pytest.raises(NotRunningError) as caught:
            Client(Path(folder))
        assert isinstance(caught.value.__context__, ConnectionResetError)
