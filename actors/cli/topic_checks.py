"""Doctor's rows on topics."""

from collections.abc import Iterator
from functools import partial

from actors.cli import pairing
from actors.cli.finding import Finding
from actors.outbox.errands.topics import forum_problem
from config.file import ConfigError
from config.settings import Config


def check(config: Config) -> Iterator[Finding]:
    topics = config.telegram.topics
    if not topics.enabled:
        yield Finding("topics", "ok", "disabled")
    elif problems := _problems(config):
        yield from (Finding("topics", "error", problem) for problem in problems)
    else:
        yield Finding("topics", "ok", f"scope={topics.scope}")


def _problems(config: Config) -> list[str]:
    if not config.topic_chats:
        return ["no chat is in scope; give a project a chat_id, or set topics.scope to main"]
    try:
        looks = (partial(forum_problem, chat_id=chat_id) for chat_id in config.topic_chats)
        return [problem for look in looks if (problem := pairing.call(config.telegram, look))]
    except ConfigError:
        return ["skipped (token invalid)"]
