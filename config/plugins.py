"""The chat commands that other packages offer. Finding them imports none of their code."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from config.engines import NAME
from config.settings import Config

GROUP = "untether_actors.commands"
UNTETHER_GROUPS = tuple(f"untether.{kind}_backends" for kind in ("engine", "transport", "command"))


@dataclass(frozen=True)
class Plugin:
    entry: EntryPoint
    distribution: str
    summary: str

    @property
    def name(self) -> str:
        return self.entry.name

    def __str__(self) -> str:
        return f"{self.name} ({self.distribution})"

    def is_enabled(self, config: Config) -> bool:
        allowed = {_normalised(name) for name in config.plugins.enabled}
        return not allowed or _normalised(self.distribution) in allowed


@cache
def installed(group: str = GROUP) -> tuple[Plugin, ...]:
    return tuple(
        Plugin(entry, entry.dist.name, str(entry.dist.metadata.json.get("summary", "")))
        for entry in sorted(entry_points(group=group), key=lambda entry: entry.name)
        if entry.dist
    )


def commands(config: Config) -> dict[str, Plugin]:
    """The enabled ones whose names Telegram takes as commands."""
    usable = (p for p in reversed(installed()) if p.is_enabled(config) and NAME.fullmatch(p.name))
    engines = {agent.name for agent in config.agents}
    return {plugin.name: plugin for plugin in usable if plugin.name not in engines}


def of_untether() -> list[Plugin]:
    """Written against Untether's own API, which does not exist here."""
    found = (plugin for group in UNTETHER_GROUPS for plugin in installed(group))
    return [plugin for plugin in found if plugin.distribution != "untether"]


def missing(config: Config) -> list[str]:
    """The distributions and commands that the config names, and that are not installed."""
    known = [*installed(), *of_untether()]
    distributions = {"untether", *(_normalised(plugin.distribution) for plugin in known)}
    absent = [name for name in config.plugins.enabled if _normalised(name) not in distributions]
    return [*absent, *sorted({*(config.plugins.model_extra or ())} - {p.name for p in known})]


def _normalised(distribution: str) -> str:
    return distribution.lower().replace("_", "-").replace(".", "-")
