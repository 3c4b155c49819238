"""Prompts that run later."""

from actors.chat import routing, runs
from actors.chat.chat import Chat
from actors.chat.feature import Feature, RefusalError
from actors.chat.options import Context, options_for
from messages.base import short_id
from messages.content import text
from messages.runs import Prompt
from messages.schedules import Rang, RunLater, SetTimer, Timer
from messages.screen import Show


def run_later(chat: Chat, asked: RunLater) -> None:
    key = f"at:{short_id(asked.prompt.id, asked.at)}"
    chat.table("later", Prompt)[key] = asked.prompt
    chat.post(SetTimer(timer=Timer(key=key, place=asked.place, at=asked.at)))


def ring(chat: Chat, rang: Rang) -> None:
    if not (prompt := chat.table("later", Prompt).pop(rang.key, None)):
        return
    old = prompt.options
    context = Context(old.folder, old.project, old.branch)
    try:
        routing.require_runnable(chat, old.engine, context)
        options = options_for(chat, prompt.place, old.engine, context)
        runs.start(chat, prompt.but(id=short_id(rang.key), options=options, received_at=chat.now))
    except RefusalError as refusal:
        chat.post(Show(key=rang.key, place=rang.place, body=text(str(refusal))))


FEATURE = Feature(listeners={RunLater: run_later, Rang: ring})
