"""What Codex and ACP share: JSON-RPC, and a session to be opened before prompts can be sent.

A subclass shakes hands, calls `greeted`, is asked to `open` the session and calls `opened`.
Prompts wait here until then.
"""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar, Literal, NamedTuple

from actors.runner.engines.dialect import MALFORMED, Dialect, Json
from actors.runner.engines.events import Described, TurnEnded
from messages.runs import Image, Options, SessionRef

Then = Callable[[Json], object]

METHOD_NOT_FOUND = -32601


class Input(NamedTuple):
    id: str
    text: str
    images: tuple[Image, ...] = ()


def ignore(_reply: Json) -> None:
    pass


class RpcDialect(Dialect):
    envelope: ClassVar[Json] = {}

    def __init__(self, options: Options, session: SessionRef, seed: str) -> None:
        super().__init__(options, session, seed)
        self.session_id = ""
        self._stage: Literal["greeting", "shut", "opening", "open"] = "greeting"
        self._opening = session  # differs from `session` once a spare is adopted
        self._held: list[Input] = []
        self._is_used = False
        self._calls: dict[int, tuple[Then, Then]] = {}
        self._count = 0

    @abstractmethod
    def open(self) -> None:
        """Start or resume `self.session`. Ends in `opened`, `shut`, `fail` or `SessionLost`."""

    @abstractmethod
    def send(self, given: Input) -> None:
        """Give the open session a prompt."""

    @abstractmethod
    def notified(self, method: str, params: Json) -> None: ...

    @abstractmethod
    def requested(self, request_id: int | str, method: str, params: Json) -> bool:
        """False if we do not know the method."""

    def explain(self, error: Json) -> str:
        return str(error.get("message") or error)

    @property
    def is_open(self) -> bool:
        return self._stage == "open"

    @property
    def is_shut(self) -> bool:
        return self._stage == "shut"

    @property
    def has_waiting_prompt(self) -> bool:
        return bool(self._held)

    def prompt(self, prompt_id: str, text: str, images: tuple[Image, ...]) -> None:
        self._held.append(Input(prompt_id, text, images))
        if self.is_shut:
            self.reopen()
        self._release()

    def adopt(self, session: SessionRef) -> bool:
        self.session = session
        if self.is_open or self.is_shut:
            self.reopen()
        return True

    def greeted(self) -> None:
        self.reopen()

    def reopen(self) -> None:
        self._stage, self._opening = "opening", self.session
        self.open()

    def hold(self) -> None:
        """Keep prompts back until the next `opened`."""
        self._stage = "opening"

    def opened(self) -> None:
        if self._opening is not self.session:
            self.reopen()
        else:
            self._stage = "open"
            self._release()

    def shut(self) -> None:
        """Do without a session until the next prompt."""
        self._stage = "shut"

    def fail(self, error: str) -> None:
        """No session could be opened."""
        self.shut()
        if self._held:
            self._held.clear()
            self.retire()
            self.emit(TurnEnded(error=error))

    def call(
        self, method: str, params: Json, then: Then = ignore, failed: Then | None = None
    ) -> None:
        """`then` gets the result, or `failed` the error, which by default fails the opening."""
        self._count += 1
        self._calls[self._count] = then, failed or (lambda error: self.fail(self.explain(error)))
        given = {name: value for name, value in params.items() if value is not None}
        self.write({**self.envelope, "id": self._count, "method": method, "params": given})

    def notify(self, method: str, params: Json) -> None:
        self.write({**self.envelope, "method": method, "params": params})

    def respond(self, request_id: int | str, result: Json) -> None:
        self.write({**self.envelope, "id": request_id, "result": result})

    def decode(self, message: Json) -> None:
        match message:
            case {"method": str(method), "id": int(request_id) | str(request_id)}:
                self._request(request_id, method, message.get("params") or {})
            case {"method": str(method)}:
                self.notified(method, message.get("params") or {})
            case {"id": int(number), "error": dict(error)}:
                self._calls.pop(number)[1](error)
            case {"id": int(number), "result": result}:
                then, failed = self._calls.pop(number)
                try:
                    then(result or {})
                except MALFORMED:  # or whoever waits for it would wait for ever
                    title = self.options.info.title
                    failed({"message": f"{title} gave a reply that the bridge cannot read."})

    def _request(self, request_id: int | str, method: str, params: Json) -> None:
        with suppress(*MALFORMED):
            if self.requested(request_id, method, params):
                return
        error = {"code": METHOD_NOT_FOUND, "message": "The bridge cannot handle this request."}
        self.write({**self.envelope, "id": request_id, "error": error})

    def _release(self) -> None:
        while self.is_open and self._held:
            if not self._is_used:  # a session that never had a prompt cannot be resumed
                self._is_used = True
                self.emit(Described(session_id=self.session_id))
            self.send(self._held.pop(0))
