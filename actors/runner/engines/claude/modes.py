"""The permission mode that Claude Code is really in, which is not always the one asked for."""

from collections.abc import Iterator

from actors.runner.engines.claude.launch import native_mode
from actors.runner.engines.events import Task, Warned
from messages.runs import Options

NOT_REPLANNED = "Not re-planned: the approved plan's background agents are still at work"


class Modes:
    def __init__(self, options: Options) -> None:
        self.current = native_mode(options)
        self._planning_agents: set[str] = set()
        self._has_reported = False

    def note_tasks(self, tasks: tuple[Task, ...]) -> None:
        if self.current == "plan":
            self._planning_agents = {task.id for task in tasks}

    def has_left_plan(self, options: Options) -> bool:
        return native_mode(options) == "plan" != self.current and options.watchdog.rearm_plan_mode

    def is_carrying_out(self, tasks: tuple[Task, ...]) -> bool:
        """Agents share the session's mode, so planning again would take their edits away."""
        return any(task.kind == "agent" and task.id not in self._planning_agents for task in tasks)

    def mismatch(self, options: Options) -> Iterator[Warned]:
        """Later on the user and the agent change the mode too, and only `auto` drops by itself."""
        asked, is_first, self._has_reported = native_mode(options), not self._has_reported, True
        if self.current != asked and (is_first or (asked, self.current) == ("auto", "default")):
            asks = "; approvals will be requested" if self.current == "default" else ""
            words = f"Asked for {asked} mode — Claude Code is running {self.current}{asks}"
            yield Warned(text=words, lasts=True, log_as="claude.permission_mode.mismatch")
