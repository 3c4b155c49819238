"""Any agent that speaks the Agent Client Protocol, relying on nothing that it does not promise."""

from actors.runner.engines import shapes
from actors.runner.engines.acp import calls
from actors.runner.engines.acp.opening import Opening
from actors.runner.engines.dialect import Abilities, Json
from actors.runner.engines.events import (
    Action,
    ApprovalAsked,
    Decision,
    Described,
    Steered,
    TurnEnded,
    TurnStarted,
    Warned,
    Withdrawn,
    Wrote,
)
from actors.runner.engines.gatekeeper import Gatekeeper
from actors.runner.engines.rpc import Input
from messages.runs import Options, SessionRef, Usage

CANCELLED = {"outcome": {"outcome": "cancelled"}}
STOPS = {
    "max_tokens": "The model reached its limit of output tokens.",
    "max_turn_requests": "The agent reached its limit of model requests.",
    "refusal": "The model refused to go on.",
    "cancelled": "The agent cancelled the turn.",
}


class Acp(Opening):
    abilities = Abilities(approvals=True, streaming=True, images=True, cost=True, context=True)
    is_made_to_ask = False

    def __init__(self, options: Options, session: SessionRef, seed: str) -> None:
        super().__init__(options, session, seed)
        self._gatekeeper = Gatekeeper(options.folder)
        self._asked: dict[str, tuple[ApprovalAsked, int | str, Json]] = {}
        self._session_cost: float | None = None
        self._begin()

    def _begin(self) -> None:
        self._tools: dict[str, Json] = {}  # those that are running, by id
        self._steers: list[str] = []
        self._answers: list[str] = []
        self._words: list[str] = []  # of the latest message
        self._message: object = None  # its id; None after a tool call
        self._cost_before = self._session_cost
        self._has_asked = self._was_denied = False

    @property
    def mode(self) -> str:
        """Once the agent has left its plan mode, with the user's approval, it may edit."""
        native = self.settings.get("mode")
        has_left = self.options.mode == "plan" and native and native.current != "plan"
        return "edit" if has_left else self.options.mode

    def send(self, given: Input) -> None:
        if self.running:
            self._steers.append(given.id)
        else:
            self.emit(TurnStarted())
        self.running.add(given.id)
        images = [
            {"type": "image", "mimeType": i.mime_type, "data": i.base64} for i in given.images
        ]
        if images and not (self.capabilities.get("promptCapabilities") or {}).get("image"):
            self.emit(Warned(text=f"{self.options.info.title} takes no images, so it saw none"))
            images = []
        blocks = [{"type": "text", "text": given.text}, *images]
        self.call(
            "session/prompt",
            {"sessionId": self.session_id, "prompt": blocks},
            lambda result: self._replied(given.id, STOPS.get(result["stopReason"]), result),
            lambda error: self._replied(given.id, self.explain(error), {}),
        )

    def answer(self, request_id: str, decision: Decision) -> None:
        asked, wire_id, choices = self._asked.pop(request_id)
        self._gatekeeper.note(asked, decision)
        self._was_denied |= not decision.allow
        choice = choices.get("allow_once" if decision.allow else "reject_once")
        selected = {"outcome": {"outcome": "selected", "optionId": choice}}
        self.respond(wire_id, selected if choice else CANCELLED)

    def interrupt(self) -> bool:
        if not self.running:
            return False
        self.notify("session/cancel", {"sessionId": self.session_id})
        self._withdraw()  # an agent may not stop until they are answered
        return True

    def requested(self, request_id: int | str, method: str, params: Json) -> bool:
        if method != "session/request_permission":
            return False
        key, call = str(request_id), params["toolCall"]
        known = self._tools.get(call["toolCallId"], {})
        agent = "" if params["sessionId"] == self.session_id else "subagent"
        asked = self.explained(calls.approval(key, known | call, agent))
        choices = {option["kind"]: option["optionId"] for option in params["options"]}
        self._asked[key], self._has_asked = (asked, request_id, choices), True
        verdict = self._gatekeeper.judge(self.mode, asked)
        if isinstance(verdict, Decision):
            self.answer(key, verdict)
        else:
            self.emit(verdict)
        return True

    def explained(self, asked: ApprovalAsked) -> ApprovalAsked:
        """With what only this agent's dialect knows of it."""
        return asked

    def notified(self, method: str, params: Json) -> None:
        update: Json = params["update"] if method == "session/update" else {}
        match update:
            case {
                "sessionUpdate": "available_commands_update"
                | "config_option_update"
                | "current_mode_update"
            }:
                self.learn(update)
            case {"sessionUpdate": "usage_update", "used": used, "size": size}:
                self.emit(Described(context_used=used or None, context_window=size))
                if (cost := update.get("cost")) and cost["currency"] == "USD":
                    self._session_cost = cost["amount"]
                if self.running:
                    self.usage = self.turn_usage({})
            case _ if not self.running:
                pass  # loading a session replays its history
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": words}}:
                self.wrote(words, update.get("messageId") or "")
            case {"sessionUpdate": "tool_call" | "tool_call_update", "toolCallId": key}:
                self._tool(key, update)
            case {"sessionUpdate": "plan", "entries": steps}:
                self.emit(*shapes.todos("plan", steps))

    def wrote(self, words: str, message: str) -> None:
        """Nothing marks the answer: it is the last message."""
        if is_new := message != self._message:
            if self._message is not None and len(self.running) > 1:
                self._keep_answer()  # no tool followed it: only a steer made the agent go on
            self._message, self._words = message, []
            self.emit(*(Steered(prompt_id=steer) for steer in self._steers))
            self._steers = []
        self._words.append(words)
        self.emit(Wrote(text=words, is_new=is_new))

    def turn_usage(self, result: Json) -> Usage:
        """Cost is the session's, so that of a resumed session's first turn is unknown."""
        tokens, before = result.get("usage") or {}, self._cost_before
        if before is None and not self.session.id and self.session.start == "plain":
            before = 0
        is_known = before is not None and self._session_cost
        return Usage(
            cost=max(0, (self._session_cost or 0) - (before or 0)) if is_known else None,
            input_tokens=tokens.get("inputTokens") or 0,
            output_tokens=tokens.get("outputTokens") or 0,
            cached_tokens=tokens.get("cachedReadTokens") or 0,
        )

    def _tool(self, key: str, update: Json) -> None:
        known = self._tools.get(key)
        self._tools[key] = call = (known or {}) | {k: v for k, v in update.items() if v is not None}
        action = calls.action(call)
        is_over = call.get("status") in ("completed", "failed")
        if not known:
            self._message = None
        if not known or (action != calls.action(known) and not is_over):
            self.emit(action)
        if is_over:
            self.emit(calls.ending(self._tools.pop(key)))
            if call["status"] == "completed" and not self.is_made_to_ask:
                self._check_it_asked(action)

    def _check_it_asked(self, action: Action) -> None:
        """Nothing obliges an agent to ask, so the user is told when a mode has no hold on it."""
        must_ask = action.kind in ("shell", "edit") and self.mode in ("ask", "read-only")
        if must_ask and not self._has_asked:
            title = self.options.info.title
            self.emit(Warned(text=f"{title} acted without asking; turn that on in its own config"))

    def _keep_answer(self) -> None:
        self._answers.append("".join(self._words).strip())
        self._words = []

    def _replied(self, prompt_id: str, error: str | None, result: Json) -> None:
        self.running.remove(prompt_id)
        self._keep_answer()  # a late steer gets one of its own
        if self.running:
            return
        answer = "\n\n".join(filter(None, self._answers))
        if not answer and not error and self._was_denied:
            answer = "The request was denied, and the agent stopped there."
        self._withdraw()
        self.end_turn(TurnEnded(answer=answer, error=error, usage=self.turn_usage(result)))
        self._begin()

    def _withdraw(self) -> None:
        for key, (_, wire_id, _) in self._asked.items():
            self.respond(wire_id, CANCELLED)
            self.emit(Withdrawn(id=key))
        self._asked.clear()
