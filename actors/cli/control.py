"""The CLI as a client of the running bridge. It never starts one."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

from actors.cli.printing import run_line
from actors.system.base import NotRunningError
from actors.system.client import Client
from config.file import ConfigError
from config.paths import Paths, config_path
from messages.base import Message, Place
from messages.content import plain
from messages.phrases import counted, duration
from messages.screen import Show
from messages.system import AskStatus, Restart, Status, Stop

PATIENCE = 15.0


@contextmanager
def connected() -> Iterator[Client]:
    try:
        with Client(Paths.beside(config_path()).sockets) as client:
            yield client
    except NotRunningError:
        raise ConfigError("the bridge is not running; start it with `untether`") from None


def ask_status() -> Status:
    with connected() as client:
        client.post(AskStatus())
        return client.expect(Status, PATIENCE)


def status(*, as_json: bool) -> None:
    found = ask_status()
    sharing = Counter(actor.pid for actor in found.actors)
    shares = {pid: round(_memory_mb(pid) / count, 1) for pid, count in sharing.items()}
    memory = {actor.name: shares[actor.pid] for actor in found.actors}
    if as_json:
        report = found.model_dump(mode="json", exclude={"context"})
        for actor in report["actors"]:
            actor["memory_mb"] = memory[actor["name"]]
        queued = sum(run.state == "queued" for run in found.runs)
        print(json.dumps(report | {"queued": queued, "memory_mb": round(sum(memory.values()), 1)}))
        return
    print(f"up {duration(time.time() - found.started_at)}, {sum(memory.values()):.0f} MB\n")
    print(f"{'actor':<24}{'pid':>8}{'restarts':>10}{'MB':>7}")
    for actor in found.actors:
        print(f"{actor.name:<24}{actor.pid or '-':>8}{actor.restarts:>10}{memory[actor.name]:>7}")
    print(f"\n{counted(len(found.runs), 'run')}")
    for run in found.runs:
        print(run_line(run))


def stop() -> None:
    _end_system(lambda _: Stop(end_engines=True))
    print("stopped")


def restart() -> None:
    _end_system(lambda client: Restart(place=Place(client=client.name)))
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(ConfigError, OSError):
            ask_status()
            print("restarted")
            return
        time.sleep(0.05)
    raise ConfigError("the bridge has not come back; see its log")


def _end_system(request: Callable[[Client], Message]) -> None:
    with connected() as client:
        client.post(request(client))
        try:
            refusal = client.receive(PATIENCE)
        except NotRunningError:
            return
    raise ConfigError(
        plain(refusal.body) if isinstance(refusal, Show) else "the bridge did not stop"
    )


def _memory_mb(pid: int | None) -> float:
    """With shared pages divided among their users, where the system can tell."""
    with suppress(psutil.Error):
        if pid:
            memory = psutil.Process(pid).memory_full_info()
            return float(getattr(memory, "pss", memory.uss) / 2**20)
    return 0
