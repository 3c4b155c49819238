"""Listen modes. In `mentions` mode, only what is addressed to the bot is heard."""

from actors.chat import directives, window
from actors.chat.chat import Chat
from actors.chat.state import Flag, put_newest
from messages.incoming import Said

KEPT_ALBUMS = 20


def is_heard(chat: Chat, said: Said) -> bool:
    if said.place.client or chat.prefs.resolved(said.place).listen != "mentions":
        return True
    if said.is_admin is not None:  # it was heard, and is back from its admin check
        return True
    albums = chat.table("heard_albums", Flag)  # only one item of an album has the caption
    if not (_is_addressed(chat, said) or window.is_open(chat, said) or said.album in albums):
        return False
    if said.album:
        put_newest(albums, said.album, Flag(), KEPT_ALBUMS)
    return True


def _is_addressed(chat: Chat, said: Said) -> bool:
    if said.forwarded:
        return False
    if said.mentions_bot or (said.replied and said.replied.from_bot):
        return True
    known = (*chat.commands, *chat.engine_directives, *chat.project_names)
    return directives.first_name(said.text) in known
