"""Where an ACP agent keeps its sessions is its own affair, so it is started and asked."""

import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from typing import Any

from actors.system import engine_programs
from config.settings import Config
from messages.runs import Options

TIMEOUT = 20.0  # within the chat's patience


def latest_session(options: Options, config: Config) -> str | None:
    """None if it has none, or cannot list them. Raises OSError if it does not answer."""
    with subprocess.Popen(
        options.table.command,
        env=engine_programs.variables(options.info, config),
        cwd=options.folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as agent:
        limit = threading.Timer(TIMEOUT, _end, [agent])
        limit.start()
        try:
            _call(agent, 1, "initialize", {"protocolVersion": 1, "clientCapabilities": {}})
            listed = _call(agent, 2, "session/list", {"cwd": str(options.folder)})
        finally:
            limit.cancel()
            _end(agent)
    sessions = listed.get("sessions") or [{}]
    latest: dict[str, str] = max(sessions, key=lambda session: session.get("updatedAt") or "")
    return latest.get("sessionId")


def _call(
    agent: subprocess.Popen[bytes], number: int, method: str, params: object
) -> dict[str, Any]:
    """Empty if the agent refuses."""
    assert agent.stdin and agent.stdout
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    os.write(agent.stdin.fileno(), f"{json.dumps(request)}\n".encode())
    for line in agent.stdout:
        with suppress(ValueError):  # agents print banners
            match json.loads(line):
                case {"id": answered, "result": dict(result)} if answered == number:
                    return result
                case {"id": answered, "error": _} if answered == number:
                    return {}
    raise ConnectionError("it gave no answer")


def _end(agent: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(agent.pid, signal.SIGKILL)
