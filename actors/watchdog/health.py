"""/health: the machine, and the bridge on it."""

import os
from collections import Counter
from contextlib import suppress

import psutil

from actors.system import room
from config.settings import Config
from messages.content import Content, bold, lines, text
from messages.meters import bar
from messages.phrases import counted, dotted, duration
from messages.system import Status

MB = 1 << 20


def report(status: Status, config: Config, cost: str, now: float) -> Content:
    memory, swap = room.memory(), psutil.swap_memory()
    runs = Counter(run.state for run in status.runs)
    restarts = sum(actor.restarts for actor in status.actors)
    return lines(
        text("🏥 ", bold("Untether health")),
        f"RAM: {_share(memory.total - memory.available, memory.total)}",
        f"swap: {_share(swap.used, swap.total)}" if swap.total else None,
        f"load: {os.getloadavg()[0]:.2f} on {counted(os.cpu_count() or 1, 'core')}",
        _bridge(status),
        f"runs: {dotted(*(f'{count} {state}' for state, count in runs.items())) or 'none'}",
        f"⚠️ {counted(restarts, 'actor restart')}; see the log" if restarts else None,
        _triggers(config),
        f"today's API cost: {cost}",
        f"uptime: {duration(now - status.started_at)}",
    )


def _share(used: int, total: int) -> str:
    return f"{bar(used / total)} {used / MB / 1024:.1f} of {total / MB / 1024:.1f} GB used"


def _bridge(status: Status) -> str:
    """Its processes share most of their memory, which RSS counts in each and PSS counts once."""
    rss = pss = descriptors = 0
    for pid in {actor.pid for actor in status.actors if actor.pid}:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            memory = process.memory_full_info()
            rss, pss = rss + memory.rss, pss + getattr(memory, "pss", 0)
            descriptors += process.num_fds()
    supervisor = psutil.Process().parent() or psutil.Process()
    return dotted(
        f"bridge: supervisor pid {supervisor.pid}",
        f"RSS {rss // MB} MB{f' (PSS {pss // MB} MB)' if pss else ''}",
        f"{descriptors} FDs",
        f"{len(supervisor.children(recursive=True))} children",
    )


def _triggers(config: Config) -> str | None:
    triggers = config.triggers
    if not triggers.enabled:
        return None
    crons, webhooks = len(triggers.crons), len(triggers.webhooks)
    return f"triggers: {counted(crons, 'cron')}, {counted(webhooks, 'webhook')}"
