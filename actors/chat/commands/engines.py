"""/agent, /model and /reasoning. Each shows what is in force and why, with buttons to change it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Literal

from actors.chat import routing
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, RefusalError, Tap, always
from actors.chat.prefs import EnginePrefs
from messages.base import Place, short_id
from messages.content import Content, lines
from messages.incoming import Said, Tapped
from messages.phrases import clipped
from messages.runs import Catalogue
from messages.screen import Button, Keyboard, Show

Setting = Literal["model", "reasoning"]
Page = tuple[Content, Keyboard]

PAGE_SIZE = 12
MAX_NAME = 200


def agent(chat: Chat, said: Said, arguments: str) -> None:
    match arguments.lower().split():
        case []:
            pass
        case ["clear"]:
            _set_engine(chat, said.place, None)
        case ["set", name] | [name] if name != "set":
            _set_engine(chat, said.place, name)
        case _:
            raise RefusalError("usage: /agent [set <engine> | clear], such as /agent set codex")
    _show(chat, said, _agent_page(chat, said.place))


def tap_agent(chat: Chat, tap: Tapped, name: str) -> str:
    _set_engine(chat, tap.place, name or None)
    _show(chat, tap, _agent_page(chat, tap.place))
    return f"Engine: {routing.current_engine(chat, tap.place)}"


def choose(setting: Setting, chat: Chat, said: Said, arguments: str) -> None:
    verb, *words = arguments.split() or [""]
    is_named = bool(words) and words[0].lower() in (agent.name for agent in chat.config.agents)
    engine = words.pop(0).lower() if is_named else routing.current_engine(chat, said.place)
    match verb.lower(), words:
        case "", []:
            pass
        case "set", [value]:
            _set(chat, said.place, engine, setting, value)
        case "clear", []:
            _set(chat, said.place, engine, setting, None)
        case _:
            what, example = ("model", "opus") if setting == "model" else ("level", "high")
            raise RefusalError(
                f"usage: /{setting} [set [engine] <{what}> | clear [engine]], "
                f"such as /{setting} set {example}"
            )
    _show(chat, said, _setting_page(chat, said.place, engine, setting))


def tap_choice(setting: Setting, chat: Chat, tap: Tapped, argument: str) -> str | None:
    """The choice is a value's hash, as a model's name may not fit a button, or a page, or empty."""
    engine, _, choice = argument.partition(":")
    if engine not in (agent.name for agent in chat.config.agents):
        raise RefusalError("This button has expired")
    if choice.startswith("p") and choice[1:].isdecimal():
        _show(chat, tap, _setting_page(chat, tap.place, engine, setting, int(choice[1:])))
        return None
    offered = _choices(chat, tap.place, engine, setting)
    value = next((each for each in offered if short_id(each) == choice), None)
    if choice and not value:
        raise RefusalError("That is no longer on offer")
    _set(chat, tap.place, engine, setting, value)
    _show(chat, tap, _setting_page(chat, tap.place, engine, setting))
    return clipped(f"{setting.capitalize()}: {value or 'cleared'}", 100)


def _set_engine(chat: Chat, place: Place, name: str | None) -> None:
    if name and (problem := chat.config.engine_problem(name)):
        raise RefusalError(f"error: {problem}")
    if name and not chat.config.engine(name).is_agent:
        raise RefusalError(f"{name} is not an agent; use /{name} <command>")
    chat.prefs.change(place, default_engine=name)


def _set(chat: Chat, place: Place, engine: str, setting: Setting, value: str | None) -> None:
    if value and setting == "reasoning":
        value, levels = value.lower(), chat.config.engine(engine).reasoning_levels
        if value not in levels:
            offer = f"; use one of {', '.join(levels)}" if levels else ", nor any other"
            raise RefusalError(f"{engine} has no reasoning level {clipped(value, 40)}{offer}.")
    if value and (value.startswith("-") or len(value) > MAX_NAME):
        raise RefusalError("That is not a model's name. usage: /model set [engine] <model>")
    chat.prefs.change_engine(place, engine, **{setting: value})


def _in_force(chat: Chat, place: Place, engine: str, setting: Setting) -> tuple[str | None, str]:
    """The value, and where it comes from."""
    for level, where in _levels(place).items():
        if value := getattr(chat.prefs.at(where).engines.get(engine, EnginePrefs()), setting):
            if setting == "model" or value in chat.config.engine(engine).reasoning_levels:
                return value, f"set for this {level}"
            return None, f"{value} is set, but ignored: {engine} does not have it"
    configured = chat.config.engine_table(engine).model if setting == "model" else None
    return configured, "from the config" if configured else "the engine's own"


def _levels(place: Place) -> dict[str, Place]:
    """The nearest first."""
    return ({"topic": place} if place.thread_id else {}) | {"chat": place.but(thread_id=None)}


def _stated(chat: Chat, place: Place, engine: str, setting: Setting) -> str:
    value, source = _in_force(chat, place, engine, setting)
    return f"{setting}: {value or 'default'} ({source})"


def _choices(chat: Chat, place: Place, engine: str, setting: Setting) -> dict[str, str]:
    """Their labels, by their values."""
    models = chat.catalogues.get(engine, Catalogue()).models
    if setting == "model":
        return {model.id: model.label or model.id for model in models}
    chosen, levels = _in_force(chat, place, engine, "model")[0], chat.config.engine(engine)
    own = next((model.reasoning_levels for model in models if model.id == chosen), ())
    return {level: level for level in levels.reasoning_levels if level in own or not own}


def _agent_page(chat: Chat, place: Place) -> Page:
    config, engine = chat.config, routing.current_engine(chat, place)
    project = config.projects.get(routing.ambient_context(chat, place).project or "")
    defaults = {level: chat.prefs.at(at).default_engine for level, at in _levels(place).items()}
    defaults["project"] = project.default_engine if project else None
    defaults["global"] = chat.invocation.engine or config.default_engine
    source = next((level for level, name in defaults.items() if name), "global")
    usable = [agent for agent in config.agents if not config.engine_problem(agent.name)]
    body = lines(
        f"engine: {engine} ({source} default)",
        _stated(chat, place, engine, "model"),
        _stated(chat, place, engine, "reasoning"),
        "defaults: " + ", ".join(f"{level}: {name or 'none'}" for level, name in defaults.items()),
        "available: " + ", ".join(agent.name for agent in usable),
    )
    buttons = [
        _button(a.name + " ⚠️" * a.is_deprecated, f"agent:{a.name}", is_chosen=a.name == engine)
        for a in usable
    ]
    return body, (*_rows(buttons), (Button(label="Clear", data="agent:"),))


def _setting_page(chat: Chat, place: Place, engine: str, setting: Setting, page: int = 0) -> Page:
    choices, current = (
        _choices(chat, place, engine, setting),
        _in_force(chat, place, engine, setting),
    )
    prefix, shown = f"{setting}:{engine}:", list(choices)[page * PAGE_SIZE :][:PAGE_SIZE]
    buttons = [_button(choices[v], prefix + short_id(v), is_chosen=v == current[0]) for v in shown]
    last = [Button(label="Clear", data=prefix)]
    if len(choices) > PAGE_SIZE:
        following = page + 1 if (page + 1) * PAGE_SIZE < len(choices) else 0
        last.append(Button(label="More ▸", data=f"{prefix}p{following}"))
    if setting == "reasoning":
        note = f"available: {', '.join(choices) or 'none'}"
    else:
        note = "A change applies from the next message; /new starts a fresh session with it."
        note += "" if choices else f"\n{engine} lists its models here once it has run."
    body = lines(f"{engine} {_stated(chat, place, engine, setting)}", note)
    return body, (*_rows(buttons), tuple(last))


def _button(label: str, data: str, *, is_chosen: bool) -> Button:
    return Button(label=clipped(f"✓ {label}" if is_chosen else label, 60), data=data)


def _rows(buttons: Sequence[Button]) -> Iterable[tuple[Button, ...]]:
    width = 1 if any(len(button.label) > 22 for button in buttons) else 2
    return (tuple(buttons[at : at + width]) for at in range(0, len(buttons), width))


def _show(chat: Chat, given: Said | Tapped, page: Page) -> None:
    body, buttons = page
    if isinstance(given, Said):
        chat.reply(given, body, buttons=buttons)
    else:
        show = Show(key=f"engines:{given.message_id}", place=given.place, body=body)
        chat.post(show.but(buttons=buttons, replaces=given.message_id))


FEATURE = Feature(
    commands=(
        Command("agent", "show or set the engine", agent, needs_admin=bool),
        Command("model", "show or set the model", partial(choose, "model"), bool),
        Command("reasoning", "show or set the reasoning level", partial(choose, "reasoning"), bool),
    ),
    taps=(
        Tap("agent", tap_agent, always),
        Tap("model", partial(tap_choice, "model"), always),
        Tap("reasoning", partial(tap_choice, "reasoning"), always),
    ),
)
