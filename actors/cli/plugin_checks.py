"""What `untether plugins` and `untether doctor` say about plugins."""

from collections.abc import Iterator, Sequence

from actors.cli.finding import Finding
from config import plugins
from config.engines import BUILT_IN
from config.plugins import Plugin
from config.settings import Config

OURS = "untether-actors"
FOREIGN = (
    "written for Untether, so it does not load here; "
    "docs/plugins.md shows how to port a command or add an engine"
)


def check(config: Config) -> Iterator[Finding]:
    for plugin in plugins.installed():
        if plugin.is_enabled(config):
            problem = _problem(plugin, config, load=True)
            yield Finding(f"plugin {plugin}", "error" if problem else "ok", problem or "loads")
    for plugin in plugins.of_untether():
        yield Finding(f"plugin {plugin}", "warning", FOREIGN)
    # A package of Untether's own environment is invisible from ours, but the config names it.
    for name in plugins.missing(config):
        fix = "in the config, but not installed here; Untether's own plugins do not load"
        yield Finding(f"plugin {name}", "warning", fix)


def print_all(config: Config, *, load: bool) -> None:
    sections: dict[str, Sequence[object]] = {
        "engine backends": [
            f"{agent.name} ({OURS if agent.name in BUILT_IN else 'ACP agent from the config'})"
            for agent in config.agents
        ],
        "transport backends": [f"telegram ({OURS})"],
        "command backends": [
            f"{plugin}: {problem}" if (problem := _problem(plugin, config, load=load)) else plugin
            for plugin in plugins.installed()
        ]
        or ["none installed"],
        "not loaded": [f"{plugin}: {FOREIGN}" for plugin in plugins.of_untether()],
    }
    for title, rows in sections.items():
        if rows:
            print(f"{title}:", *rows, sep="\n  ")


def _problem(plugin: Plugin, config: Config, *, load: bool) -> str | None:
    from actors.chat.features import FEATURES

    built_in = {command.name for feature in FEATURES for command in feature.commands}
    if not plugin.is_enabled(config):
        return "disabled: its distribution is not in plugins.enabled"
    if (
        plugin.name in (*built_in, *config.projects)
        or plugin not in plugins.commands(config).values()
    ):
        return "skipped: its name is taken, or is not 1 to 32 of a-z, 0-9 and _"
    try:
        return (
            None if not load or callable(plugin.entry.load()) else "failed to load: not a function"
        )
    except Exception as error:  # noqa: BLE001 - the border to someone else's code
        return f"failed to load: {type(error).__name__}: {error}"
