"""Codex's items and notifications as events. Nothing here needs a memory."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from actors.runner.engines import shapes
from actors.runner.engines.dialect import COMPACT, Json
from actors.runner.engines.events import (
    Action,
    ActionEnded,
    Change,
    Choice,
    Event,
    Question,
    QuotaReported,
    Retrying,
    Warned,
)
from actors.runner.engines.shapes import diff
from messages.runs import Catalogue, ModelChoice, Usage

HARMLESS = "will use the bundled bubblewrap"
WINDOWS = {300: "5h", 10_080: "7-day"}  # by their minutes


def action(item: Json) -> Action | None:
    key = item["id"]
    match item:
        case {"type": "commandExecution", "command": command}:
            return Action(id=key, kind="shell", tool="Shell", subject=unwrapped(command))
        case {"type": "fileChange", "changes": changes}:
            edits = tuple(edit for change in changes for edit in _changes(change))
            return Action(id=key, kind="edit", tool="Patch", changes=edits)
        case {"type": "mcpToolCall", "server": server, "tool": tool}:
            return Action(id=key, kind="mcp", tool=f"{server}:{tool}")
        case {"type": "dynamicToolCall", "tool": tool}:
            return Action(id=key, kind="tool", tool=tool)
        case {"type": "collabAgentToolCall", "tool": tool}:
            return Action(id=key, kind="subagent", tool=tool, subject=item.get("prompt") or tool)
        case {"type": "webSearch", "query": query}:
            return Action(id=key, kind="web", tool="WebSearch", subject=query)
        case {"type": "imageView", "path": path}:
            return Action(id=key, kind="read", tool="Read", subject=path)
    return None


def ending(item: Json) -> ActionEnded:
    return ActionEnded(
        id=item["id"],
        ok=item.get("status") not in ("failed", "declined") and not item.get("exitCode"),
        exit_code=item.get("exitCode"),
        output_size=len(item.get("aggregatedOutput") or "") or None,
    )


def unwrapped(command: str) -> str:
    """Without the system shell around it. `commandActions` would leave parts of it out."""
    with suppress(ValueError):
        shell, flag, script = shlex.split(command)
        if re.fullmatch(r"((/usr)?/bin/)?(ba|z|da)?sh", shell) and flag in ("-c", "-lc"):
            return script
    return command


def question(given: Json) -> Question:
    choices = (
        Choice(label=option)
        if isinstance(option, str)
        else Choice(label=option["label"], description=option.get("description") or "")
        for option in given.get("options") or ()
    )
    return Question(text=given.get("question") or given["title"], choices=tuple(choices))


def notices(method: str, params: Json) -> Iterator[Event]:
    match method, params:
        case "warning" | "configWarning" | "deprecationNotice", _:
            words = params.get("summary") or params["message"]
            if HARMLESS not in words:
                yield Warned(text=words)
        case "error", {"willRetry": True, "error": error}:
            counts = re.search(r"(\d+)/(\d+)", error["message"])
            attempt, attempts = map(int, counts.groups()) if counts else (None, None)
            status, cause = _status(error), error.get("additionalDetails") or ""
            yield Retrying(attempt=attempt, attempts=attempts, status=status, error=cause)
        case "turn/plan/updated", {"plan": steps, "turnId": turn}:
            yield from shapes.todos(f"plan:{turn}", steps)
        case "account/rateLimits/updated", {"rateLimits": limits}:
            yield from map(_quota, filter(None, (limits.get("primary"), limits.get("secondary"))))


def failure(error: Json) -> str:
    return "\n".join(filter(None, (error.get("message"), error.get("additionalDetails"))))


def usage(request: Json) -> Usage:
    return Usage(
        input_tokens=request["inputTokens"],
        output_tokens=request["outputTokens"],
        cached_tokens=request.get("cachedInputTokens") or 0,
    )


def catalogue(models: Any) -> Catalogue:
    choices = (
        ModelChoice(
            id=model["id"],
            label=model.get("displayName") or "",
            reasoning_levels=tuple(
                effort["reasoningEffort"] for effort in model.get("supportedReasoningEfforts") or ()
            ),
        )
        for model in models
    )
    return Catalogue(models=tuple(choices), commands=(COMPACT,))


def _changes(change: Json) -> Iterator[Change]:
    """For a new or deleted file, `diff` holds its content."""
    kind, path, given = change["kind"]["type"], change["path"], change["diff"]
    lines = {"add": diff("", given), "delete": diff(given, "")}.get(kind, given.rstrip("\n"))
    if target := change["kind"].get("move_path"):
        yield Change(path=path, kind="delete")
        path, kind = target, "add"
    yield Change(path=path, kind=kind, diff=lines)


def _status(error: Json) -> int | None:
    info = error.get("codexErrorInfo")
    details = info.values() if isinstance(info, dict) else ()
    return next((each.get("httpStatusCode") for each in details), None)


def _quota(window: Json) -> QuotaReported:
    minutes, percent = window.get("windowDurationMins") or 0, window["usedPercent"]
    return QuotaReported(
        window=WINDOWS.get(minutes, f"{minutes / 60:g}h" if minutes else ""),
        percent=percent,
        resets_at=window.get("resetsAt"),
        status="warning" if percent >= 90 else "fine",
    )
