"""Our permission modes, for engines that bring us every call and have no sandbox.

What is allowed for the session is remembered here, because the engines' own "always" covers more
than it says, and may write a lasting rule.
"""

import os
from pathlib import Path

from actors.runner.engines.events import Action, ApprovalAsked, Decision

FORBIDDEN = {"read-only": ("shell", "edit"), "plan": ("edit",)}
# An edit to these could run a command, or switch the asking off.
PROTECTED = frozenset(
    (
        *(".git", ".amp", ".claude", ".codex", ".gemini", ".opencode", ".pi"),
        *(".mcp.json", "opencode.json", "opencode.jsonc"),
    )
)
PROJECT_EDITS = "every edit in this project"


class Gatekeeper:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._granted: set[object] = set()

    def judge(self, mode: str, asked: ApprovalAsked) -> Decision | ApprovalAsked:
        """The decision, or what to ask the user."""
        scope, grant = self._scope(asked)
        if asked.action.kind in FORBIDDEN.get(mode, ()):
            return Decision(allow=False, reason=f"This is not allowed in {mode} mode.")
        if mode == "full" or grant in self._granted or (mode, grant) == ("edit", PROJECT_EDITS):
            return Decision(allow=True)
        return asked.but(scope=scope)

    def note(self, asked: ApprovalAsked, decision: Decision) -> None:
        if decision.allow and decision.for_session:
            self._granted.add(self._scope(asked)[1])

    def _scope(self, asked: ApprovalAsked) -> tuple[str, object]:
        """In words, and as the grant that covers it."""
        action = asked.action
        if action.kind == "shell":
            return "this exact command", ("shell", action.subject)
        if self._edits_project(action):
            return PROJECT_EDITS, PROJECT_EDITS
        if paths := frozenset(change.path for change in action.changes):
            return "edits to these files", paths
        return "this exact request", (action.tool, action.subject, asked.arguments)

    def _edits_project(self, action: Action) -> bool:
        paths = [Path(os.path.normpath(self._folder / change.path)) for change in action.changes]
        return bool(paths) and all(
            path.is_relative_to(self._folder)
            and PROTECTED.isdisjoint(map(str.casefold, path.relative_to(self._folder).parts))
            for path in paths
        )
