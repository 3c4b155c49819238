"""What a chat or a topic has set for itself. The nearest level that says something wins."""

from collections.abc import MutableMapping
from functools import reduce
from typing import Literal, TypeVar

from messages.base import Frozen, Place

CHAT_LEVEL = "chat"

T = TypeVar("T", bound=Frozen)


class EnginePrefs(Frozen):
    model: str | None = None
    reasoning: str | None = None
    permission_mode: str | None = None
    ask_questions: bool | None = None
    diff_preview: bool | None = None
    show_api_cost: bool | None = None
    show_subscription_usage: bool | None = None
    show_resume_line: bool | None = None
    budget_enabled: bool | None = None
    budget_auto_cancel: bool | None = None
    loop_enabled: bool | None = None


class Binding(Frozen):
    """The project and branch that messages go to unless they name others."""

    project: str
    branch: str | None = None

    @property
    def label(self) -> str:
        return f"{self.project} @{self.branch}" if self.branch else self.project


class Prefs(Frozen):
    binding: Binding | None = None
    listen: Literal["all", "mentions"] | None = None
    default_engine: str | None = None
    followup_mode: Literal["queue", "steer"] | None = None
    verbosity: Literal["compact", "verbose"] | None = None
    engines: dict[str, EnginePrefs] = {}

    def of(self, engine: str) -> EnginePrefs:
        return self.engines.get(engine) or EnginePrefs()


class Preferences:
    def __init__(self, levels: MutableMapping[str, Prefs]) -> None:
        self._levels = levels

    def at(self, place: Place) -> Prefs:
        """The topic's own if `place` is one, else the chat's."""
        return self._levels.get(_level(place)) or Prefs()

    def levels(self, place: Place) -> dict[str, Prefs]:
        """Those that bear on `place`, by name. The nearest comes first."""
        whole = {CHAT_LEVEL: self.at(place.but(thread_id=None))}
        return {"topic": self.at(place), **whole} if place.thread_id else whole

    def resolved(self, place: Place) -> Prefs:
        return reduce(overlaid, reversed(self.levels(place).values()))

    def for_engine(self, place: Place, engine: str) -> EnginePrefs:
        levels = reversed(self.levels(place).values())
        return reduce(overlaid, (level.of(engine) for level in levels))

    def topic_bound_to(self, binding: Binding) -> int | None:
        bound = (level for level, prefs in self._levels.items() if prefs.binding == binding)
        return next((int(level.partition(":")[2]) for level in bound if level != CHAT_LEVEL), None)

    def forget(self, place: Place) -> None:
        self._levels.pop(_level(place), None)

    def change(self, place: Place, **changes: object) -> None:
        self._levels[_level(place)] = self.at(place).but(**changes)

    def change_engine(self, place: Place, engine: str, **changes: object) -> None:
        own = self.at(place)
        self.change(place, engines=own.engines | {engine: own.of(engine).but(**changes)})


def overlaid(under: T, over: T) -> T:
    return under.but(**{name: value for name, value in over if value is not None})


def _level(place: Place) -> str:
    return f"topic:{place.thread_id}" if place.thread_id else CHAT_LEVEL
