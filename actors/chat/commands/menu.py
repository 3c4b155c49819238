"""/config: one message, edited in place. Its buttons are `config:<page>` and `config:<choice>`."""

from collections.abc import Sequence
from itertools import groupby

from actors.chat.chat import Chat
from actors.chat.choices import CLEAR, MODE, Here, Option
from actors.chat.feature import Command, Feature, Tap
from actors.chat.pages import PAGES, Page, title_of
from config import __version__
from messages.content import Content, Piece, bold, lines, paragraphs, text
from messages.incoming import Said, Tapped
from messages.screen import Button, Keyboard, Show
from messages.workspace import AskVersions, VersionsFound

BACK = Button(label="← Back", data="config:home")

Screen = tuple[Content, Keyboard]


def config(chat: Chat, said: Said, _arguments: str) -> None:
    body, buttons = _home(Here.of(chat, said.place, said.folder))
    chat.reply(said, body, buttons=buttons)


def tapped(chat: Chat, tap: Tapped, argument: str) -> str | None:
    here = Here.of(chat, tap.place)
    key, *choice = argument.split(":")
    if key == "about":
        _show(chat, tap, _about("asking the engines…"))
        chat.post(AskVersions(id=tap.id, tap=tap))
        return None
    found = ((page, option) for page in PAGES for option in page.options if option.key == key)
    page, option = next(found, (None, None))
    if not (page and option and page.applies(here)):
        _show(chat, tap, _home(here))
        return None
    if not choice:
        _show(chat, tap, _page(page, here))
        return None
    toast = _choose(here, option, argument)
    here = Here.of(chat, tap.place)
    _show(chat, tap, _page(page, here) if page.stays_open else _home(here))
    return toast


def versions_found(chat: Chat, found: VersionsFound) -> None:
    if chat.table("settings_taps", Tapped).get("latest") == found.tap:  # or they have moved on
        versions = lines(*(f"{name}: {version}" for name, version in found.versions.items()))
        _show(chat, found.tap, _about(versions))


def _choose(here: Here, option: Option, argument: str) -> str:
    word = argument.rpartition(":")[2]
    if word not in (*option.choices(here), CLEAR) or f"config:{argument}" != _data(
        option, here, word
    ):
        return "Nothing was changed: that menu was out of date"
    option.set_for_chat(here, word)
    state = option.state(Here.of(here.chat, here.place))
    return f"{title_of(option, here)}: {state}{' (override cleared)' * (word == CLEAR)}"


def _home(here: Here) -> Screen:
    pages = [page for page in PAGES if page.applies(here)]
    sections = (
        lines(bold(section), *(_states(page, here) for page in members))
        for section, members in groupby(pages, lambda page: page.section)
    )
    scope = "Changes apply to the whole chat." if here.place.thread_id else None
    buttons = [_link(page, here) for page in pages]
    if here.chat.config.triggers.enabled:
        buttons.append(Button(label="⏰ Triggers", data="triggers:page"))
    buttons.append(Button(label="ℹ️ About", data="config:about"))
    heading = text("⚙️ ", bold("Settings"), f" for {here.engine.title}")
    return paragraphs(heading, *sections, scope), _rows(buttons, 2)


def _page(page: Page, here: Here) -> Screen:
    heading = text(f"{page.icon} ", bold(page.title(here)))
    if page.stays_open:
        switches = (option for option in page.options if option.choices(here))
        rows = tuple(_switch_row(option, here) for option in switches)
    else:
        named = len(page.options) > 1
        clears = [
            _clear(option, here, f"Clear {option.title.lower() if named else 'override'}")
            for option in page.options
        ]
        rows = (*_rows(_choices(page.options[0], here), 3), tuple(clears))
    last = (_link(page.see_also, here), BACK) if page.see_also else (BACK,)
    return paragraphs(heading, page.explanation(here), _states(page, here)), (*rows, last)


def _about(versions: Piece) -> Screen:
    heading = text("ℹ️ ", bold("About"))
    return paragraphs(heading, lines(f"untether-actors: {__version__}", versions)), ((BACK,),)


def _states(page: Page, here: Here) -> Content:
    shown = (option for option in page.options if option.choices(here) or not page.stays_open)
    return lines(*(f"{title_of(option, here)}: {_state(option, here)}" for option in shown))


def _state(option: Option, here: Here) -> str:
    """A mode's label can mislead on its own: `off` is not the end of permissions."""
    state, mode = option.state(here), here.options.mode
    return f"{state} ({mode})" if option is MODE and state != mode else state


def _switch_row(option: Option, here: Here) -> tuple[Button, ...]:
    """Several share a page, so each is one button that names and flips it."""
    is_on = option.in_force(here)
    label = f"✓ {option.title}: on" if is_on else f"{option.title}: off"
    flip = Button(label=label, data=_data(option, here, "off" if is_on else "on"))
    return flip, _clear(option, here, "Clear")


def _choices(option: Option, here: Here) -> list[Button]:
    active = option.in_force(here)
    return [
        Button(label="✓ " * (choice.value == active) + choice.label, data=_data(option, here, word))
        for word, choice in option.choices(here).items()
    ]


def _clear(option: Option, here: Here, label: str) -> Button:
    return Button(label=label, data=_data(option, here, CLEAR))


def _link(page: Page, here: Here) -> Button:
    return Button(label=f"{page.icon} {page.title(here)}", data=f"config:{page.key}")


def _data(option: Option, here: Here, word: str) -> str:
    """It names the engine, so that an old menu cannot give its choice to another."""
    return f"config:{option.key}:{here.engine.name if option.is_per_engine else ''}:{word}"


def _rows(buttons: Sequence[Button], width: int) -> Keyboard:
    return tuple(tuple(buttons[start : start + width]) for start in range(0, len(buttons), width))


def _show(chat: Chat, tap: Tapped, screen: Screen) -> None:
    chat.table("settings_taps", Tapped)["latest"] = tap
    key, (body, buttons) = f"config:{tap.id}", screen
    chat.post(Show(key=key, place=tap.place, body=body, buttons=buttons, replaces=tap.message_id))


FEATURE = Feature(
    commands=(Command("config", "change the settings", config),),
    taps=(Tap("config", tapped, needs_admin=lambda argument: ":" in argument),),
    listeners={VersionsFound: versions_found},
)
