"""Creating and renaming topics, and whether the bot may."""

from telegram import Bot, Chat, ChatMemberAdministrator
from telegram.error import BadRequest, Forbidden

from actors.outbox.errands.table import run
from messages.base import Message
from messages.content import lines
from messages.screen import Show, Urgency
from messages.workspace import CheckForums, OpenTopic, RenameTopic, TopicOpened

TOPIC_GONE = ("topic_id_invalid", "thread not found", "topic_deleted")


async def forum_problem(bot: Bot, chat_id: int) -> str | None:
    """What keeps the bot from managing this chat's topics, with the fix."""
    try:
        chat, me = await bot.get_chat(chat_id), await bot.get_me()
        if chat.type == Chat.PRIVATE:
            fix = "use a group with Topics on, or turn on the bot's Threaded Mode in @BotFather"
            return None if me.has_topics_enabled else f"chat {chat_id} is not a forum; {fix}"
        if not chat.is_forum:
            return f"chat {chat_id} is not a forum; turn on Topics in the group's settings"
        member = await bot.get_chat_member(chat_id, me.id)
    except (BadRequest, Forbidden) as refusal:
        return f"chat {chat_id} is unreachable ({refusal.message}); add the bot to it"
    if isinstance(member, ChatMemberAdministrator) and member.can_manage_topics:
        return None
    return f"make the bot an admin of chat {chat_id} who can manage topics"


@run.register
async def check_forums(errand: CheckForums, bot: Bot) -> list[Message]:
    problems = [await forum_problem(bot, chat_id) for chat_id in errand.chat_ids]
    body = lines(*(f"⚠️ topics: {problem}" for problem in problems if problem))
    warning = Show(key=errand.key, place=errand.place, body=body, urgency=Urgency.NOTICE)
    return [warning] if body else []


@run.register
async def open_topic(errand: OpenTopic, bot: Bot) -> list[Message]:
    place = errand.said.place
    opened = TopicOpened(place=place, asked=errand)
    try:
        if errand.known and await _rename(bot, place.chat_id, errand.known, errand.title):
            return [opened.but(thread_id=errand.known)]
        topic = await bot.create_forum_topic(place.chat_id, errand.title)
    except (BadRequest, Forbidden) as refusal:
        return [opened.but(error=await forum_problem(bot, place.chat_id) or refusal.message)]
    return [opened.but(thread_id=topic.message_thread_id)]


@run.register
async def rename_topic(errand: RenameTopic, bot: Bot) -> list[Message]:
    await _rename(bot, errand.place.chat_id, errand.place.thread_id or 0, errand.title)
    return []


async def _rename(bot: Bot, chat_id: int, thread_id: int, title: str) -> bool:
    """False if the topic is gone. The Bot API has no other way to ask."""
    try:
        await bot.edit_forum_topic(chat_id, thread_id, name=title)
    except BadRequest as refusal:
        if any(sign in refusal.message.lower() for sign in TOPIC_GONE):
            return False
        if "not_modified" not in refusal.message.lower():
            raise
    return True
