"""Keeps one process ready for an engine that starts more slowly than the merge window closes."""

from contextlib import suppress

from actors.chat import routing
from actors.chat.chat import Chat
from actors.chat.feature import Feature, RefusalError
from actors.chat.options import options_for, resumes_by_itself
from messages.base import Place
from messages.runs import SessionClosed, SessionRef, TurnFinished, Warm, spare_name
from messages.system import Started


def keep_ready(chat: Chat, place: Place) -> None:
    if not chat.config.keep_warm or place.client:
        return
    with suppress(RefusalError):  # the next prompt will be told why
        context = routing.ambient_context(chat, place)
        engine = routing.default_engine(chat, place, context.project)
        routing.require_runnable(chat, engine, context)
        if chat.config.engine(engine).starts_slowly and context.folder.is_dir():
            options = options_for(chat, place, engine, context)
            session = SessionRef(engine=engine, folder=context.folder)
            chat.post(
                Warm(runner=spare_name(options), session=session, options=options, is_spare=True)
            )


def _when_needed(chat: Chat, news: Started | SessionClosed | TurnFinished) -> None:
    """While a session is open, the next message goes to it, unless each starts a new one."""
    if not isinstance(news, TurnFinished) or not resumes_by_itself(chat, news.place):
        keep_ready(chat, news.place)


FEATURE = Feature(listeners=dict.fromkeys((Started, SessionClosed, TurnFinished), _when_needed))
