"""/threads: the conversations that an engine's service keeps."""

import subprocess

from pydantic import TypeAdapter, ValidationError

from actors.jobs.complaints import last_words
from actors.jobs.table import perform
from actors.system import engine_programs
from config.settings import Config
from messages.base import Message
from messages.engines import (
    AskThreads,
    EngineThread,
    ThreadsTold,
)
from messages.system import Invocation

MAX_THREADS = 8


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
        return [told.but(error=last_words(said.stderr or said.stdout, config))]
    if work.verb in ("view", "archive"):
        return [told.but(text=said.stdout)]
    try:
        threads = TypeAdapter(tuple[EngineThread, ...]).validate_json(said.stdout)
    except ValidationError:
        return [told.but(error="its list is not in a form that the bridge knows")]
    return [told.but(threads=threads[:MAX_THREADS])]
