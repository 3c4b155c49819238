"""Who is let in, and each update only once."""

from collections.abc import Iterator, MutableMapping

from telegram import Update, User

from actors.inbox.translate import place_of, said
from actors.inbox.untether_state import LastUpdate
from actors.system.logs import log
from actors.system.store import keep_newest
from config.settings import Config
from messages.base import Frozen, Message, short_id
from messages.incoming import Edited, Tapped
from messages.screen import Toast
from messages.system import ChatMoved

REMEMBERED_UPDATES = 1000
PRUNE_EVERY = 100


class Seen(Frozen):
    pass


class Intake:
    def __init__(self, seen: MutableMapping[str, Seen], untether: LastUpdate | None = None) -> None:
        self._seen, self._untether = seen, untether
        self._moved_here: set[int] = set()  # until the config has caught up

    def admit(self, update: Update, me: User, config: Config) -> Iterator[Message]:
        # By id and bot, not by a high-water mark: Telegram's numbering can start again anywhere.
        key = f"{me.id}:{update.update_id}"
        if key in self._seen or (self._untether and self._untether.covers(update)):
            return
        self._seen[key] = Seen()
        if update.update_id % PRUNE_EVERY == 0:
            keep_newest(self._seen, REMEMBERED_UPDATES)
        tap, sender = update.callback_query, update.effective_user
        message = tap.message if tap else update.effective_message
        if not message or not sender:
            return
        chat_id = message.chat.id
        old_id = getattr(message, "migrate_from_chat_id", None) or chat_id
        new_id = getattr(message, "migrate_to_chat_id", None) or chat_id
        if old_id != new_id and self._serves(old_id, config):
            self._moved_here.add(new_id)
            yield ChatMoved(old_id=old_id, new_id=new_id)
        elif not config.telegram.allows(sender.id) or not self._serves(chat_id, config):
            log.debug("message.dropped", chat_id=chat_id, sender=sender.id)
            if tap and self._serves(chat_id, config):
                yield Toast(place=place_of(message), tap_id=tap.id, text="You are not allowed")
        elif tap:
            yield Tapped(
                id=short_id(key, tap.id),
                place=place_of(message),
                sender=sender.id,
                message_id=message.message_id,
                tap_id=tap.id,
                data=tap.data or "",
            )
        elif update.effective_message and (words := said(update.effective_message, me, key)):
            yield Edited(place=words.place, said=words) if update.edited_message else words

    def _serves(self, chat_id: int, config: Config) -> bool:
        return config.serves(chat_id) or chat_id in self._moved_here
