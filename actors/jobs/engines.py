"""Runs an engine's program for what is not a prompt: its version, a sign-in, its threads."""

import fcntl
import re
import subprocess
import threading
import time
from collections.abc import Iterator

import psutil
from pydantic import TypeAdapter, ValidationError

from actors.guards.redaction import redact
from actors.jobs.table import perform
from actors.system import engine_programs
from actors.system.logs import log
from config.engines import Engine
from config.settings import Config
from messages.base import Message
from messages.engines import (
    AskThreads,
    CheckVersion,
    CodeIssued,
    EngineThread,
    SignIn,
    SignInEnded,
    ThreadsTold,
    VersionChecked,
)
from messages.system import Invocation

COLOURS = re.compile(r"\x1b\[[0-9;]*m")
LINK_AND_CODE = re.compile(r"(?s)(https?://\S+)\s.*?\s([A-Z0-9]{4,}-[A-Z0-9]{4,})\s")
EXPIRED = "the code has expired"
MAX_THREADS = 8
MAX_ERROR = 500


@perform.register
def check_version(work: CheckVersion, config: Config, _invocation: Invocation) -> list[Message]:
    engine = config.engine(work.engine)
    if not (version := engine_programs.installed_version(engine, config)):
        log.warning(f"{engine.name}.version.unknown")
    problem = engine.version_problem(version or "")
    return [
        VersionChecked(place=work.place, engine=work.engine, binary=work.binary, problem=problem)
    ]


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
    reason = EXPIRED if time.time() >= work.expires_at else _last_words(said, config)
    yield ended.but(error=reason) if login.returncode else ended


def _end(launcher: psutil.Process) -> None:
    for process in (*launcher.children(recursive=True), launcher):
        process.terminate()


@perform.register
def ask_threads(work: AskThreads, config: Config, _invocation: Invocation) -> list[Message]:
    told, listing = ThreadsTold(place=work.place, work=work), ("--json", f"--limit={MAX_THREADS}")
    arguments = {
        "list": ("list", *listing),
        "search": ("search", *listing, "--", work.argument),
        "view": ("markdown", work.argument),
        "archive": ("archive", work.argument),
    }[work.verb]
    try:
        said = engine_programs.run(config.engine(work.engine), config, "threads", *arguments)
    except (OSError, subprocess.TimeoutExpired) as error:
        return [told.but(error=str(error))]
    if said.returncode:
        return [told.but(error=_last_words(said.stderr or said.stdout, config))]
    if work.verb in ("view", "archive"):
        return [told.but(text=said.stdout)]
    try:
        threads = TypeAdapter(tuple[EngineThread, ...]).validate_json(said.stdout)
    except ValidationError:
        return [told.but(error="its list is not in a form that the bridge knows")]
    return [told.but(threads=threads[:MAX_THREADS])]


def _last_words(said: str, config: Config) -> str:
    lines = redact(said, config.secrets()).strip().splitlines()
    return lines[-1][:MAX_ERROR] if lines else "it gave no reason"
