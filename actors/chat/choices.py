"""The one table of options that can be set from a chat. /config and the commands both use it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from actors.chat import contexts, routing
from actors.chat.chat import Chat
from actors.chat.options import Context, options_for
from actors.chat.prefs import EnginePrefs
from config.engines import Engine
from messages.base import Place, short_id
from messages.incoming import Said, Tapped
from messages.phrases import clipped
from messages.runs import Catalogue, ModelChoice, Options
from messages.screen import Button

CLEAR = "clear"


@dataclass(frozen=True)
class Choice:
    label: str
    value: object


Choices = Mapping[str, Choice]  # by the word that a command or a button gives


@dataclass(frozen=True)
class Here:
    """A place, and the options that its next plain message would run with."""

    chat: Chat
    place: Place
    options: Options

    @classmethod
    def of(cls, chat: Chat, given: Said | Tapped, engine: str | None = None) -> "Here":
        """For `engine`, if not for the one that the message would go to."""
        folder = given.folder if isinstance(given, Said) else None
        context = contexts.ambient_context(chat, given.place, folder)
        engine = engine or routing.default_engine(chat, given.place, context.project)
        return cls(chat, given.place, options_for(chat, given.place, engine, context))

    def again(self) -> "Here":
        """For the same engine, after a change."""
        options = options_for(self.chat, self.place, self.engine.name, Context.of(self.options))
        return replace(self, options=options)

    @property
    def engine(self) -> Engine:
        return self.options.info


@dataclass(frozen=True)
class Option:
    key: str  # in button data
    title: str
    field: str  # of `EnginePrefs` or of `Prefs`
    choices: Callable[[Here], Choices]  # none where it does not apply
    in_force: Callable[[Here], object]

    @property
    def is_per_engine(self) -> bool:
        return self.field in EnginePrefs.model_fields

    def state(self, here: Here) -> str:
        value = self.in_force(here)
        labels = (choice.label for choice in self.choices(here).values() if choice.value == value)
        return next(labels, "").lower() or str(value or "default")

    def stored(self, here: Here) -> dict[str, object]:
        """What the topic, if `here` is one, and the chat have set. None where they have not."""
        return {
            level: getattr(prefs.of(here.engine.name) if self.is_per_engine else prefs, self.field)
            for level, prefs in here.chat.prefs.levels(here.place).items()
        }

    def source(self, here: Here) -> str | None:
        """The nearest level that has set it."""
        return next((name for name, value in self.stored(here).items() if value is not None), None)

    def buttons(self, here: Here, prefix: str) -> list[Button]:
        """One for each choice, whose word follows `prefix` in its data."""
        active = self.in_force(here)
        return [
            Button(
                label=clipped("✓ " * (each.value == active) + each.label, 60), data=prefix + word
            )
            for word, each in self.choices(here).items()
        ]

    def set(self, here: Here, word: str) -> None:
        """`word` is one of the choices, or `clear`."""
        self.store(here, None if word == CLEAR else self.choices(here)[word].value)

    def set_for_chat(self, here: Here, word: str) -> None:
        """The topic that asks for it gives up its own value, which would hide the change."""
        self.store(here, None)
        self.set(replace(here, place=here.place.but(thread_id=None)), word)

    def store(self, here: Here, value: object) -> None:
        """For the topic if `here` is one."""
        if self.is_per_engine:
            here.chat.prefs.change_engine(here.place, here.engine.name, **{self.field: value})
        else:
            here.chat.prefs.change(here.place, **{self.field: value})


ON_OFF = {"on": Choice("On", True), "off": Choice("Off", False)}


def _switch(_here: Here) -> Choices:
    return ON_OFF


def _named(*values: str) -> Choices:
    return {value: Choice(value.capitalize(), value) for value in values}


def _modes(here: Here) -> Choices:
    labels = here.engine.mode_labels.items()
    return {mode: Choice(label, mode) for mode, label in labels if mode in here.engine.modes}


def _engines(here: Here) -> Choices:
    usable = here.chat.usable_agents
    return {a.name: Choice(a.name + " ⚠️" * a.is_deprecated, a.name) for a in usable}


def _listed_models(here: Here) -> tuple[ModelChoice, ...]:
    return here.chat.catalogues.get(here.engine.name, Catalogue()).models


def _models(here: Here) -> Choices:
    """By their hashes, since a name may not fit a button."""
    return {short_id(m.id): Choice(m.label or m.id, m.id) for m in _listed_models(here)}


def _levels(here: Here) -> Choices:
    """The engine's, less those that the chosen model is known to lack."""
    own = next((m.reasoning_levels for m in _listed_models(here) if m.id == here.options.model), ())
    return _named(*(level for level in here.engine.reasoning_levels if level in own or not own))


MODE = Option("mode", "Permission mode", "permission_mode", _modes, lambda here: here.options.mode)
ASK = Option("ask", "Ask mode", "ask_questions", _switch, lambda here: here.options.ask_questions)
DIFF = Option(
    "diff", "Diff preview", "diff_preview", _switch, lambda here: here.options.diff_preview
)
LOOP = Option(
    "loop",
    "Loop mode",
    "loop_enabled",
    lambda here: ON_OFF if here.engine.has_loops else {},
    lambda here: here.options.loop.enabled,
)
FOLLOW_UP = Option(
    "followup",
    "Follow-up",
    "followup_mode",
    lambda _: _named("queue", "steer"),
    lambda here: routing.follow_up_mode(here.chat, here.place),
)
REASONING = Option("effort", "Reasoning", "reasoning", _levels, lambda here: here.options.reasoning)
COST = Option(
    "cost", "Cost line", "show_api_cost", _switch, lambda here: here.options.footer.show_api_cost
)
QUOTA = Option(
    "quota",
    "Subscription line",
    "show_subscription_usage",
    lambda here: ON_OFF if here.engine.has_quota else {},
    lambda here: here.options.footer.show_subscription_usage,
)
BUDGET = Option(
    "budget", "Budget", "budget_enabled", _switch, lambda here: here.options.budget.enabled
)
STOP_AT_LIMIT = Option(
    "stop",
    "Stop at limit",
    "budget_auto_cancel",
    _switch,
    lambda here: here.options.budget.auto_cancel,
)
VERBOSE = Option(
    "verbose",
    "Verbose",
    "verbosity",
    lambda _: {"on": Choice("On", "verbose"), "off": Choice("Off", "compact")},
    lambda here: here.options.progress.verbosity,
)
RESUME_LINE = Option(
    "resume", "Resume line", "show_resume_line", _switch, lambda here: here.options.show_resume_line
)
LISTEN = Option(
    "listen",
    "Listen",
    "listen",
    lambda _: _named("all", "mentions"),
    lambda here: here.chat.prefs.resolved(here.place).listen or "all",
)
ENGINE = Option("engine", "Engine", "default_engine", _engines, lambda here: here.engine.name)
MODEL = Option("model", "Model", "model", _models, lambda here: here.options.model)
