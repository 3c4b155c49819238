"""/auth: signs an engine in by a link and a code."""

import fcntl
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from actors.jobs.complaints import last_words
from actors.jobs.table import perform
from actors.system import engine_programs
from config.engines import Engine
from config.settings import Config
from messages.base import Message
from messages.engines import (
    CodeIssued,
    SignIn,
    SignInEnded,
)
from messages.system import Invocation

COLOURS = re.compile(r"\x1b\[[0-9;]*m")
LINK_AND_CODE = re.compile(r"(?s)(https?://\S+)\s.*?\s([A-Z0-9]{4,}-[A-Z0-9]{4,})\s")
EXPIRED = "the code has expired"


@perform.register
def sign_in(work: SignIn, config: Config, invocation: Invocation) -> Iterator[Message]:
    ended = SignInEnded(place=work.place, work=work)
    try:
        with open(invocation.paths.state / "sign-in.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield from _sign_in(work, config.engine(work.engine), config)
    except BlockingIOError:
        yield ended.but(error="another sign-in is in progress; finish that one first")
    except OSError as error:
        yield ended.but(error=str(error))


def _sign_in(work: SignIn, engine: Engine, config: Config) -> Iterator[Message]:
    ended, said, is_issued = SignInEnded(place=work.place, work=work), "", False
    if time.time() >= work.expires_at:  # the bridge was down meanwhile
        yield ended.but(error=EXPIRED)
        return
    with subprocess.Popen(
        [engine.program, *engine.device_login],
        env=engine_programs.variables(engine, config),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as login:
        limit = threading.Timer(work.expires_at - time.time(), _end, [psutil.Process(login.pid)])
        limit.daemon = True
        limit.start()
        for line in login.stdout or ():
            said += COLOURS.sub("", line)
            if not is_issued and (found := LINK_AND_CODE.search(said)):
                is_issued, said = True, ""
                yield CodeIssued(place=work.place, work=work, address=found[1], code=found[2])
        limit.cancel()
    reason = EXPIRED if time.time() >= work.expires_at else last_words(said, config)
    yield ended.but(error=reason) if login.returncode else ended


def _end(launcher: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in (*launcher.children(recursive=True), launcher):
            with suppress(psutil.NoSuchProcess):  # or the rest would be left to wait
                process.terminate()
