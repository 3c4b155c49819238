"""A folder's past sessions. Reading an engine's store is far quicker than starting it to ask."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from actors.jobs import acp_sessions
from actors.jobs.table import perform
from config.engines import Engine
from config.engines.session_stores import Layout, SessionStore
from config.settings import Config
from messages.base import Message
from messages.latest import FindLatest, LatestFound
from messages.phrases import clipped
from messages.runs import SessionRef
from messages.sessions import ListSessions, PastSession, SessionsListed
from messages.system import Invocation

MOST = 10
HEAD, TAIL = 4 << 20, 64 << 10  # bytes of a log in which to look for its first prompt, and its name
AFTER_PREAMBLE = "\n\n---\n\n"
ENGINES_OWN = re.compile(
    r"\s*<(?:session_context|local-command|system-reminder|ide_|task-notification)"
)
COMMAND = re.compile(r"<command-name>(.*?)</command-name>")
UNREADABLE = (OSError, sqlite3.Error, ValueError, LookupError, TypeError, AttributeError)


class Found(NamedTuple):
    id: str
    title: str
    used_at: float
    latest: str = ""


@perform.register
def list_sessions(work: ListSessions, config: Config, _invocation: Invocation) -> list[Message]:
    sessions, problems = list[PastSession](), list[str]()
    for engine in config.agents:
        if not config.engine_problem(engine.name):
            try:
                sessions += (
                    PastSession(
                        ref=SessionRef(engine=engine.name, folder=work.folder, id=found.id),
                        title=_title(found.title),
                        used_at=found.used_at,
                        latest=_title(found.latest) if found.latest != found.title else "",
                    )
                    for found in islice(_sessions(engine, work.folder), MOST)
                )
            except UNREADABLE as error:
                problems.append(f"{engine.title}'s sessions cannot be read: {error}")
    sessions.sort(key=lambda session: -session.used_at)
    listed = SessionsListed(place=work.said.place, said=work.said, folder=work.folder, sessions=())
    return [listed.but(sessions=tuple(sessions[:MOST]), problems=tuple(problems))]


@perform.register
def find_latest(work: FindLatest, config: Config, _invocation: Invocation) -> list[Message]:
    """By id, which leads to the one runner that may have it open."""
    options, found = work.prompt.options, LatestFound(place=work.said.place, asked=work)
    if options.table.command and options.folder.is_dir():
        try:
            return [found.but(session_id=acp_sessions.latest_session(options, config))]
        except UNREADABLE as error:
            return [found.but(problem=f"{options.info.title} did not list its sessions: {error}")]
    latest = None
    with suppress(*UNREADABLE):
        latest = next(_sessions(options.info, options.folder), None)
    return [found.but(session_id=latest and latest.id)]


def _sessions(engine: Engine, folder: Path) -> Iterator[Found]:
    """The latest first."""
    if store := engine.sessions:
        yield from READERS[store.layout](store, folder.resolve())


def _in_database(store: SessionStore, folder: Path) -> Iterator[Found]:
    for database, _ in _newest(store.home().glob(store.databases))[:1]:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            rows = connection.execute(store.query, (str(folder),)).fetchmany(MOST)
        yield from (Found(*row) for row in rows)


def _in_project_logs(store: SessionStore, folder: Path) -> Iterator[Found]:
    name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    pattern = name if len(name) <= 200 else f"{name[:200]}-*"  # a long one ends in a hash
    for log, used_at in _newest(store.home().glob(f"{pattern}/*.jsonl")):
        # Folders whose names differ only in punctuation share one place.
        if not (first := next(_folders_and_prompts(_head(log)), None)) or Path(first[0]) != folder:
            continue
        tail = list(_tail(log))
        names = {line.get("type"): line for line in tail}
        title = names.get("custom-title", {}).get("customTitle")
        title = title or names.get("ai-title", {}).get("aiTitle")
        *_, (_, latest) = ("", ""), *_folders_and_prompts(tail)
        yield Found(log.stem, title or first[1], used_at, latest)


def _folders_and_prompts(lines: Iterable[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for line in lines:
        match line:
            case {"isSidechain": True} | {"isMeta": True} | {"isCompactSummary": True}:
                pass
            case {"type": "user", "cwd": str(folder), "message": {"content": content}}:
                if words := _words(content):
                    yield folder, words


def _in_headed_logs(store: SessionStore, folder: Path) -> Iterator[Found]:
    name = re.sub(r"[/\\:]", "-", str(folder)[1:])
    for log, used_at in _newest(store.home(folder=name).glob("*.jsonl")):
        lines = _head(log)
        header = next(lines, {})
        messages = (line["message"] for line in lines if line.get("type") == "message")
        words = next((_words(each["content"]) for each in messages if each["role"] == "user"), "")
        if words and header.get("cwd") == str(folder):
            names = [line.get("name") for line in _tail(log) if line.get("type") == "session_info"]
            yield Found(header["id"], (names and names[-1]) or words, used_at)


def _in_indexed_logs(store: SessionStore, folder: Path) -> Iterator[Found]:
    home = store.home()
    if not (index := home / "projects.json").exists():
        return
    name, seen = json.loads(index.read_bytes())["projects"].get(str(folder)), set()
    for log, used_at in _newest((home / "tmp" / name / "chats").glob("*.jsonl") if name else ()):
        lines = _head(log)
        header = next(lines, {})
        prompts = (_words(line["content"]) for line in lines if line.get("type") == "user")
        words = next(filter(None, prompts), "")
        if words and header.get("kind") == "main" and header["sessionId"] not in seen:
            seen.add(header["sessionId"])
            yield Found(header["sessionId"], words, used_at)


READERS: dict[Layout, Callable[[SessionStore, Path], Iterator[Found]]] = {
    "database": _in_database,
    "logs by project": _in_project_logs,
    "logs with a header": _in_headed_logs,
    "logs with an index": _in_indexed_logs,
}


def _newest(files: Iterable[Path]) -> list[tuple[Path, float]]:
    return sorted(((file, file.stat().st_mtime) for file in files), key=lambda each: -each[1])


def _head(log: Path) -> Iterator[dict[str, Any]]:
    with log.open("rb") as file:
        yield from _objects(iter(lambda: file.readline(max(0, HEAD - file.tell())), b""))


def _tail(log: Path) -> Iterator[dict[str, Any]]:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - TAIL))
        yield from _objects(file)


def _objects(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        with suppress(ValueError):  # a line that we cut, or that is being written
            if isinstance(found := json.loads(line), dict):
                yield found


def _words(content: str | list[dict[str, Any]]) -> str:
    """What the user typed, without what the engine adds."""
    texts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return next((words for words in texts if words.strip() and not ENGINES_OWN.match(words)), "")


def _title(words: str) -> str:
    command = COMMAND.search(words)
    title = command[1] if command else words.partition(AFTER_PREAMBLE)[2] or words
    return clipped(title.encode(errors="replace").decode(), 70)
