"""Pi, in its RPC mode, with an extension of ours for approvals.

The model and reasoning level are only ever given as flags: the commands that set them would
rewrite the user's defaults.
"""

import json
import re
from importlib.resources import files

from actors.runner.engines.dialect import MALFORMED, SPOOL, Abilities, Dialect, Json, Launch
from actors.runner.engines.events import (
    ApprovalAsked,
    Compacting,
    Decision,
    Described,
    QuestionsAsked,
    SessionLost,
    Steered,
    TurnEnded,
    TurnStarted,
    Warned,
    Withdrawn,
    Wrote,
)
from actors.runner.engines.gatekeeper import Gatekeeper
from actors.runner.engines.pi import output
from messages.runs import Catalogue, Image, Options, SessionRef

EXTENSION = files(__package__).joinpath("extension.js").read_text(encoding="utf-8")
UUID = re.compile(r"[0-9a-f-]{36}")
DIALOGS = ("select", "confirm", "input", "editor")
ELSEWHERE = "This Pi session belongs to another folder. Name its project first, or send /new."


class Pi(Dialect):
    abilities = Abilities(
        approvals=True,
        denial_reasons=True,
        steering=True,
        streaming=True,
        images=True,
        cost=True,
        context=True,
    )

    def __init__(self, options: Options, session: SessionRef, seed: str) -> None:
        super().__init__(options, session, seed)
        self._gatekeeper = Gatekeeper(options.folder)
        self._asked: dict[str, ApprovalAsked | str] = {}  # or the kind of dialog
        self._held: list[Json] | None = []  # until we know that it has the right session
        self._unread: list[str] = []  # prompts that have not reached the agent
        self._read: list[str] = []
        self._accepted_ids: set[str] = set()
        self._session_id: str | None = None
        self._is_recovering = False  # from an error, by a retry or a compaction
        self._said = self._error = ""
        self._answers: list[str] = []  # a steer can make it go on after one
        self._catalogue = Catalogue()

    def start(self) -> Launch:
        options, session = self.options, self.session
        valued = {
            "--provider": options.table.provider,
            "--model": options.model,
            "--thinking": options.reasoning,
            "--fork" if session.start == "fork" else "--session": session.id,
            "--extension": f"{SPOOL}/extension.js",
        }
        flags = [word for flag, value in valued.items() if value for word in (flag, value)]
        flags += ["--continue"] if session.start == "latest" else []
        self._ask_which_session()
        self.write({"type": "get_available_models"})
        self.write({"type": "get_commands"})
        return Launch(
            command=(options.info.program, "--mode", "rpc", *flags, *options.table.extra_args),
            defaults={"NO_COLOR": "1", "CI": "1"},
            files={"extension.js": EXTENSION},
        )

    def prompt(self, prompt_id: str, text: str, images: tuple[Image, ...]) -> None:
        blocks = [{"type": "image", "data": i.base64, "mimeType": i.mime_type} for i in images]
        # Only with `streamingBehavior` does it work both when Pi is busy and when it is idle.
        command = {
            "type": "prompt",
            "message": text,
            "streamingBehavior": "steer",
            "images": blocks,
        }
        word, _, rest = text.strip().partition(" ")
        if word == "/compact" and not self._read:
            command = {"type": "compact", "customInstructions": rest}
        self._unread.append(prompt_id)
        if self._held is None:
            self.write({"id": prompt_id, **command})
        else:
            self._held.append({"id": prompt_id, **command})

    def adopt(self, session: SessionRef) -> bool:
        if session.start != "plain" or not (session.id is None or UUID.fullmatch(session.id)):
            return False
        self.session = session
        if session.id:
            self._held = []
            self.write(
                {"id": "resume", "type": "prompt", "message": f"/{output.RESUME} {session.id}"}
            )
        return True

    def reconfigure(self, options: Options) -> bool:
        return (options.model, options.reasoning) == (self.options.model, self.options.reasoning)

    def answer(self, request_id: str, decision: Decision) -> None:
        asked = self._asked.pop(request_id)
        reply: Json = {"cancelled": True}
        if isinstance(asked, ApprovalAsked):
            self._gatekeeper.note(asked, decision)
            reply = {"value": "allow" if decision.allow else decision.reason}
        elif decision.answers:
            given = decision.answers[0][0]
            reply = {"confirmed": given == output.YES} if asked == "confirm" else {"value": given}
        self.write({"type": "extension_ui_response", "id": request_id, **reply})

    def interrupt(self) -> bool:
        if self._read:
            self.write({"type": "abort"})
        return bool(self._read)

    def close(self) -> bool:
        return False  # at the end of its input it would leave a command running

    def exited(self, code: int | None, stderr: str) -> None:
        if "No session found matching" in stderr:
            self.emit(SessionLost())
        elif "Fork this session into current directory" in stderr:
            self.emit(TurnEnded(error=ELSEWHERE))

    def decode(self, message: Json) -> None:
        match message:
            case {"type": "response"}:
                self._response(message)
            case {"type": "agent_start"}:
                self._is_recovering = False
                self.emit(Described(session_id=self._session_id), TurnStarted())
            case {"type": "message_start", "message": {"role": "user"}} if self._unread:
                self._read.append(self._unread.pop(0))
                self.emit(Steered(prompt_id=self._read[-1]))
            case {"assistantMessageEvent": {"type": "text_start"}}:
                self.emit(Wrote(text="", is_new=True))
            case {"assistantMessageEvent": {"type": "text_delta", "delta": words}}:
                self.emit(Wrote(text=words))
            case {"type": "message_end", "message": {"role": "assistant"} as reply}:
                self._replied(reply)
            case {"type": "tool_execution_start"}:
                self.emit(output.action(message))
            case {"type": "tool_execution_end"}:
                self.emit(output.ending(message))
            case {"type": "extension_ui_request", "id": str(key)}:
                try:
                    self._dialog(key, message)
                except MALFORMED:  # or Pi would wait for ever
                    self._asked[key] = ""
                    self.answer(key, Decision(allow=False))
            case {"type": "extension_error", "error": error}:
                self.emit(Warned(text=f"An extension failed: {error}"))
            case {"type": "auto_retry_start"}:
                self._is_recovering = True
                self.emit(output.retry(message))
            case {"type": "compaction_start"}:
                self.emit(Compacting())
            case {"type": "compaction_end"}:
                self._is_recovering = bool(message.get("willRetry"))
                self.emit(output.compaction(message))
                self._check_if_over()
            case {"type": "agent_end"} if not self._error:
                self._end()
            case {"type": "agent_end"}:  # a retry would be announced before the reply to this
                self._check_if_over()

    def _response(self, response: Json) -> None:
        match response:
            case {"id": "resume"}:
                self._ask_which_session()
            case {"id": key, "data": state} if key == f"opening {self.session.id}":
                self._opened(state)
            case {"id": "check", "data": state}:
                self._checked(state)
            case {"command": "prompt" | "compact", "id": key} if key in self._unread:
                self._accepted(key, response)
            case {"command": "get_available_models", "data": {"models": listed}}:
                self._offer(models=output.models(listed))
            case {"command": "get_commands", "data": {"commands": listed}}:
                self._offer(commands=output.commands(listed))

    def _offer(self, **lists: object) -> None:
        self._catalogue = self._catalogue.but(**lists)
        self.emit(Described(catalogue=self._catalogue))

    def _ask_which_session(self) -> None:
        self.write({"id": f"opening {self.session.id}", "type": "get_state"})

    def _opened(self, state: Json) -> None:
        if self.session.id and not state["messageCount"]:  # an unknown path opens an empty one
            self.emit(SessionLost())
            return
        held, self._held, self._session_id = self._held or [], None, state["sessionId"]
        for command in held:
            self.write(command)
        if model := state.get("model"):
            name, window = output.model_name(model), model.get("contextWindow")
            self.emit(Described(model=name, context_window=window))

    def _accepted(self, prompt_id: str, response: Json) -> None:
        if not response["success"] and self._read:
            self._unread.remove(prompt_id)
            self._read.append(prompt_id)
            self.emit(Warned(text=f"Pi refused that message: {response['error']}"))
        elif not response["success"] or response["command"] == "compact":
            self._error = response.get("error", "")
            self._end(with_unread=True)
        else:  # an extension's own command starts no run
            self._accepted_ids.add(prompt_id)
            self._check_if_over()

    def _check_if_over(self) -> None:
        self.write({"id": "check", "type": "get_state"})

    def _checked(self, state: Json) -> None:
        if state["isStreaming"] or state["isCompacting"] or self._is_recovering:
            return
        if state["pendingMessageCount"]:  # a steer came too late, and would wait for ever
            self.write({"type": "prompt", "message": "Go on.", "streamingBehavior": "steer"})
        elif self._read:
            self._end()
        elif self._unread and self._unread[0] in self._accepted_ids:
            self._said = self._said or "Done."
            self._end(with_unread=True)

    def _replied(self, reply: Json) -> None:
        has_failed = reply["stopReason"] in ("error", "aborted")
        self._error = (reply.get("errorMessage") or reply["stopReason"]) if has_failed else ""
        self._said = output.text(reply) or self._said
        if reply["stopReason"] == "stop":
            self._answers, self._said = [*self._answers, self._said], ""
        used = output.usage(reply["usage"])
        self.count(used)
        self.emit(Described(context_used=used.input_tokens + used.output_tokens or None))

    def _dialog(self, key: str, dialog: Json) -> None:
        if dialog.get("title") == "untether:approval":
            self._asked[key] = asked = output.approval(key, json.loads(dialog["placeholder"]))
            verdict = self._gatekeeper.judge(self.options.mode, asked)
            if isinstance(verdict, Decision):
                self.answer(key, verdict)
            else:
                self.emit(verdict)
        elif dialog["method"] in DIALOGS:
            self._asked[key] = dialog["method"]
            self.emit(QuestionsAsked(id=key, questions=(output.question(dialog),)))
        elif dialog["method"] == "notify":
            is_mild = dialog.get("notifyType", "info") == "info"
            self._said = self._said if self._read else dialog["message"]
            self.emit(Warned(text=dialog["message"], is_mild=is_mild))

    def _end(self, *, with_unread: bool = False) -> None:
        if with_unread:
            self._read.append(self._unread.pop(0))
        self.emit(*(Withdrawn(id=key) for key in self._asked))
        answer = "\n\n".join(filter(None, [*self._answers, self._said]))
        ended = TurnEnded(answer=answer, error=self._error or None, usage=self.usage)
        self.end_turn(ended.but(prompt_ids=tuple(self._read)))
        self._asked, self._read, self._answers = {}, [], []
        self._said = self._error = ""
        if self._unread:
            self._check_if_over()
