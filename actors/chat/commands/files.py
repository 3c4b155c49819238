"""/file put, /file get and /browse."""

from collections.abc import MutableMapping

from actors.chat import arrivals, file_access, worktrees
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, RefusalError, Tap
from actors.system.store import keep_newest
from config.settings import Config
from messages.files import Browse, SendPath, Spot, SpotsOffered
from messages.incoming import Input, Said, Tapped
from messages.screen import Show

KEPT_SPOTS = 1000
USAGE = "usage: /file put <path> or /file get <path>, such as /file get README.md"
GET_USAGE = "usage: /file get <path>, such as /file get README.md; a folder comes as a zip"


def file(chat: Chat, said: Said, arguments: str) -> None:
    match arguments.lower().split()[:1]:
        case ["put"]:
            arrivals.join(chat, said)
        case ["get"]:
            _get(chat, said, arguments[len("get") :])
        case _:
            raise RefusalError(USAGE)


def _get(chat: Chat, said: Said, arguments: str) -> None:
    if file_access.may_transfer(chat, said):
        context, path = file_access.located(chat, said, arguments)
        if not path:
            raise RefusalError(GET_USAGE)
        work = SendPath(id=said.id, reply=_reply(said), folder=context.folder, path=path)
        worktrees.post(chat, context, work, said)


def browse(chat: Chat, said: Said, arguments: str) -> None:
    if file_access.may_use_files(chat, said, "/browse"):
        context, path = file_access.located(chat, said, "." if arguments == "/" else arguments)
        spot = Spot(place=said.place, folder=context.folder, path=path)
        worktrees.post(chat, context, _opening(spot, _reply(said)), said)


def open_spot(chat: Chat, tap: Tapped, spot_id: str) -> str | None:
    if not file_access.may_use_files(chat, tap, "Browsing"):
        return None
    if not (spot := _spots(chat).get(spot_id)):
        return "Path expired. Send /browse again."
    chat.post(_opening(spot, _reply(tap).but(reply_to=None, replaces=tap.message_id)))
    return None


def remember(chat: Chat, offered: SpotsOffered) -> None:
    spots = _spots(chat)
    for spot in offered.spots:
        spots.pop(spot.id, None)
        spots[spot.id] = spot
    keep_newest(spots, KEPT_SPOTS)


def _opening(spot: Spot, reply: Show) -> Browse:
    """One job serves a chat's pages, so they appear in the order of the taps."""
    return Browse(id=spot.place.chat, spot=spot, reply=reply)


def _reply(given: Input) -> Show:
    return Show(key=f"reply:{given.id}", place=given.place, reply_to=given.message_id)


def _spots(chat: Chat) -> MutableMapping[str, Spot]:
    return chat.table("spots", Spot)


def _is_on(config: Config) -> bool:
    return config.telegram.files.enabled


FEATURE = Feature(
    commands=(
        Command("file", "put a file into the project, or get one", file, is_on=_is_on),
        Command("browse", "look through the project's files", browse),
    ),
    taps=(Tap("browse", open_spot),),
    listeners={SpotsOffered: remember},
)
