"""OpenCode, with a plugin of ours that supplies what its ACP leaves out."""

import hashlib
import json
from importlib.resources import files

from actors.runner.engines.acp.dialect import Acp
from actors.runner.engines.dialect import COMPACT, MALFORMED, SPOOL, Abilities, Json, Launch
from actors.runner.engines.events import Compacted, Compacting, Retrying
from actors.runner.engines.rpc import Input, ignore
from messages.runs import Options, Usage

PLUGIN = files(__package__).joinpath("opencode.js").read_text(encoding="utf-8")
# OpenCode drops a prompt that starts like a command and is none, even after white space.
NO_COMMAND = "\N{ZERO WIDTH SPACE}"
UNGUARDED = (
    "OpenCode did not load the bridge's plugin, so it would act without asking. Unset "
    "OPENCODE_PURE, and make sure that OPENCODE_CONFIG_CONTENT, if set, is plain JSON."
)


class OpenCode(Acp):
    abilities = Abilities(
        approvals=True,
        plans=True,
        steering=True,
        streaming=True,
        images=True,
        cost=True,
        context=True,
    )
    is_made_to_ask = True
    unlisted_commands = (COMPACT,)

    _has_plugin = _is_compacting = False
    _prepares = False  # the plugin does; an engine may outlive the bridge that gave it an older one
    _status: int | None = None  # of the provider's error, which ACP leaves out

    def launch(self) -> Launch:
        return Launch(
            command=(self.options.info.program, "acp", "--hostname", "127.0.0.1", "--no-mdns"),
            environment={
                # It always serves its whole API on a port, by default to anyone.
                "OPENCODE_SERVER_PASSWORD": hashlib.sha256(self.seed.encode()).hexdigest(),
                "UNTETHER_MODE": self.options.mode,
            },
            amendments={"OPENCODE_CONFIG_CONTENT": _with_plugin},
            files={"plugin.js": PLUGIN},
        )

    def working_mode(self) -> str | None:
        """The user's own default agent is kept."""
        return "build" if self.settings["mode"].current == "plan" else None

    def reconfigure(self, options: Options) -> bool:
        """The plugin reads the mode once."""
        return options.mode == self.options.mode and (self.is_open or self.is_shut)

    def load(self, session_id: str | None) -> None:
        """A new session enters the user's history at once, so none is made before its prompt."""
        if session_id or self.has_waiting_prompt or not self._prepares:
            super().load(session_id)
        else:  # any request about the folder loads it, and the plugin then prepares the rest
            self.call("session/list", {"cwd": str(self.options.folder)}, failed=ignore)
            self.shut()

    def opened(self) -> None:
        if self._has_plugin or self.options.mode == "full":
            super().opened()
        else:
            self.fail(UNGUARDED)

    def send(self, given: Input) -> None:
        self._status = None
        if not self.running:
            self._is_compacting = given.text.split()[:1] == ["/compact"]
            if self._is_compacting:
                self.emit(Compacting())
        is_dropped = given.text.lstrip().startswith("/") and not self._is_command(given.text)
        super().send(given._replace(text=NO_COMMAND + given.text) if is_dropped else given)

    def _is_command(self, text: str) -> bool:
        name = text.split()[0].removeprefix("/")
        if self.commands:
            return any(command.name == name for command in self.commands)
        return "/" not in name  # a first prompt can be sent before they are listed

    def wrote(self, words: str, message: str) -> None:
        if not self._is_compacting:  # the summary streams as if it were an answer
            super().wrote(words, message)

    def notified(self, method: str, params: Json) -> None:
        match method:
            case "untether/loaded":
                self._has_plugin, self._prepares = True, bool(params.get("prepares"))
            case "untether/prepared" if not self.session_id:
                self.learn(params)
            case "untether/step":
                self.count(Usage(**params))
            case "untether/retry":
                self.emit(Retrying(**params))
            case "untether/failed":
                self._status = params["status"]
            case "untether/compacted":
                self.emit(Compacted(is_manual=self._is_compacting))
            case _:
                super().notified(method, params)

    def explain(self, error: Json) -> str:
        return super().explain(error | {"code": self._status} if self._status else error)

    def turn_usage(self, result: Json) -> Usage:
        """The result counts only the last request to the model."""
        return self.usage if self.usage.model_calls else super().turn_usage(result)


def _with_plugin(users_own: str) -> str:
    try:
        config = json.loads(users_own or "{}")
        return json.dumps(config | {"plugin": [*config.get("plugin", ()), f"{SPOOL}/plugin.js"]})
    except MALFORMED:
        return users_own  # which ends in UNGUARDED
