"""What Claude Code does beside and between its turns: tasks, wake-ups and hooks."""

import re
from collections import defaultdict
from collections.abc import Iterator

from actors.runner.engines.dialect import Json
from actors.runner.engines.events import (
    Event,
    HooksChanged,
    Task,
    TaskEnded,
    TasksChanged,
    TaskVerdict,
    TurnStarted,
    WakeupSet,
)

VERDICTS: dict[str, TaskVerdict] = {"completed": "done", "failed": "failed"}
OUTPUT_FILE = re.compile(r"Output is being written to: (.+?\.output)\b")
BLOCKING_EXIT = 2  # a hook's way to give feedback


class Background:
    def __init__(self) -> None:
        self.shown: tuple[Task, ...] = ()
        self.is_in_turn = False
        self._listed: list[str] = []
        self._tasks: dict[str, Task] = {}  # also those in the foreground, which may be moved back
        self._parents: dict[str, str] = {}
        self._agents_at_work: set[str] = set()
        self._by_run: dict[str, str] = {}
        self._by_call: dict[str, str] = {}
        self._calls: dict[str, Json] = {}  # the open ones
        self._agents_calls: defaultdict[str, set[str]] = defaultdict(set)
        self._hooks: dict[str, str] = {}
        self._async_hooks: dict[str, str] = {}  # those that have outlasted a turn
        self._next_turn = TurnStarted()

    def label(self, task_id: str) -> str:
        return task.label if (task := self._tasks.get(task_id)) else ""

    def waker(self, result: Json) -> str | None:
        match result:
            case {"origin": {"runId": str(run_id)}}:
                return self._by_run.get(run_id)
        return None

    def read(self, line: Json) -> Iterator[Event]:
        match line:
            case {"type": "system", "subtype": "init"}:
                started, self._next_turn, self.is_in_turn = self._next_turn, TurnStarted(), True
                yield started
            case {"type": "result"}:
                self.is_in_turn, self._async_hooks = False, dict(self._hooks)
                if self._hooks:
                    yield HooksChanged(running=tuple(self._hooks.values()))
            case {"type": "command_lifecycle", "state": "started", "wakeup_source": source}:
                self._next_turn = TurnStarted(waker="schedule")
                if source == "loop_wakeup":
                    yield WakeupSet(at=None)
            case {"type": "system", "hook_id": str(hook_id)}:
                yield from self._hook(hook_id, line)
            case {"type": "system"}:
                yield from self._task(line)
            case {"message": {"content": list(blocks)}}:
                for block in blocks:
                    yield from self._block(block, line)
        if (shown := self._visible()) != self.shown:
            self.shown = shown
            yield TasksChanged(tasks=shown)

    def _visible(self) -> tuple[Task, ...]:
        """An agent's own task is part of that agent's work, unless it outlives the agent."""
        seen = {task.id for task in self.shown}
        return tuple(
            self._tasks[each]
            for each in self._listed
            if each in seen or self._parents.get(each) not in self._agents_at_work
        )

    def _task(self, line: Json) -> Iterator[Event]:
        match line:
            case {"subtype": "background_tasks_changed", "tasks": list(tasks)}:
                self._listed = [self._learn(each) for each in tasks if not each.get("ambient")]
            case {"subtype": "task_started"}:
                self._started(self._learn(line), line.get("tool_use_id", ""))
            case {"subtype": "task_progress", "task_id": task_id}:
                usage = line.get("usage") or {}
                self._update(
                    task_id,
                    tokens=usage.get("total_tokens") or 0,
                    tool_calls=usage.get("tool_uses") or 0,
                    step=line.get("description") or line.get("last_tool_name") or "",
                )
            case {"subtype": "task_notification", "task_id": task_id, "status": status}:
                self._agents_at_work.discard(task_id)
                self._agents_calls.pop(task_id, None)
                tokens = (line.get("usage") or {}).get("total_tokens") or 0
                yield TaskEnded(id=task_id, verdict=VERDICTS.get(status, "stopped"), tokens=tokens)

    def _learn(self, given: Json) -> str:
        is_agent = given.get("task_type") in ("local_agent", "local_workflow")
        label = given.get("description") or "background task"
        task = Task(id=given["task_id"], kind="agent" if is_agent else "shell", label=label)
        self._tasks.setdefault(task.id, task)
        self._by_run[given.get("run_id", task.id)] = task.id
        if parent := given.get("parent_task_id"):
            self._parents[task.id] = parent
        return task.id

    def _started(self, task_id: str, call_id: str) -> None:
        self._by_call[call_id] = task_id
        if self._tasks[task_id].kind == "agent":
            self._agents_at_work.add(task_id)
        match self._calls.get(call_id):
            case {"name": "Monitor", "input": given}:
                limit = None if given.get("persistent") else given.get("timeout_ms")
                self._update(task_id, kind="monitor", timeout=limit and limit / 1000)
            case {"input": {"timeout": int(limit)}}:
                self._update(task_id, timeout=limit / 1000)

    def _block(self, block: Json, line: Json) -> Iterator[Event]:
        agent = self._by_call.get(line.get("parent_tool_use_id") or "-")
        match block:
            case {"type": "tool_use", "id": str(call_id)}:
                self._calls[call_id] = block
                if agent:
                    self._agents_calls[agent].add(call_id)
            case {"type": "tool_result", "tool_use_id": str(call_id)}:
                call = self._calls.pop(call_id, {})
                if agent:
                    self._agents_calls[agent].discard(call_id)
                task_id = self._by_call.get(call_id)
                if task_id and (path := OUTPUT_FILE.search(str(block.get("content")))):
                    self._update(task_id, output_file=path[1])
                match call.get("name"), line.get("tool_use_result"):
                    case "ScheduleWakeup", {"scheduledFor": int(moment)}:  # 0 calls it off
                        yield WakeupSet(at=moment / 1000 or None)
        if agent:
            self._update(agent, is_in_tool=bool(self._agents_calls[agent]))

    def _hook(self, hook_id: str, line: Json) -> Iterator[Event]:
        if line["subtype"] == "hook_started":
            self._hooks[hook_id] = str(line.get("hook_event") or "hook")
        if line["subtype"] != "hook_response":
            return
        self._hooks.pop(hook_id, None)
        if event := self._async_hooks.pop(hook_id, None):
            if has_feedback := line.get("exit_code") == BLOCKING_EXIT:
                self._next_turn = TurnStarted(waker="hook", cause=event)
            yield HooksChanged(running=tuple(self._async_hooks.values()), has_feedback=has_feedback)

    def _update(self, task_id: str, **changes: object) -> None:
        if task := self._tasks.get(task_id):
            self._tasks[task_id] = Task.model_validate(dict(task) | changes)
