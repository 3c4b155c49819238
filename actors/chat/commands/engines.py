"""/agent, /model and /reasoning. Each shows what is in force and why, with buttons to change it."""

from collections.abc import Sequence
from functools import partial

from actors.chat import routing, screens
from actors.chat.chat import Chat
from actors.chat.choices import CLEAR, ENGINE, MODEL, REASONING, Here, Option
from actors.chat.feature import EXPIRED, Command, Feature, RefusalError, Tap, always
from actors.chat.screens import Screen
from messages.content import lines
from messages.incoming import Said, Tapped
from messages.phrases import clipped
from messages.runs import Prompt
from messages.screen import Button, Keyboard

PAGE_SIZE = 12
MAX_NAME = 200


def agent(chat: Chat, said: Said, arguments: str) -> None:
    match arguments.lower().split():
        case []:
            pass
        case ["clear"]:
            _set_engine(Here.of(chat, said), None)
        case ["set", name] | [name] if name != "set":
            _set_engine(Here.of(chat, said), name)
        case _:
            raise RefusalError("usage: /agent [set <engine> | clear], such as /agent set codex")
    screens.show(chat, said, _agent_page(Here.of(chat, said)))


def tap_agent(chat: Chat, tap: Tapped, name: str) -> str:
    _set_engine(Here.of(chat, tap), name or None)
    here = Here.of(chat, tap)
    screens.show(chat, tap, _agent_page(here))
    return f"Engine: {here.engine.name}"


def choose(option: Option, chat: Chat, said: Said, arguments: str) -> None:
    verb, *words = arguments.split() or [""]
    engine = words.pop(0).lower() if words and words[0].lower() in chat.agent_names else None
    here = Here.of(chat, said, engine)
    match verb.lower(), words:
        case "", []:
            pass
        case "set", [value]:
            option.store(here, _model(value) if option is MODEL else _level(here, value))
        case "clear", []:
            option.set(here, CLEAR)
        case _:
            what, example = ("model", "opus") if option is MODEL else ("level", "high")
            raise RefusalError(
                f"usage: /{option.field} [set [engine] <{what}> | clear [engine]], "
                f"such as /{option.field} set {example}"
            )
    screens.show(chat, said, _option_page(option, here.again()))


def tap_choice(option: Option, chat: Chat, tap: Tapped, argument: str) -> str | None:
    """After the engine comes the word of a choice, or `p` and a page, or nothing to clear it."""
    engine, _, word = argument.partition(":")
    if engine not in chat.agent_names:
        raise RefusalError(EXPIRED)
    here = Here.of(chat, tap, engine)
    if word.startswith("p") and word[1:].isdecimal():
        screens.show(chat, tap, _option_page(option, here, int(word[1:])))
        return None
    if word and word not in option.choices(here):
        raise RefusalError("That is no longer on offer")
    option.set(here, word or CLEAR)
    here = here.again()
    screens.show(chat, tap, _option_page(option, here))
    return clipped(f"{option.title}: {option.in_force(here) if word else 'cleared'}", 100)


def note_ignored_level(chat: Chat, prompt: Prompt) -> Prompt:
    if prompt.options.reasoning:
        return prompt
    ignored = _ignored_level(Here(chat, prompt.place, prompt.options))
    return prompt.but(notes=(*prompt.notes, f"ℹ️ Reasoning: {ignored}.")) if ignored else prompt


def _set_engine(here: Here, name: str | None) -> None:
    if name:
        routing.require_engine(here.chat, name)
        if name not in here.chat.agent_names:
            raise RefusalError(f"{name} is not an agent; use /{name} <command>")
    ENGINE.store(here, name)


def _model(name: str) -> str:
    """It need not be on offer: an engine takes more names than it lists."""
    name = name.strip("\"'`“”‘’")
    if not name or name.startswith("-") or len(name) > MAX_NAME:
        raise RefusalError("That is not a model's name. usage: /model set [engine] <model>")
    return name


def _level(here: Here, name: str) -> str:
    levels = here.engine.reasoning_levels
    if name.lower() not in levels:
        offer = f"; use one of {', '.join(levels)}" if levels else ", nor any other"
        raise RefusalError(f"{here.engine.name} has no reasoning level {clipped(name, 40)}{offer}.")
    return name.lower()


def _ignored_level(here: Here) -> str | None:
    level = here.chat.prefs.for_engine(here.place, here.engine.name).reasoning
    if level and level not in here.engine.reasoning_levels:
        return f"{level} is set, but ignored: {here.engine.name} does not have it"
    return None


def _stated(option: Option, here: Here) -> str:
    value = option.in_force(here)
    if level := option.source(here):
        source = f"set for this {level}" if value else _ignored_level(here)
    else:
        source = "from the config" if value else "the engine's own"
    return f"{option.field}: {value or 'default'} ({source})"


def _agent_page(here: Here) -> Screen:
    config = here.chat.config
    project = config.projects.get(here.options.project or "")
    defaults = ENGINE.stored(here) | {
        "project": project and project.default_engine,
        "global": here.chat.invocation.engine or config.default_engine,
    }
    source = next((level for level, name in defaults.items() if name), "global")
    body = lines(
        f"engine: {here.engine.name} ({source} default)",
        _stated(MODEL, here),
        _stated(REASONING, here),
        "defaults: " + ", ".join(f"{level}: {name or 'none'}" for level, name in defaults.items()),
        "available: " + ", ".join(ENGINE.choices(here)),
    )
    return Screen(body, _keyboard(ENGINE.buttons(here, "agent:"), "agent:"))


def _option_page(option: Option, here: Here, page: int = 0) -> Screen:
    engine, prefix = here.engine.name, f"{option.field}:{here.engine.name}:"
    buttons, more = option.buttons(here, prefix), []
    if len(buttons) > PAGE_SIZE:
        following = page + 1 if (page + 1) * PAGE_SIZE < len(buttons) else 0
        more.append(Button(label="More ▸", data=f"{prefix}p{following}"))
    if option is REASONING:
        note = f"available: {', '.join(option.choices(here)) or 'none'}"
    else:
        note = "A change applies from the next message; /new starts a fresh session with it."
        note += "" if buttons else f"\n{engine} lists its models here once it has run."
    body = lines(f"{engine} {_stated(option, here)}", note)
    return Screen(body, _keyboard(buttons[page * PAGE_SIZE :][:PAGE_SIZE], prefix, *more))


def _keyboard(choices: Sequence[Button], clears: str, *others: Button) -> Keyboard:
    width = 1 if any(len(button.label) > 22 for button in choices) else 2
    return (*screens.rows(choices, width), (Button(label="Clear", data=clears), *others))


FEATURE = Feature(
    commands=(
        Command("agent", "show or set the engine", agent, needs_admin=bool),
        Command("model", "show or set the model", partial(choose, MODEL), bool),
        Command("reasoning", "show or set the reasoning level", partial(choose, REASONING), bool),
    ),
    taps=(
        Tap("agent", tap_agent, always),
        Tap("model", partial(tap_choice, MODEL), always),
        Tap("reasoning", partial(tap_choice, REASONING), always),
    ),
    prepare=note_ignored_level,
)
