"""Where each engine keeps its sessions, and in what form."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Literal

Layout = Literal["database", "logs by project", "logs with a header", "logs with an index"]


@dataclass(frozen=True)
class SessionStore:
    layout: Layout
    places: tuple[str, ...]  # the first whose variables are set counts; the last has none
    databases: str = ""  # a glob, whose newest match is in use
    query: str = ""  # for a folder's sessions, the latest first: id, title and time of last use

    def home(self, **names: str) -> Path:
        """`names` stand beside the environment's variables."""
        known = {name: value for name, value in os.environ.items() if value} | names
        for place in self.places:
            with suppress(KeyError):
                return Path(Template(place).substitute(known)).expanduser()
        raise LookupError(self.places)


CLAUDE = SessionStore("logs by project", ("$CLAUDE_CONFIG_DIR/projects", "~/.claude/projects"))
CODEX = SessionStore(
    "database",
    ("$CODEX_HOME", "~/.codex"),
    databases="state_*.sqlite",
    query="""SELECT id, coalesce(nullif(name, ''), title), updated_at FROM threads
        WHERE cwd = ? AND NOT archived AND title != '' AND source IN ('cli', 'vscode', 'exec')
        ORDER BY updated_at DESC""",
)
OPENCODE = SessionStore(
    "database",
    ("$XDG_DATA_HOME/opencode", "~/.local/share/opencode"),
    databases="opencode.db",
    # One that was started ahead of a prompt has no message.
    query="""SELECT id, title, time_updated / 1000.0 FROM session
        WHERE directory = ? AND parent_id IS NULL AND time_archived IS NULL
        AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id)
        ORDER BY time_updated DESC""",
)
PI = SessionStore(
    "logs with a header",
    (
        "$PI_CODING_AGENT_SESSION_DIR",
        "$PI_CODING_AGENT_DIR/sessions/--$folder--",
        "~/.pi/agent/sessions/--$folder--",
    ),
)
GEMINI = SessionStore("logs with an index", ("$GEMINI_CLI_HOME/.gemini", "~/.gemini"))
