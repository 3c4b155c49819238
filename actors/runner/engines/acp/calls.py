"""ACP's tool calls as actions."""

from typing import Literal

from actors.runner.engines import shapes
from actors.runner.engines.dialect import Json
from actors.runner.engines.events import Action, ActionEnded, ActionKind, ApprovalAsked, Change
from actors.runner.engines.shapes import diff

KINDS: dict[str, ActionKind] = {
    "execute": "shell",
    **dict.fromkeys(("edit", "delete", "move"), "edit"),
    "read": "read",
    "search": "search",
    "fetch": "web",
}
SUBJECTS = ("command", "pattern", "url", "query", "filePath", "path", "description")


def action(call: Json) -> Action:
    given, title = _object(call.get("rawInput")), call.get("title") or ""
    kind = "subagent" if "subagent_type" in given else KINDS.get(call.get("kind", ""), "tool")
    named = (given[key] for key in SUBJECTS if isinstance(given.get(key), str))
    changes = _changes(call, given) if kind == "edit" else ()
    if kind == "tool" or (kind == "edit" and not changes):
        tool, subject = title, next(named, "")
    else:
        tool, subject = kind.capitalize(), next(named, title)
    return Action(id=call["toolCallId"], kind=kind, tool=tool, subject=subject, changes=changes)


def approval(request_id: str, call: Json, agent: str) -> ApprovalAsked:
    wanted, given = action(call), call.get("rawInput")
    is_shown = wanted.kind == "shell" or any(change.diff for change in wanted.changes)
    arguments = shapes.arguments(given) if given and not is_shown else ""
    if not given and not is_shown and wanted.kind == "tool":  # its title is all there is to go by
        arguments = wanted.tool
    return ApprovalAsked(id=request_id, action=wanted, arguments=arguments, agent=agent)


def ending(call: Json) -> ActionEnded:
    """A command that fails still counts as `completed`."""
    code = _object(_object(call.get("rawOutput")).get("metadata")).get("exit")
    texts = (_object(block.get("content")).get("text", "") for block in call.get("content") or ())
    return ActionEnded(
        id=call["toolCallId"],
        ok=call["status"] == "completed" and not code,
        exit_code=code,
        output_size=sum(map(len, texts)) or None,
    )


def _changes(call: Json, given: Json) -> tuple[Change, ...]:
    changes = {
        block["path"]: Change(
            path=block["path"],
            kind="update" if block.get("oldText") else "add",
            diff=diff(block.get("oldText") or "", block.get("newText") or ""),
        )
        for block in call.get("content") or ()
        if block.get("type") == "diff"
    }
    kind: Literal["add", "update"] = "add" if "content" in given else "update"
    for location in call.get("locations") or ():  # such as where a file is moved to
        if not any(path.endswith(location["path"]) for path in changes):
            lines = "" if changes else _own_diff(given)
            changes[location["path"]] = Change(path=location["path"], kind=kind, diff=lines)
    return tuple(changes.values())


def _own_diff(given: Json) -> str:
    """From the tool's arguments, where the call brings no diff in ACP's form."""
    if isinstance(patch := given.get("diff"), str):
        return patch[max(0, patch.find("@@")) :].rstrip("\n")
    return diff(given.get("oldString", ""), given.get("newString") or given.get("content", ""))


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
