"""Thespian's multi-process system base, on our transport."""

import os
import signal
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from thespian.actors import ActorAddress, ActorSystem
from thespian.system import multiprocCommon, transport

from actors.system.transport import FOLDER, LIFELINE, UnixTransport

SUPERVISOR_CLASS = "actors.system.supervisor.Supervisor"


class NotRunningError(Exception):
    pass


class UnixSystemBase(multiprocCommon.multiprocessCommon):  # type: ignore[misc]
    transportType = UnixTransport

    def _startAdmin(self, admin: Any, starter: Any, capabilities: Any, log_defs: Any) -> None:
        if LIFELINE not in capabilities:  # only the launcher starts a system
            self.transport.close()
            raise NotRunningError
        multiprocCommon._startLogger = _start_no_logger
        # On one child's exit it reaps all that are dead, and their deaths are never reported.
        multiprocCommon.MultiProcReplicator._childExited = lambda _manager, _address: None
        super()._startAdmin(admin, starter, capabilities, log_defs)


def _start_no_logger(_class: object, carrier: UnixTransport, admin: Any, *_: object) -> None:
    """Each actor writes its own log lines, so Thespian's logger process would only cost memory."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)  # the launcher's handlers came along with the fork
    admin.h_LogRecord = lambda _envelope: True
    admin.h_LoggerConnected(transport.ReceiveEnvelope(carrier.myAddress, None))


def connect(folder: Path, lifeline: int | None = None) -> tuple[UnixTransport, ActorAddress]:
    """Our end of the system, and its supervisor. With a `lifeline`, the system is started."""
    os.environ["THESPLOG_FILE"] = str(folder / "thespian.log")  # by default it is world-readable
    capabilities: dict[str, object] = {FOLDER: str(folder)}
    if lifeline is not None:
        capabilities[LIFELINE] = lifeline
    base = UnixSystemBase(SimpleNamespace(capabilities=capabilities))
    system = ActorSystem(base, capabilities, transientUnique=True)
    try:
        return base.transport, system.createActor(SUPERVISOR_CLASS, globalName="supervisor")
    except ConnectionResetError:
        base.transport.close()
        raise NotRunningError from None
