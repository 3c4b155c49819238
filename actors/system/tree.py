"""Finds and signals every process of a run, also those that have left their parent."""

import os
from contextlib import suppress

import psutil

MARK = "UNTETHER_RUN"  # in the engine's environment, and so in that of all it starts


def members(mark: str) -> list[psutil.Process]:
    """By mark rather than by a stored process id, which may have been reused since."""
    marked: list[psutil.Process] = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid != os.getpid() and process.environ().get(MARK) == mark:
                marked.append(process)
    found = dict.fromkeys(marked)
    for process in marked:  # a command may have cleared its environment
        with suppress(psutil.Error):
            if process.ppid() not in {each.pid for each in marked}:
                found |= dict.fromkeys(process.children(recursive=True))
    return list(found)


def signal_all(mark: str, number: int, *, spare: int | None = None) -> None:
    for process in members(mark):
        if process.pid != spare:
            with suppress(psutil.Error):
                process.send_signal(number)


def signal_commands(mark: str, keeper_pid: int, number: int) -> None:
    """What an engine runs in process groups of their own, but not the engine or its helpers."""
    with suppress(psutil.Error):
        keeper = psutil.Process(keeper_pid)
        family = keeper.children(recursive=True) if keeper.environ().get(MARK) == mark else []
        for process in family:  # the engine comes first, and each parent before its children
            with suppress(psutil.Error, OSError):
                if os.getpgid(process.pid) != family[0].pid:
                    process.send_signal(number)
