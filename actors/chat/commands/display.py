"""/planmode, /verbose and /listen: short ways to options of /config."""

from collections.abc import Iterable

from actors.chat.chat import Chat
from actors.chat.choices import CLEAR, LISTEN, MODE, VERBOSE, Here
from actors.chat.feature import Command, Feature, RefusalError, always
from messages.incoming import Said

SHOW = "show"
SYNONYMS = {"verbose": "on", "compact": "off", "reset": CLEAR}


def planmode(chat: Chat, said: Said, arguments: str) -> str:
    here = Here.of(chat, said)
    engine, offered = here.engine, MODE.choices(here)
    if not engine.plan_mode:
        raise RefusalError(f"{engine.title} has no plan mode; /config has its permission modes.")
    modes = {"on": engine.plan_mode, "off": engine.default_mode}
    modes |= {mode: mode for mode in ("plan-auto", "auto") if mode in offered}
    toggled = "off" if here.options.mode.startswith("plan") else "on"
    word = _word("planmode", arguments or toggled, (*modes, SHOW, CLEAR))
    if word == SHOW:
        return f"permission mode: {here.options.mode}"
    MODE.set_for_chat(here, modes.get(word, CLEAR))
    state, mode = "override cleared" if word == CLEAR else word, here.again().options.mode
    return f"📋 plan mode {state} for this chat (permission mode: {mode}), from the next message."


def verbose(chat: Chat, said: Said, arguments: str) -> str:
    here = Here.of(chat, said)
    toggled = "off" if VERBOSE.state(here) == "on" else "on"
    given = SYNONYMS.get(arguments.lower(), arguments or toggled)
    word = _word("verbose", given, (*VERBOSE.choices(here), CLEAR))
    VERBOSE.set_for_chat(here, word)
    return f"🔍 verbose {VERBOSE.state(here.again())}{' (as in the config)' * (word == CLEAR)}."


def listen(chat: Chat, said: Said, arguments: str) -> str:
    here = Here.of(chat, said)
    word = _word("listen", arguments or SHOW, (*LISTEN.choices(here), SHOW, CLEAR))
    if word != SHOW:
        LISTEN.set(here, word)
    source = f"set for this {level}" if (level := LISTEN.source(here)) else "default"
    return f"📡 listen mode: {LISTEN.state(here)} ({source})."


def changes_something(arguments: str) -> bool:
    return arguments.lower() not in ("", SHOW)


def _word(command: str, given: str, valid: Iterable[str]) -> str:
    words, word = list(valid), given.lower()
    if word not in words:
        usage = f"usage: /{command} [{' | '.join(words)}], such as /{command} {words[0]}"
        raise RefusalError(usage)
    return word


FEATURE = Feature(
    commands=(
        Command("planmode", "plan before acting", planmode, lambda given: given.lower() != SHOW),
        Command("verbose", "show more of each step", verbose, always),
        Command("listen", "answer everything, or only mentions", listen, changes_something),
        Command("trigger", "", listen, changes_something),  # its old name
    )
)
