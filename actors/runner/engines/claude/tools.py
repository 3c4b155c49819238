"""Claude Code's tools as actions and requests."""

from typing import Literal

from actors.runner.engines import shapes
from actors.runner.engines.dialect import Json
from actors.runner.engines.events import (
    Action,
    ActionKind,
    ApprovalAsked,
    Change,
    Choice,
    PlanProposed,
    Question,
    QuestionsAsked,
    Request,
    ScheduleAsked,
)
from actors.runner.engines.shapes import diff

# Each tool's kind, and the argument that says what it works on.
TOOLS: dict[str, tuple[ActionKind, str]] = {
    "Bash": ("shell", "command"),
    "Read": ("read", "file_path"),
    "Glob": ("search", "pattern"),
    "Grep": ("search", "pattern"),
    "WebSearch": ("web", "query"),
    "WebFetch": ("web", "url"),
    "Task": ("subagent", "description"),
    "Agent": ("subagent", "description"),
}
NOTES = {
    "TodoWrite": "update todos",
    "AskUserQuestion": "ask a question",
    "ExitPlanMode": "propose a plan",
}
# These never ask for permission, so a hook brings them to us.
SCHEDULING: dict[str, Literal["cron", "wakeup", "delete"]] = {
    "CronCreate": "cron",
    "CronDelete": "delete",
    "ScheduleWakeup": "wakeup",
}
AFTER_PLAN = "edits then run unprompted, and commands still ask"


def action(call_id: str, tool: str, given: Json) -> Action:
    if changes := _changes(tool, given):
        return Action(id=call_id, kind="edit", tool=tool, changes=changes)
    if tool in NOTES:
        return Action(id=call_id, kind="note", tool=tool, subject=NOTES[tool])
    if tool in TOOLS:
        kind, argument = TOOLS[tool]
        return Action(id=call_id, kind=kind, tool=tool, subject=str(given.get(argument, "")))
    subject = next((v for v in given.values() if isinstance(v, str) and len(v) < 200), "")
    if details := _background_details(tool, given):
        return Action.model_validate({"id": call_id, "kind": "tool", "tool": tool} | details)
    if tool.startswith("mcp__"):
        name = tool.removeprefix("mcp__").replace("__", ":", 1)
        return Action(id=call_id, kind="mcp", tool=name, subject=subject)
    return Action(id=call_id, kind="tool", tool=tool, subject=subject)


def request(request_id: str, asked: Json, agent: str) -> Request:
    tool, given = asked["tool_name"], asked["input"]
    if tool == "ExitPlanMode":
        return PlanProposed(id=request_id, plan=given.get("plan", ""), afterwards=AFTER_PLAN)
    if tool == "AskUserQuestion":
        return QuestionsAsked(id=request_id, questions=tuple(map(_question, given["questions"])))
    wanted = action(asked.get("tool_use_id", request_id), tool, given)
    is_plain = wanted.kind in ("shell", "edit")
    reasons = (asked.get("decision_reason"), given.get("description") if is_plain else None)
    unsandboxed = "Outside the sandbox. " if given.get("dangerouslyDisableSandbox") else ""
    scopes = (exact_command(asked) and "this exact command", session_grant(asked)[1])
    return ApprovalAsked(
        id=request_id,
        action=wanted,
        arguments="" if is_plain else shapes.arguments(given),
        reason=unsandboxed + next((reason for reason in reasons if isinstance(reason, str)), ""),
        scope=", ".join(filter(None, scopes)),
        agent=agent,
    )


def schedule(request_id: str, call: Json) -> ScheduleAsked:
    given = call["tool_input"]
    return ScheduleAsked(
        id=request_id,
        kind=SCHEDULING[call["tool_name"]],
        prompt=given.get("prompt", ""),
        cron=given.get("cron", ""),
        is_recurring=given.get("recurring", True),
        delay=given.get("delaySeconds", 0),
    )


def exact_command(asked: Json) -> tuple[str, bool] | None:
    """Claude's own rules never cover a redirection or a substitution, so it would ask again."""
    match asked:
        case {"tool_name": "Bash", "input": {"command": str(command)} as given}:
            return command, bool(given.get("dangerouslyDisableSandbox"))
    return None


def session_grant(asked: Json) -> tuple[Json | None, str]:
    """The narrowest of Claude's suggestions, kept to this session, and what it covers."""
    for suggestion in asked.get("permission_suggestions") or ():
        match suggestion:
            case {"type": "addRules", "behavior": "allow", "rules": [_, *_] as rules}:
                covered = (
                    f"{rule['toolName']}({rule['ruleContent']})"
                    if rule.get("ruleContent")
                    else f"every use of {rule['toolName']}"
                    for rule in rules
                )
                return suggestion | {"destination": "session"}, ", ".join(covered)
            case {"type": "setMode", "mode": "acceptEdits"} if asked["tool_name"] != "Bash":
                return suggestion | {"destination": "session"}, "every edit in this project"
    return None, ""


def _background_details(tool: str, given: Json) -> Json:
    task_id = given.get("task_id") or given.get("shell_id") or given.get("bash_id") or ""
    match tool, given:
        case "ScheduleWakeup", {"delaySeconds": int(delay) | float(delay)}:
            return {"fires_in": delay, "subject": str(given.get("reason", ""))}
        case "Monitor", {"timeout_ms": int(limit) | float(limit)} if not given.get("persistent"):
            return {"watches_for": limit / 1000}
        case "Monitor", _:
            return {"subject": "monitoring"}
        case "BashOutput" | "TaskOutput", _:
            return {"only_looks": True, "subject": str(task_id)}
        case "KillShell" | "TaskStop", _:
            return {"subject": f"kill {'bash' if tool == 'KillShell' else 'task'}:{task_id}"}
    return {}


def _changes(tool: str, given: Json) -> tuple[Change, ...]:
    match tool, given:
        case "Write", {"file_path": path, "content": content}:
            return (Change(path=path, kind="add", diff=diff("", content)),)
        case "Edit", {"file_path": path, "old_string": old, "new_string": new}:
            everywhere = "@@ every occurrence @@\n" if given.get("replace_all") else ""
            return (Change(path=path, diff=everywhere + diff(old, new)),)
        case "NotebookEdit", {"notebook_path": path}:
            return (Change(path=path, diff=diff("", given.get("new_source", ""))),)
    return ()


def _question(given: Json) -> Question:
    options = given.get("options") or ()
    return Question(
        text=given["question"],
        choices=tuple(
            Choice(label=o["label"], description=o.get("description", "")) for o in options
        ),
        is_multiple=bool(given.get("multiSelect")),
    )
