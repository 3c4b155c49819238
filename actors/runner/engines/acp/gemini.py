"""Gemini CLI. It cannot be steered: a second prompt would cancel the first."""

import re

from actors.runner.engines.acp.dialect import Acp
from actors.runner.engines.dialect import Abilities, Json, Launch, UnsupportedError
from actors.runner.engines.events import ApprovalAsked, Retrying
from messages.runs import SessionRef

# Over ACP it neither lists its sessions nor tells the id of the one that it loads as `latest`.
LIST_FIRST = ("sh", "-c", '"$0" --list-sessions </dev/null; exec "$0" "$@"')
LISTED = re.compile(r"\s*\d+\. .*\[([0-9a-f-]{36})\]\s*")
SIGN_IN_PROMPT = "URL to authorize the application"
SIGNED_OUT = "Gemini CLI is not logged in."
MODE_NOTICE = re.compile(r"\[MODE_UPDATE\] (\w+)")
RETRY = re.compile(r"(?s)\[Retry (\d+)/(\d+)\](.*)Retrying in (\d+)s")


class Gemini(Acp):
    abilities = Abilities(approvals=True, plans=True, streaming=True, images=True, context=True)
    is_made_to_ask = True

    _latest: str | None = None
    _is_signed_out = False
    _plan = ""

    def launch(self) -> Launch:
        if self.session.start == "fork":
            raise UnsupportedError("Gemini CLI cannot fork a session.")
        listing = LIST_FIRST if self.session.start == "latest" else ()
        trust = ["--skip-trust"] if self.options.table.skip_trust else []
        return Launch(
            command=(*listing, self.options.info.program, "--acp", *trust),
            # One process instead of two, and a sign-in that shows in its output.
            environment={"GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"},
        )

    def working_mode(self) -> str:
        """In this one it asks, and our mode answers. Its others need a trusted folder."""
        return "default"

    def adopt(self, session: SessionRef) -> bool:
        return session.start == "plain" and super().adopt(session)

    def open(self) -> None:
        if self._is_signed_out:
            self.fail(SIGNED_OUT)
        else:
            self.load(self._latest if self.session.start == "latest" else self.session.id)

    def read(self, line: str) -> None:
        if listed := LISTED.fullmatch(line):
            self._latest = listed[1]  # the newest comes last
        elif SIGN_IN_PROMPT in line and not self.is_open:  # it would wait for a code for ever
            self._is_signed_out = True
            self.fail(SIGNED_OUT)
        else:
            super().read(line)

    def explained(self, asked: ApprovalAsked) -> ApprovalAsked:
        """It asks to leave plan mode with nothing but the path of the plan."""
        if not asked.action.id.startswith("exit_plan_mode"):
            return asked
        action = asked.action.but(tool="its plan")
        return asked.but(action=action, arguments=self._plan or asked.arguments)

    def notified(self, method: str, params: Json) -> None:
        match params.get("update"):
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": words}} if (
                notice := MODE_NOTICE.fullmatch(words)
            ):
                self.learn({"currentModeId": notice[1]})
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": words}} if (
                self.running and (retry := RETRY.search(words))
            ):
                attempt, attempts, delay = (int(retry[group]) for group in (1, 2, 4))
                cause = retry[3].strip()
                self.emit(Retrying(attempt=attempt, attempts=attempts, delay=delay, error=cause))
            case {"content": [{"type": "diff", "path": path, "newText": plan}]} if (
                "/plans/" in path
            ):
                self._plan = plan
                super().notified(method, params)
            case _:
                super().notified(method, params)
