"""/model."""

from actors.chat import routing
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, RefusalError
from messages.incoming import Said

USAGE = "usage: /model [set [engine] <model> | clear [engine]], such as /model set opus"


def model(chat: Chat, said: Said, arguments: str) -> str:
    verb, *words = arguments.split() or [""]
    names = [agent.name for agent in chat.config.agents]
    is_named = bool(words) and words[0].lower() in names
    engine = words.pop(0).lower() if is_named else routing.current_engine(chat, said.place)
    match verb.lower(), words:
        case "", []:
            pass
        case "set", [name] if not name.startswith("-"):
            chat.prefs.change_engine(said.place, engine, model=name)
        case "clear", []:
            chat.prefs.change_engine(said.place, engine, model=None)
        case _:
            raise RefusalError(USAGE)
    override = chat.prefs.for_engine(said.place, engine).model
    configured = chat.config.engine_table(engine).model
    source = "set here" if override else "from the config" if configured else "the engine's own"
    return f"{engine} model: {override or configured or 'default'} ({source})"


FEATURE = Feature(commands=(Command("model", "show or set the model", model, needs_admin=bool),))
