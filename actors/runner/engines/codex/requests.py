"""What Codex asks, each with the way to word the user's decision for it."""

import json
from collections.abc import Callable

from actors.runner.engines import shapes
from actors.runner.engines.codex import items
from actors.runner.engines.dialect import Json
from actors.runner.engines.events import Action, ApprovalAsked, Decision, QuestionsAsked, Request

Wording = Callable[[Decision], Json]


def translate(
    key: str, method: str, params: Json, started: Action | None, agent: str
) -> tuple[Request, Wording] | None:
    """`started` is the item that it is about, which alone holds a patch's diff."""

    def approval(action: Action, reason: str = "", **fields: str) -> ApprovalAsked:
        reason = " ".join(filter(None, (reason, params.get("reason"))))
        return ApprovalAsked(id=key, action=action, reason=reason, agent=agent, **fields)

    match method, params:
        case "item/commandExecution/requestApproval", {"networkApprovalContext": {"host": host}}:
            action = Action(id=key, kind="web", tool="Network", subject=host)
            return approval(action, scope=f"connections to {host}"), _decision
        case "item/commandExecution/requestApproval", {"command": str(command)}:
            action = Action(id=key, kind="shell", tool="Shell", subject=items.unwrapped(command))
            more = params.get("additionalPermissions")
            reason = f"With more permissions: {json.dumps(more)}." if more else ""
            return approval(action, reason, scope="this exact command"), _decision
        case "item/fileChange/requestApproval", _ if started:
            root = params.get("grantRoot")
            scope = f"every edit under {root}" if root else "edits to these files"
            return approval(started, scope=scope), _decision
        case "item/permissions/requestApproval", {"permissions": wanted}:
            action = Action(id=key, kind="tool", tool="Permissions", subject="widen the sandbox")
            listed = shapes.arguments(wanted)
            return approval(action, arguments=listed, scope="these permissions"), lambda decision: {
                "permissions": wanted if decision.allow else {},
                "scope": "session" if decision.for_session else "turn",
            }
        case "item/tool/requestUserInput", {"questions": questions}:
            asked = QuestionsAsked(id=key, questions=tuple(map(items.question, questions)))
            ids = [str(question["id"]) for question in questions]
            return asked, lambda decision: _answers(ids, decision)
        case "mcpServer/elicitation/request", {"mode": "form", "requestedSchema": form} if (
            not form.get("properties")  # a plain yes or no, as before an MCP tool runs
        ):
            action = Action(id=key, kind="mcp", tool=params["serverName"])
            arguments = (params.get("_meta") or {}).get("tool_params") or {}
            listed = shapes.arguments(arguments)
            return (
                approval(action, params["message"], arguments=listed),
                lambda decision: (
                    {"action": "accept", "content": {}} if decision.allow else {"action": "decline"}
                ),
            )
    return None


def _decision(decision: Decision) -> Json:
    allowed = "acceptForSession" if decision.for_session else "accept"
    return {"decision": allowed if decision.allow else "decline"}


def _answers(ids: list[str], decision: Decision) -> Json:
    pairs = zip(ids, decision.answers, strict=False)
    return {"answers": {key: {"answers": labels} for key, labels in pairs}}
