"""What the processes of a run are doing."""

import signal
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import psutil

from actors.system import tree

BUSY_SHARE = 0.05  # of a core; an engine at rest still runs its timers and its collector
STOPPED = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
STANDARD_STREAMS = 3
MCP_ADAPTERS = ("mcp-remote", "@modelcontextprotocol")


@dataclass(frozen=True)
class Sample:
    is_visible: bool = True
    is_alive: bool = True
    is_stopped: bool = False
    is_blocked: bool = False  # on a disk
    is_busy: bool = False  # any of them, since the sample before
    is_computing: bool = False  # the engine itself
    children: int = 0
    connections: int = 0
    rss_mb: int = 0


class Reading(NamedTuple):
    own_cpu: float = 0
    reaped_cpu: float = 0  # of its children that have ended
    descriptors: int = 0
    connections: int = 0


@dataclass
class Sampler:
    """Follows one run. The use of the CPU is what has been added since its previous look."""

    mark: str
    clock_error: float = 0  # of psutil's creation times
    sampled_at: float = 0
    _readings: dict[psutil.Process, Reading] = field(default_factory=dict)

    def take(self, now: float, working_since: float) -> Sample:
        found = sorted(tree.members(self.mark), key=lambda each: (each.create_time(), each.pid))
        earlier, self._readings = self._readings, {}
        enough, self.sampled_at = BUSY_SHARE * (now - self.sampled_at), now
        states, used, computed, children, rss = [], 0.0, 0.0, 0, 0
        for process in found:
            with suppress(psutil.Error), process.oneshot():
                if (state := process.status()) == psutil.STATUS_ZOMBIE:
                    continue
                before = earlier.get(process, Reading())
                reading = self._readings[process] = _read(process, before)
                own = reading.own_cpu - before.own_cpu
                used += own + reading.reaped_cpu - before.reaped_cpu
                # The keeper, the engine, its launchers and MCP servers are there before it works.
                is_later = 0 < working_since < process.create_time() + self.clock_error
                if is_later and process not in found[:2]:
                    children += 1
                else:
                    states.append(state)
                    computed += own
                rss += process.memory_info().rss
        return Sample(
            is_visible=bool(found),
            is_alive=len(self._readings) != 1,  # the last one left is its keeper
            is_stopped=any(state in STOPPED for state in states),
            is_blocked=psutil.STATUS_DISK_SLEEP in states,
            is_busy=used > enough,
            is_computing=computed > enough,
            children=children,
            connections=sum(reading.connections for reading in self._readings.values()),
            rss_mb=rss >> 20,
        )


def _read(process: psutil.Process, before: Reading) -> Reading:
    times, descriptors, connections = process.cpu_times(), 0, 0
    with suppress(psutil.AccessDenied):  # one that runs as another user, or guards its memory
        descriptors = process.num_fds()
        # Listing connections costs more than all the rest, and a silent run's seldom change.
        if descriptors == before.descriptors:
            connections = before.connections
        elif descriptors > STANDARD_STREAMS:
            connections = sum(bool(each.raddr) for each in process.net_connections("tcp"))
    own, reaped = times.user + times.system, times.children_user + times.children_system
    return Reading(own, reaped, descriptors, connections)


def clock_error(now: float) -> float:
    """For a process that has just begun. Linux gives the boot time only to the second."""
    return now - psutil.Process().create_time()


def end_mcp_adapters(mark: str) -> None:
    """An adapter that has lost its server can keep an engine waiting for ever."""
    found = tree.members(mark)
    pids = {process.pid for process in found}
    for process in found:
        with suppress(psutil.Error):
            # The keeper's and the engine's own arguments may name an adapter too.
            is_descendant = sum(parent.pid in pids for parent in process.parents()) >= 2
            command = " ".join(process.cmdline())
            if is_descendant and any(name in command for name in MCP_ADAPTERS):
                process.send_signal(signal.SIGTERM)
