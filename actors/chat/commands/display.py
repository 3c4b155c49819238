"""/planmode and /verbose."""

from actors.chat import routing
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, RefusalError, always
from actors.chat.options import options_for
from messages.incoming import Said

VERBOSITY = {"on": "verbose", "verbose": "verbose", "off": "compact", "compact": "compact"}
CLEAR = ("clear", "reset")


def planmode(chat: Chat, said: Said, arguments: str) -> str:
    engine = chat.config.engine(routing.current_engine(chat, said.place))
    if not engine.plan_mode:
        raise RefusalError(f"{engine.title} has no plan mode.")
    context = routing.ambient_context(chat, said.place, said.folder)

    def current() -> str:
        return options_for(chat, said.place, engine.name, context).mode

    modes: dict[str, str | None] = {"on": engine.plan_mode, "off": engine.default_mode}
    modes |= {mode: mode for mode in ("plan-auto", "auto") if mode in engine.modes} | {
        "clear": None
    }
    choice = arguments.lower() or ("off" if current().startswith("plan") else "on")
    if choice == "show":
        return f"permission mode: {current()}"
    if choice not in modes:
        raise RefusalError(f"usage: /planmode [{' | '.join(modes)} | show], such as /planmode on")
    chat.prefs.change_engine(said.place, engine.name, permission_mode=modes[choice])
    state = "override cleared" if choice == "clear" else choice
    return f"📋 plan mode {state} (permission mode: {current()}), from the next message."


def verbose(chat: Chat, said: Said, arguments: str) -> str:
    def is_on() -> bool:
        chosen = chat.prefs.resolved(said.place).verbosity
        return (chosen or chat.config.progress.verbosity) == "verbose"

    choice = arguments.lower() or ("off" if is_on() else "on")
    if choice not in (*VERBOSITY, *CLEAR):
        raise RefusalError("usage: /verbose [on | off | clear], such as /verbose on")
    chat.prefs.change(said.place, verbosity=VERBOSITY.get(choice))
    return f"🔍 verbose {'on' if is_on() else 'off'}{' (as in the config)' * (choice in CLEAR)}."


FEATURE = Feature(
    commands=(
        Command("planmode", "plan before acting", planmode, lambda given: given.lower() != "show"),
        Command("verbose", "show more of each step", verbose, always),
    )
)
