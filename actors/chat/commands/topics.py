"""/topic, and the check that the bot may manage topics."""

from actors.chat import conversations, topics
from actors.chat.chat import Chat
from actors.chat.commands.projects import binding_from
from actors.chat.feature import Command, Feature, Greeting, RefusalError
from actors.chat.prefs import Binding
from config.settings import Config
from messages.base import Place
from messages.content import code, text
from messages.incoming import Said
from messages.screen import Show
from messages.workspace import CheckForums, OpenTopic, Reloaded, TopicOpened

USAGE = "usage: /topic [project] @branch, such as /topic myapp @feat/login"


def topic(chat: Chat, said: Said, arguments: str) -> None:
    if not is_on(chat.config):
        raise RefusalError("Topics are off; set transports.telegram.topics.enabled = true.")
    if said.place.chat_id not in chat.config.topic_chats:
        scope = chat.config.telegram.topics.scope
        raise RefusalError(f"This chat is outside transports.telegram.topics.scope ({scope}).")
    if (
        "@" not in arguments
        or not (binding := binding_from(chat, said, arguments.split(), USAGE)).branch
    ):
        raise RefusalError(USAGE)
    chat.post(
        OpenTopic(
            said=said,
            project=binding.project,
            branch=binding.branch,
            title=topics.title(binding),
            known=chat.prefs.topic_bound_to(binding),
        )
    )


def topic_opened(chat: Chat, opened: TopicOpened) -> None:
    asked = opened.asked
    binding = Binding(project=asked.project, branch=asked.branch)
    if opened.error:
        chat.reply(asked.said, f"error: could not create the topic: {opened.error}")
    elif opened.thread_id == asked.known:
        chat.reply(asked.said, text("topic already exists for ", code(binding.label)))
    else:
        if asked.known:
            _forget(chat, opened.place.but(thread_id=asked.known))
        place = opened.place.but(thread_id=opened.thread_id)
        chat.prefs.change(place, binding=binding)
        chat.reply(asked.said, text("created topic ", code(binding.label)))
        welcome = text("topic bound to ", code(binding.label))
        chat.post(Show(key=f"topic:{asked.said.id}", place=place, body=welcome, silent=True))


def greet(chat: Chat, greeting: Greeting) -> None:
    config = chat.config
    if is_on(config):
        idle = "" if config.topic_chats else "; no project has a chat_id"
        greeting.facts["topics"] = f"enabled (scope={config.telegram.topics.scope}{idle})"
        _check_forums(chat)


def reloaded(chat: Chat, news: Reloaded) -> None:
    if any(".topics." in key or key.endswith(".chat_id") for key in news.keys):
        _check_forums(chat)


def is_on(config: Config) -> bool:
    return config.telegram.topics.enabled


def _check_forums(chat: Chat) -> None:
    if chat_ids := tuple(chat.config.topic_chats):
        main = Place(chat_id=chat.config.telegram.chat_id or 0)
        chat.post(CheckForums(key=f"forums:{chat.now}", place=main, chat_ids=chat_ids))


def _forget(chat: Chat, deleted: Place) -> None:
    chat.prefs.forget(deleted)
    conversations.forget_sessions(chat, conversations.conversation(chat, deleted, sender=0))


FEATURE = Feature(
    commands=(Command("topic", "open a topic for a branch", topic, is_on=is_on),),
    listeners={TopicOpened: topic_opened, Greeting: greet, Reloaded: reloaded},
)
