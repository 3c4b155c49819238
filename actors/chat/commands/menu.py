"""/config: one message, edited in place. Its buttons are `config:<page>` and `config:<choice>`."""

from itertools import groupby

from actors.chat import screens
from actors.chat.chat import Chat
from actors.chat.choices import CLEAR, MODE, Here, Option
from actors.chat.feature import Command, Feature, Tap
from actors.chat.pages import PAGES, Page, title_of
from actors.chat.screens import BACK, Screen
from config import __version__
from messages.content import Content, Piece, bold, lines, paragraphs, text
from messages.incoming import Said, Tapped
from messages.screen import Button
from messages.workspace import AskVersions, VersionsFound

OUTDATED = "Nothing was changed: that menu was out of date"


def config(chat: Chat, said: Said, _arguments: str) -> None:
    screens.show(chat, said, _home(Here.of(chat, said)))


def tapped(chat: Chat, tap: Tapped, argument: str) -> str | None:
    here = Here.of(chat, tap)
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
    word = choice[-1]
    is_offered = word in (*option.choices(here), CLEAR) and tap.data == _prefix(option, here) + word
    if is_offered:
        option.set_for_chat(here, word)
        here = Here.of(chat, tap)
    _show(chat, tap, _page(page, here) if page.stays_open else _home(here))
    cleared = " (override cleared)" * (word == CLEAR)
    return f"{title_of(option, here)}: {option.state(here)}{cleared}" if is_offered else OUTDATED


def versions_found(chat: Chat, found: VersionsFound) -> None:
    if chat.table("settings_taps", Tapped).get("latest") == found.tap:  # or they have moved on
        versions = lines(*(f"{name}: {version}" for name, version in found.versions.items()))
        _show(chat, found.tap, _about(versions))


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
    return Screen(paragraphs(heading, *sections, scope), screens.rows(buttons, 2))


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
        choices = page.options[0].buttons(here, _prefix(page.options[0], here))
        rows = (*screens.rows(choices, 3), tuple(clears))
    last = (_link(page.see_also, here), BACK) if page.see_also else (BACK,)
    return Screen(paragraphs(heading, page.explanation(here), _states(page, here)), (*rows, last))


def _about(versions: Piece) -> Screen:
    heading = text("ℹ️ ", bold("About"))
    body = paragraphs(heading, lines(f"untether-actors: {__version__}", versions))
    return Screen(body, ((BACK,),))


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
    flip = Button(label=label, data=_prefix(option, here) + ("off" if is_on else "on"))
    return flip, _clear(option, here, "Clear")


def _clear(option: Option, here: Here, label: str) -> Button:
    return Button(label=label, data=_prefix(option, here) + CLEAR)


def _link(page: Page, here: Here) -> Button:
    return Button(label=f"{page.icon} {page.title(here)}", data=f"config:{page.key}")


def _prefix(option: Option, here: Here) -> str:
    """It names the engine, so that an old menu cannot give its choice to another."""
    return f"config:{option.key}:{here.engine.name if option.is_per_engine else ''}:"


def _show(chat: Chat, tap: Tapped, screen: Screen) -> None:
    chat.table("settings_taps", Tapped)["latest"] = tap
    screens.show(chat, tap, screen)


FEATURE = Feature(
    commands=(Command("config", "change the settings", config),),
    taps=(Tap("config", tapped, needs_admin=lambda argument: ":" in argument),),
    listeners={VersionsFound: versions_found},
)
