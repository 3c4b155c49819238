"""Opening a Codex thread, under the user's own config."""

import base64
import tomllib

from actors.runner.engines.codex import items
from actors.runner.engines.codex.launch import launch, policy, sandbox_for
from actors.runner.engines.dialect import Json, Launch
from actors.runner.engines.events import Described, SessionLost
from actors.runner.engines.rpc import RpcDialect, ignore
from config import __version__

LOST = ("no rollout found", "invalid thread id", "invalid session id")
LOCKED = (
    "This session is open in another Codex, such as a terminal's. Close that one, or send /new."
)


class Thread(RpcDialect):
    model = ""  # these three as the thread began
    effort: str | None = None
    sandbox: Json

    def start(self) -> Launch:
        started, self._profile = launch(self.options)
        client = {"name": "untether", "version": __version__}
        hello = {"clientInfo": client, "capabilities": {"experimentalApi": True}}
        self.call("initialize", hello, self._initialized)
        return started

    def open(self) -> None:
        self.call("config/read", {"cwd": str(self.options.folder)}, self._configured)

    def _initialized(self, reply: Json) -> None:
        self._home = reply["codexHome"]
        self.notify("initialized", {})
        self.greeted()

    def _configured(self, reply: Json) -> None:
        self._config, self._overrides = reply["config"], dict[str, object]()
        if not self._profile:
            self._find()
            return
        # The app server refuses `--profile`, so its file is applied to the thread.
        path = f"{self._home}/{self._profile}.config.toml"
        missing = f"Codex's profile `{self._profile}` cannot be read from {path}."
        self.call("fs/readFile", {"path": path}, self._profiled, lambda _: self.fail(missing))

    def _profiled(self, file: Json) -> None:
        self._overrides = tomllib.loads(base64.b64decode(file["dataBase64"]).decode())
        self._config |= self._overrides
        self._find()

    def _find(self) -> None:
        if self.session.start != "latest":
            self._load(self.session.id)
            return
        query = {"cwd": str(self.options.folder), "limit": 1, "sortKey": "updated_at"}
        query["sourceKinds"] = ["cli", "vscode", "exec"]  # ours count as `vscode`
        self.call("thread/list", query, lambda found: self._load(_first_id(found["data"])))

    def _load(self, thread_id: str | None) -> None:
        options = self.options
        settings = {
            "cwd": str(options.folder),
            "model": options.model or self._config.get("model"),
            "approvalPolicy": policy(options.mode)[1],
            "approvalsReviewer": "user",
            "sandbox": sandbox_for(options.mode, self._config),
            "config": self._overrides or None,
        }
        if thread_id:
            method = "thread/fork" if self.session.start == "fork" else "thread/resume"
            settings |= {"threadId": thread_id, "excludeTurns": True}
            self.call(method, settings, self._loaded, self._not_loaded)
        else:
            self.call("thread/start", settings, self._loaded)

    def _loaded(self, reply: Json) -> None:
        self.session_id, self.model = reply["thread"]["id"], reply["model"]
        self.sandbox, self.effort = reply["sandbox"], self._config.get("model_reasoning_effort")
        self.opened()
        self.call("model/list", {}, self._listed, ignore)

    def _not_loaded(self, error: Json) -> None:
        words = self.explain(error)
        if any(sign in words for sign in LOST):
            self.emit(SessionLost())
        else:
            self.fail(LOCKED if "active writer" in words else words)

    def _listed(self, reply: Json) -> None:
        self.emit(Described(catalogue=items.catalogue(reply["data"])))


def _first_id(threads: list[Json]) -> str | None:
    return threads[0]["id"] if threads else None
