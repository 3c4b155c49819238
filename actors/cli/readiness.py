"""Telling systemd how the bridge stands."""

import os
import socket

from actors.system.logs import log


def notify(state: str) -> None:
    """sd_notify(3). The variable stays set, since a restart must report again after its exec."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(1)
            manager.sendto(state.encode(), f"\0{address[1:]}" if address[0] == "@" else address)
    except OSError as error:
        log.warning("service.notify_failed", state=state, detail=str(error))
