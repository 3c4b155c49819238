"""The built-in engine: runs the prompt as a command, once it is approved."""

import re
import shlex
from collections import deque

from actors.runner.engines.dialect import Abilities, Dialect, Launch
from actors.runner.engines.events import (
    Action,
    ActionEnded,
    ApprovalAsked,
    Decision,
    TurnEnded,
    Wrote,
)
from messages.phrases import uncoloured
from messages.runs import Image

MAX_LINES, MAX_LINE_LENGTH = 5000, 2000


class Shell(Dialect):
    abilities = Abilities(approvals=True, denial_reasons=True, streaming=True, stays_open=False)

    def start(self) -> Launch:
        self._output: deque[str] = deque(maxlen=MAX_LINES)
        self._count = 0
        return Launch(command=("sh",))

    def prompt(self, prompt_id: str, text: str, images: tuple[Image, ...]) -> None:
        self._action = Action(id=prompt_id, kind="shell", tool="Shell", subject=text)
        self.emit(ApprovalAsked(id=prompt_id, action=self._action))

    def answer(self, request_id: str, decision: Decision) -> None:
        if not decision.allow:
            self.emit(TurnEnded(answer="Not run."))
            return
        self.emit(self._action)
        command = f'"${{SHELL:-sh}}" -c -- {shlex.quote(self._action.subject)} </dev/null 2>&1'
        self.input.append(f"{command}; printf '{self.seed} %d\\n' $?\n")

    def read(self, line: str) -> None:
        words, ended, code = line.partition(self.seed)
        if words or not ended:
            cut = "…" if len(words) > MAX_LINE_LENGTH else ""
            self._output.append(uncoloured(words[:MAX_LINE_LENGTH]) + cut)
            self._count += 1
            self.emit(Wrote(text=f"{self._output[-1]}\n"))
        if ended:
            self._finish(int(code))

    def _finish(self, code: int) -> None:
        output = "\n".join(self._output).strip("\n")
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", output))])
        cut = f"The last {MAX_LINES} of {self._count} lines:\n" if self._count > MAX_LINES else ""
        self.emit(
            ActionEnded(id=self._action.id, ok=not code, exit_code=code),
            TurnEnded(
                answer=f"{cut}{fence}\n{output}\n{fence}" if output.strip() else "No output.",
                error=f"exit {code}" if code else None,
            ),
        )
