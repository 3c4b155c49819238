"""Opening an ACP session, and bringing its model, reasoning and mode to what the options say."""

import json
import re
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from actors.runner.engines import shapes
from actors.runner.engines.dialect import Json, Launch
from actors.runner.engines.events import Described, SessionLost, Warned
from actors.runner.engines.rpc import RpcDialect
from config import __version__
from messages.runs import Catalogue, EngineCommand, Image, ModelChoice, Options, SessionRef

AUTH_REQUIRED = -32000
LOST = re.compile(r'(?i)-32002|session not found|invalid session|no previous|"service": "session"')


@dataclass
class Setting:
    current: str
    choices: dict[str, str]  # their names, by their values
    option: str | None = None  # its id, where the agent has config options


class Opening(RpcDialect):
    envelope: ClassVar[Json] = {"jsonrpc": "2.0"}
    unlisted_commands: ClassVar[tuple[EngineCommand, ...]] = ()

    def __init__(self, options: Options, session: SessionRef, seed: str) -> None:
        super().__init__(options, session, seed)
        self.capabilities: Json = {}
        self.running: set[str] = set()  # the prompts that await their result
        self.settings: dict[str, Setting] = {}  # by category
        self._defaults: dict[str, str] = {}
        self.commands: tuple[EngineCommand, ...] = ()

    def launch(self) -> Launch:
        return Launch(command=self.options.table.command)

    def working_mode(self) -> str | None:
        """The agent's own mode for all of ours but `plan`. None leaves it as it is."""
        return None

    def start(self) -> Launch:
        client = {"name": "untether", "version": __version__}
        hello = {"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client}
        self.call("initialize", hello, self._initialized)
        return self.launch()

    def prompt(self, prompt_id: str, text: str, images: tuple[Image, ...]) -> None:
        is_adjusting = self.is_open and not self.running
        if is_adjusting:
            self.hold()
        super().prompt(prompt_id, text, images)
        if is_adjusting:
            self._adjust("mode", "model", "thought_level")

    def reconfigure(self, options: Options) -> bool:
        return self.is_open

    def open(self) -> None:
        if problem := self.options.info.version_problem(self._version):
            self.fail(problem)
        elif self.session.start != "latest":
            self.load(self.session.id)
        elif self._can("list"):
            self.call("session/list", {"cwd": str(self.options.folder)}, self._listed)
        else:
            self.fail(f"{self.options.info.title} cannot list its sessions. Reply to an answer.")

    def load(self, session_id: str | None) -> None:
        where: Json = {"cwd": str(self.options.folder), "mcpServers": [], "sessionId": session_id}
        loaded, is_fork = partial(self._loaded, session_id), self.session.start == "fork"
        if not session_id:
            self.call("session/new", where, loaded)
        elif is_fork and not self._can("fork"):
            self.fail(f"{self.options.info.title} cannot fork a session.")
        elif is_fork or self._can("resume"):
            self.call(f"session/{'fork' if is_fork else 'resume'}", where, loaded, self._not_loaded)
        elif self.capabilities.get("loadSession"):
            self.call("session/load", where, loaded, self._not_loaded)
        else:
            self.emit(SessionLost())

    def explain(self, error: Json) -> str:
        data, code, info = error.get("data"), error.get("code", 0), self.options.info
        details = data.get("details") if isinstance(data, dict) else None
        words = ": ".join(map(str, filter(None, (error.get("message"), details))))
        if code == AUTH_REQUIRED:
            return f"{info.title} is not logged in: {words}"
        words = words.removeprefix("Internal error: ")
        return f"HTTP {code}: {words}" if isinstance(code, int) and code > 0 else words

    def learn(self, given: Json) -> None:
        """From any message that may tell of settings or commands."""
        for category, key in (("model", "modelId"), ("mode", "id")):
            if state := given.get(f"{category}s"):
                name = category.capitalize()
                choices = {each[key]: each["name"] for each in state[f"available{name}s"]}
                self.settings[category] = Setting(state[f"current{name}Id"], choices)
        for option in given.get("configOptions") or ():
            groups = option.get("options") or ()
            choices = {c["value"]: c["name"] for g in groups for c in g.get("options") or [g]}
            category = option.get("category") or option["id"]
            self.settings[category] = Setting(option["currentValue"], choices, option["id"])
        if "currentModeId" in given:
            self.settings["mode"].current = given["currentModeId"]
        if "availableCommands" in given:
            listed = map(shapes.command, given["availableCommands"])
            self.commands = tuple({c.name: c for c in (*self.unlisted_commands, *listed)}.values())
        self._describe()

    def _describe(self) -> None:
        model = self.settings.get("model") or Setting("", {})
        levels = tuple(self.settings.get("thought_level", Setting("", {})).choices)
        models = tuple(
            ModelChoice(id=key, label=name, reasoning_levels=levels if key == model.current else ())
            for key, name in model.choices.items()
        )
        catalogue = Catalogue(models=models, commands=self.commands)
        self.emit(Described(model=model.current or None, catalogue=catalogue))

    def _can(self, verb: str) -> bool:
        return (self.capabilities.get("sessionCapabilities") or {}).get(verb) is not None

    def _initialized(self, reply: Json) -> None:
        self.capabilities = reply.get("agentCapabilities") or {}
        self._version = (reply.get("agentInfo") or {}).get("version", "")
        self.greeted()

    def _listed(self, reply: Json) -> None:
        sessions = reply["sessions"]
        latest = max(sessions, key=lambda each: each.get("updatedAt") or "") if sessions else {}
        self.load(latest.get("sessionId"))

    def _loaded(self, asked: str | None, reply: Json) -> None:
        self.session_id = reply.get("sessionId") or asked or reply["sessionId"]
        self.learn(reply)
        self._defaults = self._defaults or {key: s.current for key, s in self.settings.items()}
        self._adjust("mode", "model", "thought_level")

    def _not_loaded(self, error: Json) -> None:
        if LOST.search(json.dumps(error)):
            self.emit(SessionLost())
        else:
            self.fail(self.explain(error))

    def _wanted(self, category: str) -> str | None:
        options, default = self.options, self._defaults.get(category)
        if category == "mode":
            return "plan" if options.mode == "plan" else self.working_mode()
        if category == "model":
            return options.model or default
        offered = self.settings[category].choices if category in self.settings else {}
        if options.reasoning and options.reasoning not in offered:
            self.emit(Warned(text=f"This model has no reasoning level {options.reasoning}"))
        return next((level for level in (options.reasoning, default) if level in offered), None)

    def _adjust(self, *categories: str) -> None:
        """One after another, because the reasoning levels depend on the model."""
        for position, category in enumerate(categories, 1):
            setting, wanted = self.settings.get(category), self._wanted(category)
            if wanted and not setting:
                self.emit(Warned(text=f"{self.options.info.title} offers no choice of {category}"))
            elif wanted and setting and wanted != setting.current:
                then = partial(self._adjusted, setting, wanted, categories[position:])
                method, params = f"session/set_{category}", {f"{category}Id": wanted}
                if setting.option:
                    method = "session/set_config_option"
                    params = {"configId": setting.option, "value": wanted}
                self.call(method, {"sessionId": self.session_id, **params}, then)
                return
        self.opened()

    def _adjusted(self, setting: Setting, value: str, rest: tuple[str, ...], reply: Json) -> None:
        setting.current = value
        self.learn(reply)
        if rest == ("thought_level",) and (level := self.settings.get("thought_level")):
            self._defaults["thought_level"] = level.current  # each model has its own
        self._adjust(*rest)
