"""What a message or a tap is: a command, an answer to a request, or a prompt."""

import re
from itertools import chain

from actors.chat import (
    directives,
    line,
    listening,
    long_commands,
    routing,
    runs,
    untether_state,
    window,
)
from actors.chat.admins import AdminUnknownError, is_admin
from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Command, RefusalError
from actors.chat.state import Offer
from actors.system.clock import earliest
from messages.base import Message, ToChat
from messages.incoming import Said, Tapped
from messages.phrases import counted, duration
from messages.runs import Chosen, NotAnAnswer
from messages.screen import Button, Toast

STALE_SECONDS = 15 * 60


def receive(chat: Chat, message: Message) -> None:
    if isinstance(message, ToChat):
        untether_state.import_once(chat, message.place)
    for whole in long_commands.gather(chat, message) if isinstance(message, Said) else [message]:
        _take(chat, whole)
    move_up(chat)


def due(chat: Chat) -> float | None:
    dues = (window.due, line.due, long_commands.due, *(each.due for each in chat.features))
    return earliest(each(chat) for each in dues if each)


def tick(chat: Chat) -> None:
    move_up(chat)
    window.close_due(chat)
    for feature in chat.features:
        if feature.tick:
            feature.tick(chat)


def move_up(chat: Chat) -> None:
    """Hear what has waited long enough, in line or for the rest of itself."""
    for said in chain(line.take_due(chat), long_commands.take_due(chat)):
        _take(chat, said)


def _take(chat: Chat, message: Message) -> None:
    if isinstance(message, Said):
        if line.joins(chat, message):
            return
        line.release(chat, message)
        window.catch_up(chat, message)
        if not listening.is_heard(chat, message):
            return
    chat.announce(message)
    match message:
        case Said() if message.sent_at and chat.now - message.sent_at > STALE_SECONDS:
            _offer_to_run(chat, message)
        case Said():
            hear(chat, message)
        case NotAnAnswer():
            hear(chat, message.said, may_answer=False)
        case Tapped():
            _tap(chat, message)
        case _:
            runs.track(chat, message)


def hear(chat: Chat, said: Said, *, may_answer: bool = True) -> None:
    slip = re.fullmatch(r"\.(\w+)(\s.*)?", said.text, re.DOTALL)
    try:
        if command := chat.command_in(said):
            _obey(chat, said, *command)
        elif window.takes_rest_of_paste(chat, said):
            pass
        elif slip and slip[1].lower() in chat.commands and not said.forwarded:
            chat.reply(said, f"Did you mean /{slip[1].lower()}?")
        elif any(each.intercept(chat, said) for each in chat.features if each.intercept):
            pass
        elif said.upload:
            raise RefusalError("Files and voice notes are not supported; send text.")
        elif may_answer and not said.forwarded and (answer := as_answer(chat, said)):
            chat.post(answer)
        else:
            window.add(chat, said, routing.compose(chat, said))
    except RefusalError as refusal:
        chat.reply(said, str(refusal))


def _obey(chat: Chat, said: Said, command: Command, arguments: str) -> None:
    if command.needs_admin(arguments) and not is_admin(chat, said, f"/{command.name}"):
        return
    if command.drops_window:
        _drop_window(chat, said, command)
    else:
        window.close(chat, said)
    if reply := command.run(chat, said, arguments):
        chat.reply(said, reply)


def _drop_window(chat: Chat, said: Said, command: Command) -> None:
    for draft in window.drop(chat, lambda p: (p.place, p.sender) == (said.place, said.sender)):
        what = counted(len(draft.fragments), "message")
        words = f"🗑️ Dropped {what} sent just before /{command.name}. Send again if still needed."
        chat.post(draft.prompt.dropped(words))


def as_answer(chat: Chat, said: Said) -> Chosen | None:
    """A reply to a request's message, or text that is no new task while a question is open."""
    if said.replied:
        requests = (Chosen.of(data, said) for data in said.replied.buttons)
        if request := next(filter(None, requests), None):
            return request
    if directives.first_name(said.text) in (*chat.engine_directives, *chat.project_names):
        return None
    for question in chat.questions.values():
        if question.place == said.place and question.only_from in (None, said.sender):
            return Chosen(runner=question.runner, subject=question.subject, input=said)
    return None


def _tap(chat: Chat, tap: Tapped) -> None:
    if chosen := Chosen.of(tap.data, tap):
        chat.post(chosen)
        return
    verb, _, argument = tap.data.partition(":")
    handlers = (each for feature in chat.features for each in feature.taps if each.verb == verb)
    toast: str | None = EXPIRED
    try:
        if handler := next(handlers, None):
            if handler.needs_admin(argument):
                is_admin(chat, tap, "This")
            toast = handler.run(chat, tap, argument)
    except AdminUnknownError:
        return
    except RefusalError as refusal:
        toast = str(refusal)
    chat.post(Toast(place=tap.place, tap_id=tap.tap_id, text=toast or ""))


def _offer_to_run(chat: Chat, said: Said) -> None:
    for offer_id, offer in chat.offers.items() if said.album else ():
        if offer.said and offer.said.album == said.album:
            chat.offer(offer_id, offer.but(album=(*offer.album, said)))
            return
    key = f"stale:{said.id}"
    chat.offer(said.id, Offer(key=key, said=said))
    words = f"⏸ This was sent {duration(chat.now - said.sent_at)} ago, while the bridge was down."
    chat.reply(said, words, key=key, buttons=((Button(label="▶️ Run", data=f"run:{said.id}"),),))
