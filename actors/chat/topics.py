"""The topics that the bridge manages: each is one conversation, named after what it is bound to."""

from actors.chat.chat import Chat
from actors.chat.prefs import Binding
from messages.base import Place
from messages.workspace import RenameTopic

MAX_TITLE = 128


def is_managed(chat: Chat, place: Place) -> bool:
    return place.thread_id is not None and place.chat_id in chat.config.topic_chats


def title(binding: Binding) -> str:
    return binding.label[:MAX_TITLE]


def bind(chat: Chat, place: Place, binding: Binding) -> None:
    """Bind a topic, or else the whole chat."""
    if is_managed(chat, place) and chat.prefs.at(place).binding != binding:
        chat.post(RenameTopic(place=place, title=title(binding)))
    chat.prefs.change(place, binding=binding)
