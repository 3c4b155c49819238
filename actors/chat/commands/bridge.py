"""The bridge itself: its greeting, its command menu, /ping and /restart."""

import re
import shutil

from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, Greeting, Pinged, always
from config import __version__
from config.settings import Config
from messages.content import bold, lines, paragraphs, text
from messages.incoming import Said
from messages.screen import SetMenu, Show, Urgency
from messages.system import Greeted, Restart, Started
from messages.workspace import Reloaded

MAX_MENU = 100


def greet(chat: Chat, started: Started) -> None:
    config = chat.config
    facts = {
        "default engine": chat.invocation.engine or config.default_engine,
        **_engine_states(config),
        "mode": _workflow(config),
        "directories": ", ".join(config.projects) or str(chat.invocation.folder),
    }
    chat.announce(Greeting(facts))
    body = paragraphs(
        text("🐕 ", bold("untether is ready"), f" (v{__version__})"),
        lines(*(f"{name}: {value}" for name, value in facts.items() if value)),
        lines(*(f"⚠️ {problem}" for problem in config.problems.values())),
        "Send a task to begin, or /config for the settings.",
    )
    key = f"greeting:{chat.invocation.started_at}"
    greeting = Show(key=key, place=started.place, body=body, urgency=Urgency.NOTICE)
    chat.post(greeting.but(then=(Greeted(),)))
    set_menu(chat)


def set_menu(chat: Chat) -> None:
    config = chat.config
    commands = {c.name: c.description for c in chat.commands.values() if c.is_on(config)}
    engines = {a.name: f"use {a.title}" for a in chat.usable_agents}
    projects = {alias: f"work on {alias}" for alias in config.projects}
    entries = {"cancel": commands["cancel"], **commands, **engines, **projects}.items()
    valid = [
        (name, about) for name, about in entries if about and re.fullmatch(r"[a-z0-9_]{1,32}", name)
    ]
    chat.post(SetMenu(commands=tuple(valid[:MAX_MENU])))


def ping(chat: Chat, said: Said, _arguments: str) -> str:
    seconds, units = int(chat.now - chat.invocation.started_at), list[str]()
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m"), (1, "s")):
        count, seconds = divmod(seconds, size)
        units += [f"{count}{unit}"] if count or units or size == 1 else []
    chat.announce(pinged := Pinged(said, [f"🏓 pong — up {' '.join(units)}"]))
    return "\n".join(pinged.lines)


def restart(chat: Chat, said: Said, _arguments: str) -> str:
    chat.post(Restart(place=said.place))
    return "🔄 Restarting. Runs carry on meanwhile."


def _engine_states(config: Config) -> dict[str, str]:
    broken = {key.removeprefix("engines.") for key in config.problems if key.startswith("engines.")}
    found = {agent.name: shutil.which(agent.program) for agent in config.agents}
    return {
        "installed engines": ", ".join(n for n in found if found[n] and n not in broken),
        "not installed": ", ".join(n for n in found if not found[n] and n not in broken),
        "misconfigured": ", ".join(sorted(broken)),
    }


def _workflow(config: Config) -> str:
    if config.telegram.session_mode == "stateless":
        return "handoff (reply to an answer to continue it)"
    return "workspace" if config.telegram.topics.enabled else "assistant"


FEATURE = Feature(
    commands=(
        Command("ping", "check that the bridge is up", ping),
        Command("restart", "restart the bridge", restart, needs_admin=always),
    ),
    listeners={Started: greet, Reloaded: lambda chat, _: set_menu(chat)},
)
