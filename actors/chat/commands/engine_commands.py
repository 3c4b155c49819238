"""/commands: the engine's own commands and skills, as buttons."""

from actors.chat import routing, runs, screens, worktrees
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, RefusalError, Tap
from actors.chat.options import Context
from actors.chat.state import put_newest
from messages.base import Frozen
from messages.content import bold, code, lines, paragraphs, text
from messages.incoming import Said, Tapped
from messages.phrases import clipped
from messages.runs import EngineCommand
from messages.screen import Button
from messages.sessions import CommandsListed, ListCommands

PAGE, ROW = 12, 2
KEPT_MENUS = 10
EXPIRED = "This list has expired; send /commands again"


class Menu(Frozen):
    said: Said  # its text is the directives, which say where a command runs
    engine_title: str
    commands: tuple[EngineCommand, ...]


def commands(chat: Chat, said: Said, arguments: str) -> None:
    if routing.parse_directives(chat, arguments).text:
        raise RefusalError("usage: /commands [/engine] [/project], such as /commands /codex")
    prompt = routing.compose(chat, said := said.but(text=arguments))
    options = prompt.options
    if not options.info.is_agent:
        raise RefusalError("No coding agent is installed, so there are no commands to list.")
    if not chat.open_sessions and not said.place.client:
        chat.reply(said, f"Asking {options.info.title} for its commands…")
    asked = ListCommands(runner=prompt.to, session=prompt.session, options=options, said=said)
    worktrees.post(chat, Context.of(options), asked, said)


def listed(chat: Chat, news: CommandsListed) -> None:
    said, title = news.asked.said, news.asked.options.info.title
    if not news.commands:
        chat.reply(said, f"{title} listed no commands of its own. /help has the bridge's.")
        return
    ordered = tuple(sorted(news.commands, key=lambda command: command.name != "compact"))
    menus = chat.table("menus", Menu)
    put_newest(menus, said.id, Menu(said=said, engine_title=title, commands=ordered), KEPT_MENUS)
    _show(chat, menus[said.id], 0)


def turn_page(chat: Chat, _tap: Tapped, argument: str) -> None:
    _show(chat, *_chosen(chat, argument))


def run(chat: Chat, tap: Tapped, argument: str) -> str:
    menu, index = _chosen(chat, argument)
    said = menu.said.but(id=tap.id, sender=tap.sender, message_id=None)
    # Not typed into the chat, where the bridge's command of the same name would take it.
    words = f"/{menu.commands[index].name}"
    runs.start(
        chat, routing.compose(chat, said).but(text=words, steer=False, notes=(f"🧰 {words}",))
    )
    return f"Running {clipped(words, 100)}"


def _chosen(chat: Chat, argument: str) -> tuple[Menu, int]:
    menu_id, _, index = argument.partition(":")
    menu = chat.table("menus", Menu).get(menu_id)
    if not menu or not index.isdecimal() or int(index) >= len(menu.commands):
        raise RefusalError(EXPIRED)
    return menu, int(index)


def _show(chat: Chat, menu: Menu, start: int) -> None:
    said, total = menu.said, len(menu.commands)
    size = total if said.place.client else PAGE
    page = menu.commands[start : start + size]
    extent = f" ({start + 1}–{start + len(page)} of {total})" if total > size else ""
    body = paragraphs(
        text("🧰 ", bold(f"{menu.engine_title}'s commands"), extent),
        lines(*(text(code(f"/{c.name}"), " ", clipped(c.description, 70)) for c in page)),
        "Tap one to run it, or type it to add arguments.",
    )
    buttons = [
        Button(label=clipped(f"/{command.name}", 32), data=f"command:{said.id}:{index}")
        for index, command in enumerate(page, start)
    ]
    pages = (("‹ Back", start - size), ("More ›", start + size))
    turns = [
        Button(label=label, data=f"commands:{said.id}:{to}")
        for label, to in pages
        if 0 <= to < total
    ]
    chat.reply(said, body, buttons=screens.rows(buttons, ROW) + screens.rows(turns, ROW))


FEATURE = Feature(
    commands=(Command("commands", "the engine's own commands and skills", commands),),
    taps=(Tap("command", run), Tap("commands", turn_page)),
    listeners={CommandsListed: listed},
)
