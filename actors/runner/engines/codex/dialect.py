"""Codex, over its app server. `turn/start` both begins a turn and steers one, so it has no race."""

from collections.abc import Callable
from functools import partial

from actors.runner.engines.codex import items, requests
from actors.runner.engines.codex.launch import policy
from actors.runner.engines.codex.thread import Thread
from actors.runner.engines.dialect import Abilities, Json
from actors.runner.engines.events import (
    Action,
    Compacted,
    Compacting,
    Decision,
    Described,
    Event,
    PlanProposed,
    QuestionsAsked,
    QuotaReported,
    Steered,
    TurnEnded,
    TurnStarted,
    Withdrawn,
    Wrote,
)
from actors.runner.engines.rpc import Input, ignore
from messages.runs import Options, SessionRef

IMPLEMENT = "The user approved the plan. Implement it."
AFTER_PLAN = "edits and sandboxed commands then run unprompted"


class Codex(Thread):
    abilities = Abilities(
        approvals=True,
        denial_reasons=True,
        questions=True,
        plans=True,
        steering=True,
        streaming=True,
        images=True,
        context=True,
        tells_signals=False,
    )

    def __init__(self, options: Options, session: SessionRef, seed: str) -> None:
        super().__init__(options, session, seed)
        self._turn: str | None = None
        self._prompts: dict[str, str | None] = {}  # the turn that took each, once it is known
        self._unsteered: list[Input] = []
        self._is_planning = self._is_confined = self._is_compacting = False
        self._proposal: str | None = None  # the id of the plan that awaits a decision
        self._actions: dict[str, Action] = {}
        self._asked: dict[str, Callable[[Decision], None]] = {}
        self._asides: list[str] = []  # what it told the user in mid-turn
        self._said = self._plan = ""
        self._totals: dict[str, Json] = {}  # by thread
        self._quotas: dict[str, QuotaReported] = {}

    def send(self, given: Input) -> None:
        if not self._turn and not self._prompts:
            self._is_planning = self.options.mode.startswith("plan")
        if given.text.strip() == "/compact" and not self._turn:
            self._prompts[given.id], self._is_compacting = None, True
            failed = partial(self._refused, given)
            self.call("thread/compact/start", {"threadId": self.session_id}, failed=failed)
            return
        if proposal := self._proposal:  # a steer is feedback on the plan
            self._proposal = None
            del self._asked[proposal]
            self.emit(Withdrawn(id=proposal))
        self._start_turn(given)

    def reconfigure(self, options: Options) -> bool:
        keeps_model = bool(options.model) or not self.options.model
        return keeps_model and policy(options.mode)[0] == policy(self.options.mode)[0]

    def answer(self, request_id: str, decision: Decision) -> None:
        self._asked.pop(request_id)(decision)

    def interrupt(self) -> bool:
        if not self._turn:
            return False
        thread = {"threadId": self.session_id}
        self.call("turn/interrupt", thread | {"turnId": self._turn}, failed=ignore)
        self.call("thread/backgroundTerminals/clean", thread, failed=ignore)  # or commands go on
        return True

    def requested(self, request_id: int | str, method: str, params: Json) -> bool:
        key, started = str(request_id), self._actions.get(params.get("itemId", ""))
        agent = "" if params.get("threadId") == self.session_id else "subagent"
        if not (translated := requests.translate(key, method, params, started, agent)):
            return False
        request, wording = translated

        def reply(decision: Decision) -> None:
            if not decision.allow and decision.reason and self._turn and not agent:
                self._start_turn(Input("", decision.reason))  # a refusal itself takes no reason
            self.respond(request_id, wording(decision))

        self._asked[key] = reply
        self.emit(request)
        return True

    def notified(self, method: str, params: Json) -> None:
        is_ours = params.get("threadId") in (None, self.session_id)  # or a subagent's
        match method, params:
            case "serverRequest/resolved", {"requestId": key} if self._asked.pop(str(key), None):
                self.emit(Withdrawn(id=str(key)))
            case "thread/tokenUsage/updated", {"tokenUsage": tokens, "threadId": thread}:
                self._count_tokens(thread, tokens)
            case "item/started" | "item/completed", {"item": item} if action := items.action(item):
                self._act(action, item, is_done=method == "item/completed")
            case _ if not is_ours:
                pass
            case "item/agentMessage/delta" | "item/plan/delta", {"delta": words}:
                self.emit(Wrote(text=words))
            case "item/started", {"item": {"type": "contextCompaction"}}:
                self.emit(Compacting())
            case "item/started", {"item": {"type": "agentMessage" | "plan"}}:
                self.emit(Wrote(text="", is_new=True))
            case "item/completed", {"item": item}:
                self._completed(item)
            case "turn/started", {"turn": {"id": turn}}:
                self._turn = turn
                self.emit(TurnStarted())
            case "turn/completed", {"turn": turn}:
                self._turn_completed(turn)
            case _:
                self._notice(*items.notices(method, params))

    def _start_turn(self, given: Input) -> None:
        """Words of the bridge's own have no id."""
        options = self.options
        model, effort = options.model or self.model, options.reasoning or self.effort
        urls = (f"data:{image.mime_type};base64,{image.base64}" for image in given.images)
        content = [{"type": "image", "url": url} for url in urls]
        turn: Json = {
            "threadId": self.session_id,
            "clientUserMessageId": given.id or None,
            "input": [*content, {"type": "text", "text": given.text}],
            "approvalPolicy": policy(options.mode)[1],
            "collaborationMode": {
                "mode": "plan" if self._is_planning else "default",
                "settings": {"model": model, "reasoning_effort": effort},
            },
        }
        self.emit(Described(model=model))
        taken, refused = partial(self._taken, given.id), partial(self._refused, given)
        self.call("turn/start", turn | self._confinement(), taken, refused)

    def _confinement(self) -> Json:
        """Codex's plan mode only tells the model not to write, so the sandbox sees to it."""
        if self._is_confined == self._is_planning:
            return {}
        self._is_confined = self._is_planning
        return {"sandboxPolicy": {"type": "readOnly"} if self._is_planning else self.sandbox}

    def _taken(self, prompt_id: str, reply: Json) -> None:
        if prompt_id:
            self._prompts[prompt_id] = reply["turn"]["id"]

    def _refused(self, given: Input, error: Json) -> None:
        if self._turn:  # one that takes no steering, such as a compaction
            self._unsteered.append(given)
        else:
            self._is_compacting = False
            self._end((*self._prompts, given.id), self.explain(error))

    def _act(self, action: Action, item: Json, *, is_done: bool) -> None:
        if is_done:
            if self._actions.pop(action.id, None) != action:  # a search names its query only now
                self.emit(action)
            self.emit(items.ending(item))
        else:
            self._actions[action.id] = action
            self.emit(action)

    def _completed(self, item: Json) -> None:
        match item:
            case {"type": "userMessage", "clientId": str(prompt_id)}:
                self.emit(Steered(prompt_id=prompt_id))
            case {"type": "contextCompaction"}:
                self.emit(Compacted(is_manual=self._is_compacting))
            case {"type": "plan", "text": plan}:
                self._plan = plan.strip()
            case {"type": "agentMessage", "questions": [_, *_] as listed, "id": key}:
                asked = QuestionsAsked(id=key, questions=tuple(map(items.question, listed)))
                self._asked[key] = partial(self._answer_later, asked)
                self.emit(asked)
            case {"type": "agentMessage", "text": words}:
                if item.get("delivery") == "async":
                    self._asides.append(words)
                else:
                    self._said = words.strip() or self._said
                self.emit(Wrote(text=words, is_new=True))

    def _answer_later(self, asked: QuestionsAsked, decision: Decision) -> None:
        """Codex has not waited for these questions, and takes the answers as a message."""
        pairs = zip(asked.questions, decision.answers, strict=False)
        if words := "\n".join(f"{each.text}: {', '.join(labels)}" for each, labels in pairs):
            self._start_turn(Input("", words))

    def _count_tokens(self, thread: str, tokens: Json) -> None:
        """The last request is also repeated on a resume and with each change of the quota."""
        if self._turn and self._totals.get(thread) != tokens["total"]:
            self.count(items.usage(tokens["last"]))
        self._totals[thread] = tokens["total"]
        if thread == self.session_id:
            used, window = tokens["last"]["totalTokens"], tokens.get("modelContextWindow")
            self.emit(Described(context_used=used, context_window=window))

    def _notice(self, *events: Event) -> None:
        self._quotas |= {each.window: each for each in events if isinstance(each, QuotaReported)}
        self.emit(*events)

    def _turn_completed(self, turn: Json) -> None:
        self._turn, self._is_compacting = None, False
        ids = tuple(key for key, taker in self._prompts.items() if taker in (None, turn["id"]))
        error = turn.get("error") or {}
        if error.get("codexErrorInfo") == "usageLimitExceeded" and self._quotas:
            fullest = max(self._quotas.values(), key=lambda quota: quota.percent or 0)
            self.emit(fullest.but(status="rejected"))
        if turn["status"] != "completed":
            self._end(ids, items.failure(error) or f"The turn was {turn['status']}.")
        elif self._plan and self._is_planning:
            self._prompts |= dict.fromkeys(ids)  # they go on into the turn after the decision
            self._proposal, plan, self._plan = turn["id"], self._plan, ""
            self._asked[turn["id"]] = partial(self._plan_decided, plan)
            self.emit(PlanProposed(id=turn["id"], plan=plan, afterwards=AFTER_PLAN))
        else:
            self._end(ids)
        while self._unsteered:
            self._start_turn(self._unsteered.pop(0))

    def _plan_decided(self, plan: str, decision: Decision) -> None:
        self._proposal, self._is_planning = None, not decision.allow
        if decision.is_final:  # told to go on, it would only propose the plan again
            self._plan = plan
            self._end(tuple(self._prompts))
        else:
            self._start_turn(Input("", IMPLEMENT if decision.allow else decision.reason))

    def _end(self, ids: tuple[str, ...], error: str | None = None) -> None:
        answer = "\n\n".join(filter(None, [*self._asides, self._said, self._plan]))
        self.end_turn(TurnEnded(answer=answer, error=error, usage=self.usage, prompt_ids=ids))
        self._prompts = {key: turn for key, turn in self._prompts.items() if key not in ids}
        self._asides, self._said, self._plan = [], "", ""
