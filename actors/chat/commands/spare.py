"""Keeps one process ready for an engine that starts more slowly than the merge window closes."""

from contextlib import suppress

from actors.chat import contexts, routing
from actors.chat.chat import Chat
from actors.chat.feature import Feature, RefusalError
from actors.chat.options import options_for, resumes_by_itself
from messages.base import SPARE, Place
from messages.runs import Release, SessionClosed, SessionRef, TurnFinished, spare_name
from messages.spare import KeepSpare, SpareEnded
from messages.system import Started
from messages.workspace import Reloaded


def _wanted(chat: Chat, place: Place) -> KeepSpare | None:
    if not chat.config.keep_warm or place.client:
        return None
    with suppress(RefusalError):  # the next prompt will be told why
        context = contexts.ambient_context(chat, place)
        engine = routing.default_engine(chat, place, context.project)
        routing.require_runnable(chat, engine, context)
        if chat.config.engine(engine).starts_slowly and context.folder.is_dir():
            options = options_for(chat, place, engine, context)
            new = SessionRef(engine=engine, folder=context.folder)
            return KeepSpare(runner=spare_name(options), session=new, options=options, place=place)
    return None


def keep_ready(chat: Chat, news: Started | SessionClosed | SpareEnded | TurnFinished) -> None:
    if isinstance(news, TurnFinished) and resumes_by_itself(chat, news.place):
        return  # the next message goes to the open session
    if spare := _wanted(chat, news.place):
        chat.post(spare)


def reconsider(chat: Chat, news: Reloaded) -> None:
    """Mail to a spare of any other name displaces the one that there is."""
    chat.post(_wanted(chat, news.place) or Release(runner=SPARE))


FEATURE = Feature(
    listeners={
        **dict.fromkeys((Started, SessionClosed, SpareEnded, TurnFinished), keep_ready),
        Reloaded: reconsider,
    }
)
