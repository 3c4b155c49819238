"""Where each engine keeps its sessions. Reading them is far quicker than starting it to ask."""

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from actors.jobs.table import perform
from config.settings import Config
from messages.base import Message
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
        if (read := READERS.get(engine.name)) and not config.engine_problem(engine.name):
            try:
                sessions += (
                    PastSession(
                        ref=SessionRef(engine=engine.name, folder=work.folder, id=found.id),
                        title=_title(found.title),
                        used_at=found.used_at,
                        latest=_title(found.latest) if found.latest != found.title else "",
                    )
                    for found in islice(read(work.folder.resolve()), MOST)
                )
            except UNREADABLE as error:
                problems.append(f"{engine.title}'s sessions cannot be read: {error}")
    sessions.sort(key=lambda session: -session.used_at)
    listed = SessionsListed(place=work.said.place, said=work.said, folder=work.folder, sessions=())
    return [listed.but(sessions=tuple(sessions[:MOST]), problems=tuple(problems))]


def _claude(folder: Path) -> Iterator[Found]:
    projects = _home("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    pattern = name if len(name) <= 200 else f"{name[:200]}-*"  # a long one ends in a hash
    for log, used_at in _newest(projects.glob(f"{pattern}/*.jsonl")):
        # Folders whose names differ only in punctuation share one place.
        if not (first := next(_claude_prompts(_head(log)), None)) or Path(first[0]) != folder:
            continue
        tail = list(_tail(log))
        names = {line.get("type"): line for line in tail}
        title = names.get("custom-title", {}).get("customTitle")
        title = title or names.get("ai-title", {}).get("aiTitle")
        *_, (_, latest) = ("", ""), *_claude_prompts(tail)
        yield Found(log.stem, title or first[1], used_at, latest)


def _claude_prompts(lines: Iterable[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for line in lines:
        match line:
            case {"isSidechain": True} | {"isMeta": True} | {"isCompactSummary": True}:
                pass
            case {"type": "user", "cwd": str(folder), "message": {"content": content}}:
                if words := _words(content):
                    yield folder, words


def _codex(folder: Path) -> Iterator[Found]:
    query = """SELECT id, coalesce(nullif(name, ''), title), updated_at FROM threads
        WHERE cwd = ? AND NOT archived AND title != '' AND source IN ('cli', 'vscode', 'exec')
        ORDER BY updated_at DESC"""
    return _query(_home("CODEX_HOME", ".codex").glob("state_*.sqlite"), query, folder)


def _opencode(folder: Path) -> Iterator[Found]:
    # One that was started ahead of a prompt has no message.
    query = """SELECT id, title, time_updated / 1000.0 FROM session
        WHERE directory = ? AND parent_id IS NULL AND time_archived IS NULL
        AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
        ORDER BY time_updated DESC"""
    return _query(
        _home("XDG_DATA_HOME", ".local/share").glob("opencode/opencode.db"), query, folder
    )


def _pi(folder: Path) -> Iterator[Found]:
    name = re.sub(r"[/\\:]", "-", str(folder)[1:])
    usual = _home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions" / f"--{name}--"
    for log, used_at in _newest(_home("PI_CODING_AGENT_SESSION_DIR", usual).glob("*.jsonl")):
        lines = _head(log)
        header = next(lines, {})
        messages = (line["message"] for line in lines if line.get("type") == "message")
        words = next((_words(each["content"]) for each in messages if each["role"] == "user"), "")
        if words and header.get("cwd") == str(folder):
            names = [line.get("name") for line in _tail(log) if line.get("type") == "session_info"]
            yield Found(header["id"], (names and names[-1]) or words, used_at)


def _gemini(folder: Path) -> Iterator[Found]:
    home = _home("GEMINI_CLI_HOME", "") / ".gemini"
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


READERS: dict[str, Callable[[Path], Iterator[Found]]] = {
    "claude": _claude,
    "codex": _codex,
    "opencode": _opencode,
    "pi": _pi,
    "gemini": _gemini,
}


def _home(variable: str, usual: str | Path) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual).expanduser()


def _newest(files: Iterable[Path]) -> list[tuple[Path, float]]:
    return sorted(((file, file.stat().st_mtime) for file in files), key=lambda each: -each[1])


def _query(databases: Iterable[Path], query: str, folder: Path) -> Iterator[Found]:
    for database, _ in _newest(databases)[:1]:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            rows = connection.execute(query, (str(folder),)).fetchmany(MOST)
        yield from (Found(*row) for row in rows)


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
