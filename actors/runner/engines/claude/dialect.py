"""Claude Code, over stream-json and its control channel."""

import uuid
from contextlib import suppress

from actors.runner.engines.claude import limits, output, tools
from actors.runner.engines.claude.background import Background
from actors.runner.engines.claude.launch import launch, native_mode
from actors.runner.engines.claude.modes import NOT_REPLANNED, Modes
from actors.runner.engines.dialect import MALFORMED, Abilities, Dialect, Json, Launch
from actors.runner.engines.events import (
    Action,
    Decision,
    Described,
    SessionLost,
    Steered,
    TurnEnded,
    Warned,
    Withdrawn,
    Wrote,
)
from messages.runs import Image, Options, SessionRef, Usage

ACCEPT_EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}
HOLDS_JOB = "This session holds a repeating job of its own, so scheduling is off. /new restores it."


class Claude(Dialect):
    abilities = Abilities(
        approvals=True,
        denial_reasons=True,
        questions=True,
        plans=True,
        steering=True,
        streaming=True,
        images=True,
        cost=True,
        context=True,
    )

    def __init__(self, options: Options, session: SessionRef, seed: str) -> None:
        super().__init__(options, session, seed)
        self._modes, self._background = Modes(options), Background()
        self._prompts: dict[str, str] = {}  # their ids, by the uuid that Claude knows them by
        self._echoes_uuids = self._is_closed = False
        self._asked: dict[str, Json] = {}
        self._allowed: set[tuple[str, bool]] = set()  # commands, for the session
        self._looks: dict[str, Action] = {}  # whose rows will show what they saw
        self._counted: set[str] = set()  # the replies that are part of `usage`
        self._said = self._last_id = ""
        self._before_hooks: list[str] = []
        self._controls = self._prompts_sent = 0

    def start(self) -> Launch:
        hook = {"matcher": "|".join(tools.SCHEDULING), "hookCallbackIds": ["schedule"]}
        self._control("initialize", perTaskStopAffordance=True, hooks={"PreToolUse": [hook]})
        self._ask_for_window()
        return launch(self.options, self.session)

    def prompt(self, prompt_id: str, text: str, images: tuple[Image, ...]) -> None:
        self._plan_again()
        if not self._prompts and self._modes.has_left_plan(self.options):
            self.emit(Warned(text=NOT_REPLANNED, lasts=True))
        # A repeated uuid is not run, and a retry has the id of the prompt that it continues.
        is_retry, self._prompts_sent = prompt_id == self._last_id, self._prompts_sent + 1
        name = f"{self.seed}{prompt_id}{self._prompts_sent if is_retry else ''}"
        key, self._last_id = str(uuid.uuid5(uuid.NAMESPACE_OID, name)), prompt_id
        self._prompts[key] = prompt_id
        sources = ({"type": "base64", "media_type": i.mime_type, "data": i.base64} for i in images)
        blocks = [{"type": "image", "source": source} for source in sources]
        content = [*blocks, {"type": "text", "text": text}] if blocks else text
        self.write({"type": "user", "uuid": key, "message": {"role": "user", "content": content}})

    def reconfigure(self, options: Options) -> bool:
        old, mode = self.options, native_mode(options)
        if "bypassPermissions" in (mode, native_mode(old)) or (
            old.reasoning and not options.reasoning
        ):
            return False
        if options.model != old.model:
            self._control("set_model", model=options.model or "default")
            self._ask_for_window()
        if options.reasoning != old.reasoning:
            self._control("apply_flag_settings", settings={"effortLevel": options.reasoning})
        if options.mode != old.mode and mode == "auto":
            return False  # a model without it refuses the switch, and stays in the old mode
        if options.mode != old.mode:
            self._set_mode(mode)
        return True

    def answer(self, request_id: str, decision: Decision) -> None:
        asked = self._asked.pop(request_id)
        given = asked["input"]
        reply: Json = {"behavior": "allow", "updatedInput": given}
        if decision.covers_repeats and (command := tools.exact_command(asked)):
            self._allowed.add(command)
        if asked["subtype"] == "hook_callback":
            denial = {"permissionDecision": "deny", "permissionDecisionReason": decision.reason}
            specific = {"hookEventName": "PreToolUse", **denial}
            reply = {} if decision.allow else {"hookSpecificOutput": specific}
        elif not decision.allow:
            reply = {"behavior": "deny", "message": decision.reason}
        elif decision.answers:
            pairs = zip(given["questions"], decision.answers, strict=True)
            answers = {question["question"]: ", ".join(labels) for question, labels in pairs}
            reply["updatedInput"] = given | {"answers": answers}
        elif asked["tool_name"] == "ExitPlanMode":
            reply["updatedPermissions"] = [ACCEPT_EDITS]
        elif decision.for_session and (grant := tools.session_grant(asked)[0]):
            reply["updatedPermissions"] = [grant]
        self._respond(request_id, subtype="success", response=reply)

    def interrupt(self) -> bool:
        self._control("interrupt", cancel_queued=True)
        return True

    def stop_task(self, task_id: str) -> bool:
        self._control("stop_task", task_id=task_id)
        return True

    def close(self) -> bool:
        self._is_closed = True
        self._control("end_session")  # at the end of its input it would wait for background work
        return True

    def decode(self, message: Json) -> None:
        if message.get("type") == "stream_event":  # most lines are, and they concern nothing else
            self._streamed(message["event"], is_subagents=bool(message.get("parent_tool_use_id")))
            return
        with suppress(*MALFORMED):  # none of these may cost the line's main news
            self.emit(*limits.events(message))
        with suppress(*MALFORMED):
            self.emit(*self._background.read(message))
        with suppress(*MALFORMED):
            self._count_input(message)
        self._modes.note_tasks(self._background.shown)
        self._translate(message)
        self._plan_again()

    def _streamed(self, event: Json, *, is_subagents: bool) -> None:
        match event:
            case {"delta": {"type": "text_delta", "text": words}} if not is_subagents:
                self.emit(Wrote(text=words))
            case {"content_block": {"type": "text"}} if not is_subagents:
                self.emit(Wrote(text="", is_new=True))
            case {"type": "message_delta", "usage": {"output_tokens": written}}:
                self.usage += Usage(output_tokens=written)

    def _count_input(self, message: Json) -> None:
        """Each block of a reply repeats its counts, with the output as it stood at the start."""
        match message:
            case {"type": "assistant", "message": {"id": reply_id, "usage": counts}}:
                if reply_id not in self._counted:
                    self._counted.add(reply_id)
                    self.count(output.usage(counts).but(output_tokens=0))

    def _translate(self, message: Json) -> None:
        match message:
            case {"type": "control_request", "request_id": str(request_id)}:
                self._request(request_id, message)
            case {"type": "control_cancel_request", "request_id": str(request_id)}:
                if self._asked.pop(request_id, None):
                    self.emit(Withdrawn(id=request_id))
            case {"type": "control_response", "response": {"response": dict(reply)}}:
                self._reply(reply)
            case {"parent_tool_use_id": str()}:
                pass  # a subagent's own work
            case {"type": "assistant", "message": dict(reply)}:
                self._assistant(reply)
            case {"type": "user", "hook_feedback": {"event": "Stop"}}:
                self._before_hooks.append(self._said)  # the result will hold only what follows
                self._said = ""
            case {"type": "user", "message": {"content": list(blocks)}}:
                self._tool_results([block for block in blocks if block["type"] == "tool_result"])
            case {"type": "command_lifecycle", "command_uuid": key, "state": state}:
                self._echoes_uuids = True
                if state == "started" and key in self._prompts:
                    self.emit(Steered(prompt_id=self._prompts[key]))
            case {"type": "system"}:
                self._modes.current = message.get("permissionMode") or self._modes.current
                self.emit(*output.system_events(message))
                if message.get("subtype") == "init" and self._prompts:
                    self.emit(*self._modes.mismatch(self.options))
            case {"type": "result", "startup_failure_reason": "resume_target_not_found"}:
                self.emit(SessionLost())
            case {"type": "result"}:
                self._result(message)

    def _request(self, request_id: str, message: Json) -> None:
        with suppress(*MALFORMED):
            asked = message["request"]
            if asked["subtype"] == "hook_callback":
                self.emit(tools.schedule(request_id, asked["input"]))
            elif tools.exact_command(asked) in self._allowed:
                self._asked[request_id] = asked
                self.answer(request_id, Decision(allow=True))
                return
            else:
                agent_id = asked.get("agent_id")
                agent = agent_id and (self._background.label(agent_id) or "agent")
                self.emit(tools.request(request_id, asked, agent or ""))
            self._asked[request_id] = asked
            return
        self._respond(request_id, subtype="error", error="The bridge cannot handle this request.")

    def _reply(self, reply: Json) -> None:
        match reply:
            case {"models": models, "commands": commands}:
                self._suspend_jobs(reply.get("work_in_flight") or {})
                self.emit(Described(catalogue=output.catalogue(models, commands)))
            case {"maxTokens": window}:
                self.emit(Described(context_window=window))

    def _suspend_jobs(self, work: Json) -> None:
        """One that was made in a terminal comes back on resuming, and would fire with no limit."""
        if any(job.get("recurring") for job in work.get("session_cron_list") or ()):
            off = {"env": {"CLAUDE_CODE_DISABLE_CRON": "1"}}
            self._control("apply_flag_settings", settings=off)
            self.emit(Warned(text=HOLDS_JOB, is_mild=True))

    def _assistant(self, reply: Json) -> None:
        for block in reply["content"]:
            match block:
                case {"type": "text", "text": str(words)}:
                    self._said = words.strip() or self._said
                    self.emit(Wrote(text=words, is_new=True))
                case {"type": "tool_use"}:
                    self.emit(action := tools.action(block["id"], block["name"], block["input"]))
                    if action.only_looks:
                        self._looks[action.id] = action
        if used := output.usage(reply.get("usage") or {}).input_tokens:
            self.emit(Described(context_used=used))

    def _tool_results(self, blocks: list[Json]) -> None:
        for block in blocks:
            if look := self._looks.pop(block["tool_use_id"], None):
                self.emit(look.but(subject=output.last_line(block) or look.subject))
            self.emit(output.tool_result(block))

    def _result(self, result: Json) -> None:
        words, error, usage = str(result.get("result") or ""), None, Usage()
        if result.get("is_error"):  # an API failure has the subtype `success`
            errors = result.get("errors")
            listed = "\n".join(map(str, errors)) if isinstance(errors, list) else ""
            error = words or listed or str(result.get("subtype"))
            words = "" if self._said == error.strip() else self._said
        elif not words.strip():  # its last reply was empty, as can happen after a tool call
            words = self._said
        with suppress(*MALFORMED):  # odd figures must not cost the answer
            usage = output.turn_usage(result)
        answer = "\n\n".join(filter(None, [*self._before_hooks, words]))
        answered = self._answered(result)
        self._said, self._before_hooks, self.usage, self._counted = "", [], Usage(), set()
        if answered and self.session.id and self._prompts_sent == 1 and output.is_hollow(result):
            self.emit(SessionLost())
            return
        ended = TurnEnded(answer=answer, error=error, usage=usage, prompt_ids=answered)
        idle_stream = limits.idle_stream(result, error or "")
        self.emit(ended.but(task_id=self._background.waker(result), idle_stream=idle_stream))

    def _answered(self, result: Json) -> tuple[str, ...] | None:
        keys = result.get("user_message_uuids")
        if isinstance(keys, list) and keys:
            return tuple(self._prompts.pop(key) for key in map(str, keys) if key in self._prompts)
        is_ours = result.get("is_error") or result.get("local_command") or not self._echoes_uuids
        if "origin" in result or not is_ours:
            return ()
        self._prompts.clear()
        return None

    def _plan_again(self) -> None:
        """An approval lasts one reply, and as long as the agents that carry the plan out."""
        modes, background = self._modes, self._background
        is_resting = not (self._prompts or background.is_in_turn or self._is_closed)
        has_left = is_resting and modes.has_left_plan(self.options)
        if has_left and not modes.is_carrying_out(background.shown):
            self._set_mode("plan")

    def _set_mode(self, mode: str) -> None:
        self._modes.current = mode
        self._control("set_permission_mode", mode=mode)

    def _ask_for_window(self) -> None:
        self._control("get_context_usage", detail="summary")  # in full, it would call the API

    def _control(self, subtype: str, **fields: object) -> None:
        self._controls += 1
        request = {"subtype": subtype, **fields}
        self.write(
            {"type": "control_request", "request_id": f"r{self._controls}", "request": request}
        )

    def _respond(self, request_id: str, **fields: object) -> None:
        self.write({"type": "control_response", "response": {"request_id": request_id, **fields}})
