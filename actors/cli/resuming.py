"""`untether resume`: the bridge lets go of its latest session, and the engine opens it here."""

import os
import shlex
import sys
from contextlib import suppress
from typing import NoReturn

from pydantic import ValidationError

from actors.system.base import NotRunningError
from actors.system.client import Client
from config.file import ConfigError
from config.load import load
from config.paths import Paths, config_path
from messages.runs import SessionRef
from messages.sessions import HandedOver, HandOver, latest_sessions

PATIENCE = 30.0


def resume() -> NoReturn:
    paths = Paths.beside(config_path())
    config, session = load(paths.config, optional=True), _latest(paths)
    if problem := config.engine_problem(session.engine):
        raise ConfigError(problem)
    engine = config.engine(session.engine)
    command = engine.resume_command(session.id or "")
    if (arguments := shlex.split(command))[:1] != [engine.program]:
        raise ConfigError(f"the bridge knows no terminal interface for {engine.title}")
    os.chdir(session.folder)
    _release(paths, session)
    print(f"{session.folder}$ {command}", file=sys.stderr, flush=True)
    os.execvpe(engine.program, arguments, os.environ | {"PWD": str(session.folder)})


def _latest(paths: Paths) -> SessionRef:
    notes = latest_sessions(paths).glob("*.json")
    for note in sorted(notes, key=lambda note: -note.stat().st_mtime):
        with suppress(ValidationError):
            return SessionRef.model_validate_json(note.read_bytes())
    raise ConfigError("the bridge has had no session yet that was prompted in a chat")


def _release(paths: Paths, session: SessionRef) -> None:
    with suppress(NotRunningError), Client(paths.sockets) as client:
        client.post(HandOver(runner=session.runner, client=client.name))
        answer = client.receive(PATIENCE)
        if not isinstance(answer, HandedOver):
            raise ConfigError("the bridge has not released the session; see its log")
        if answer.is_working:
            raise ConfigError("the session is still working; wait for it, or /cancel it")
