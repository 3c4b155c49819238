"""Amp, one process to a turn. Written to its documented format, and never run on its service."""

from actors.runner.engines.claude import output
from actors.runner.engines.dialect import Abilities, Dialect, Json, Launch, UnsupportedError
from actors.runner.engines.events import (
    Action,
    ActionEnded,
    ActionKind,
    Change,
    Described,
    TurnEnded,
    TurnStarted,
    Wrote,
)
from actors.runner.engines.shapes import diff
from messages.runs import Image

# It may hold its result back until its input ends, so that ends after the prompt.
ONE_LINE = ("sh", "-c", 'head -n 1 | "$0" "$@"')
PROTOCOL = ("--execute", "--stream-json", "--stream-json-input", "--no-archive-after-execute")
CANNOT_ASK = (
    "Amp cannot ask for approval, so it does not run in `{}` mode. Work in a project, or set "
    'engines.amp.permission_mode = "edit" to leave it to its own rules.'
)
KINDS: dict[str, ActionKind] = {
    "Bash": "shell",
    "Read": "read",
    **dict.fromkeys(("Grep", "glob", "finder"), "search"),
    **dict.fromkeys(("web_search", "read_web_page"), "web"),
    "Task": "subagent",
}
SUBJECTS = ("cmd", "command", "pattern", "filePattern", "query", "url", "path", "description")


class Amp(Dialect):
    abilities = Abilities(stays_open=False)

    _said = ""

    def start(self) -> Launch:
        options, session = self.options, self.session
        if options.mode not in options.info.modes:
            raise UnsupportedError(CANNOT_ASK.format(options.mode))
        if session.start != "plain":  # its latest thread may be any project's
            raise UnsupportedError("Amp cannot do that. Pick a thread with /threads.")
        flags = ["threads", "continue", session.id] if session.id else []
        flags += [*PROTOCOL, *([f"--mode={options.table.mode}"] if options.table.mode else [])]
        flags += ["--dangerously-allow-all"] if options.mode == "full" else []
        return Launch(command=(*ONE_LINE, options.info.program, *flags))

    def prompt(self, prompt_id: str, text: str, images: tuple[Image, ...]) -> None:
        content = [{"type": "text", "text": text}]
        self.write({"type": "user", "message": {"role": "user", "content": content}})

    def read(self, line: str) -> None:
        if line.startswith("No API key found"):  # it would take the prompt for a sign-in code
            self.emit(TurnEnded(error="Amp is not logged in."))
        else:
            super().read(line)

    def decode(self, message: Json) -> None:
        match message:
            case {"type": "system", "subtype": "init", "session_id": thread}:
                model = self.options.model or self.options.table.mode
                self.emit(Described(session_id=thread, model=model), TurnStarted())
            case {"type": "assistant", "message": reply}:
                if not message.get("parent_tool_use_id"):
                    self._assistant(reply["content"])
                if used := reply.get("usage"):
                    self.count(output.usage(used))
            case {"type": "user", "message": {"content": list(blocks)}}:
                results = (block for block in blocks if block["type"] == "tool_result")
                self.emit(
                    *(ActionEnded(id=r["tool_use_id"], ok=not r.get("is_error")) for r in results)
                )
            case {"type": "result"}:
                self._result(message)

    def _assistant(self, blocks: list[Json]) -> None:
        for block in blocks:
            if block["type"] == "text":
                self._said = block["text"]
                self.emit(Wrote(text=self._said, is_new=True))
            elif block["type"] == "tool_use":
                self.emit(_action(block["id"], block["name"], block["input"]))

    def _result(self, result: Json) -> None:
        usage = self.usage if self.usage.model_calls else output.usage(result.get("usage") or {})
        error = str(result.get("error") or result["subtype"]) if result.get("is_error") else None
        answer = result.get("result") or self._said
        cost = result.get("total_cost_usd")
        self.end_turn(TurnEnded(answer=answer, error=error, usage=usage.but(cost=cost)))


def _action(key: str, tool: str, given: Json) -> Action:
    if tool in ("create_file", "edit_file"):
        lines = diff(given.get("old_str", ""), given.get("new_str") or given.get("content", ""))
        kind = "add" if tool == "create_file" else "update"
        change = Change(path=given["path"], kind=kind, diff=lines)
        return Action(id=key, kind="edit", tool=tool, changes=(change,))
    subject = next((str(given[name]) for name in SUBJECTS if name in given), "")
    return Action(id=key, kind=KINDS.get(tool, "tool"), tool=tool, subject=subject)
