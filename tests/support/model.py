"""A scripted model that the real engine CLIs run on.

A test registers a script and puts its key into a prompt. The model keeps no conversation: it
plays the script whose key comes last in a request, and counts the tool calls already made by
their ids.
"""

import json
import re
import secrets
import time
from dataclasses import dataclass, field

from tests.support import anthropic_wire, chat_wire, gemini_wire, responses_wire
from tests.support.web import Server

WIRES = {
    "/v1/messages": anthropic_wire,
    "/v1/responses": responses_wire,
    "/v1/chat/completions": chat_wire,
    "/v1beta/models/": gemini_wire,
}
UNPROMPTED = "Noted."


@dataclass(frozen=True)
class Say:
    text: str
    seconds_per_word: float = 0


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class Fail:
    status: int
    times: int = 10**6


@dataclass(frozen=True)
class Tool:
    """`arguments` may be a function of the request's text."""

    name: str
    arguments: object = field(default_factory=dict)


def bash(command, **arguments):
    """Each wire gives `Bash` and `Write` the names that its engine knows."""
    return Tool("Bash", {"command": command, **arguments})


def write(path, content):
    return Tool("Write", {"file_path": str(path), "content": content})


@dataclass
class Script:
    key: str  # for the prompt
    answer: str  # the last words of the last reply, which occur nowhere else
    replies: list
    tokens: tuple[int, int]
    requests: list = field(default_factory=list)  # their bodies, as text

    @property
    def runs(self):
        """How often the model was asked to begin on it."""
        return sum(f"call_{self.key[4:]}_0" not in request for request in self.requests)

    def saw(self, text):
        return json.dumps(text)[1:-1] in self.requests[-1]


@dataclass
class Reply:
    """What a wire must send: the steps in order, of which only the last may be a tool."""

    steps: list
    call_id: str = ""
    tokens: tuple[int, int] = (1000, 50)

    def pieces(self, say):
        for word in re.findall(r"\S+\s*|\s+", say.text) if say.seconds_per_word else [say.text]:
            yield word
            time.sleep(say.seconds_per_word)

    def __iter__(self):
        """Each `Say` or `Tool` when it is due, as its kind and the step."""
        for step in self.steps:
            if isinstance(step, Wait):
                time.sleep(step.seconds)
            elif not isinstance(step, Fail):
                yield ("tool" if isinstance(step, Tool) else "say"), step


class Model(Server):
    def __init__(self):
        super().__init__()
        self.scripts = {}
        self.requests = []

    def script(self, *steps, body="", tokens=(1000, 50)):
        """Play `steps`, then say `body` and the script's `answer`."""
        name = secrets.token_hex(4)
        replies = [[]]
        for step in (*steps, Say(f"{body}\n\nAnswer{name}".lstrip())):
            replies[-1].append(step)
            replies += [[]] if isinstance(step, Tool) else []
        script = self.scripts[name] = Script(f"task{name}", f"Answer{name}", replies, tokens)
        return script

    def serve(self, request):
        wire = next((wire for path, wire in WIRES.items() if path in request.path), None)
        if not wire:
            return request.respond({}, 404)
        body = json.loads(request.body or "{}")
        # One with no tools is a side request, as for a title. Codex may list them in its input.
        has_tools = any(holder.get("tools") for holder in (body, *body.get("input", ())))
        reply = self._reply(json.dumps(body)) if has_tools else Reply([Say(UNPROMPTED)])
        if failure := next((step for step in reply.steps if isinstance(step, Fail)), None):
            error = {"type": "api_error", "message": f"scripted {failure.status}"}
            return request.respond({"type": "error", "error": error}, failure.status)
        return wire.respond(request, body, reply)

    def _reply(self, text):
        self.requests.append(text)
        names = [name for name in re.findall(r"task([0-9a-f]{8})", text) if name in self.scripts]
        if not names or self.scripts[names[-1]].answer in text:
            return Reply([Say(UNPROMPTED)])
        script = self.scripts[name := names[-1]]
        script.requests.append(text)
        made = len(set(re.findall(rf"call_{name}_\d+", text)))
        steps = [
            Tool(step.name, step.arguments(text))
            if isinstance(step, Tool) and callable(step.arguments)
            else step
            for step in script.replies[min(made, len(script.replies) - 1)]
            if not (isinstance(step, Fail) and len(script.requests) > made + step.times)
        ]
        return Reply(steps, f"call_{name}_{made}", script.tokens)
