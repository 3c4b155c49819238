"""The parts of Pi's output that need no memory of earlier ones."""

import re
from typing import Any

from actors.runner.engines import shapes
from actors.runner.engines.dialect import COMPACT, Json
from actors.runner.engines.events import (
    Action,
    ActionEnded,
    ActionKind,
    ApprovalAsked,
    Change,
    Choice,
    Compacted,
    Question,
    Retrying,
)
from actors.runner.engines.shapes import diff
from messages.runs import EngineCommand, ModelChoice, Usage

# Each tool's kind, and the argument that says what it works on.
TOOLS: dict[str, tuple[ActionKind, str]] = {
    "bash": ("shell", "command"),
    "read": ("read", "path"),
    "ls": ("read", "path"),
    "grep": ("search", "pattern"),
    "find": ("search", "pattern"),
}
RESUME = "untether-resume"  # a command of our extension
YES, NO = "Yes", "No"


def action(call: Json) -> Action:
    key, tool, given = call["toolCallId"], call["toolName"], call["args"]
    match tool, given:
        case "write", {"path": path, "content": content}:
            change = Change(path=path, kind="add", diff=diff("", content))
        case "edit", {"path": path, "edits": list(edits)}:
            diffs = (diff(edit["oldText"], edit["newText"]) for edit in edits)
            change = Change(path=path, diff="\n@@\n".join(diffs))
        case _:
            kind, argument = TOOLS.get(tool, ("tool", ""))
            return Action(id=key, kind=kind, tool=tool, subject=str(given.get(argument, "")))
    return Action(id=key, kind="edit", tool=tool, changes=(change,))


def approval(request_id: str, call: Json) -> ApprovalAsked:
    wanted = action(call)
    listed = shapes.arguments(call["args"]) if wanted.kind == "tool" else ""
    return ApprovalAsked(id=request_id, action=wanted, arguments=listed)


def ending(line: Json) -> ActionEnded:
    words, failed = text(line["result"]), bool(line.get("isError"))
    code = re.search(r"exited with code (\d{1,3})\s*$", words[-100:]) if failed else None
    return ActionEnded(
        id=line["toolCallId"],
        ok=not failed,
        exit_code=int(code[1]) if code else None,
        output_size=len(words) or None,
    )


def question(dialog: Json) -> Question:
    """One of a user's own extension."""
    labels = (YES, NO) if dialog["method"] == "confirm" else dialog.get("options") or ()
    words = "\n".join(filter(None, map(dialog.get, ("title", "message", "prefill"))))
    return Question(text=words, choices=tuple(Choice(label=label) for label in labels))


def text(message: Json) -> str:
    return "".join(block["text"] for block in message["content"] if block["type"] == "text")


def usage(request: Json) -> Usage:
    return Usage(
        cost=request["cost"]["total"],
        input_tokens=request["input"] + request["cacheRead"] + request["cacheWrite"],
        output_tokens=request["output"],
        cached_tokens=request["cacheRead"],
    )


def retry(line: Json) -> Retrying:
    status, error = re.findall(r"(?s)^(?:(\d{3}) )?(.*)", line["errorMessage"])[0]
    return Retrying(
        attempt=line["attempt"],
        attempts=line["maxAttempts"],
        delay=line["delayMs"] / 1000,
        status=int(status) if status else None,
        error=error,
    )


def compaction(line: Json) -> Compacted:
    result = line.get("result")
    return Compacted(
        before=result["tokensBefore"] if result else None,
        is_manual=line["reason"] == "manual",
        error=None if result else line.get("errorMessage") or "aborted",
    )


def model_name(model: Json) -> str:
    return f"{model['provider']}/{model['id']}"


def models(listed: Any) -> tuple[ModelChoice, ...]:
    return tuple(ModelChoice(id=model_name(model)) for model in listed)


def commands(listed: Any) -> tuple[EngineCommand, ...]:
    return COMPACT, *(shapes.command(each) for each in listed if each["name"] != RESUME)
