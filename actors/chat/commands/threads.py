"""/threads: those that an engine's service keeps, with buttons to view, resume and archive."""

import re

from actors.chat import contexts, conversations, routing
from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Command, Feature, RefusalError, Tap
from actors.chat.options import resumes_by_itself
from config.engines import Engine
from config.settings import Config
from messages.content import code, lines, markdown, paragraphs, text
from messages.engines import AskThreads, ThreadsTold
from messages.incoming import Said, Tapped
from messages.phrases import clipped
from messages.runs import SessionRef
from messages.screen import Attachment, Button, Show

THREAD_ID = re.compile(r"T-[\w-]{1,46}", re.ASCII)  # it must fit a button
MAX_INLINE = 3000  # characters of a thread; a longer one is sent as a file
ACTIONS = {"view": "👁 View", "resume": "▶️ Resume", "archive": "🗄 Archive"}


def threads(chat: Chat, said: Said, arguments: str) -> None:
    match arguments.split(maxsplit=1):
        case []:
            chat.post(_work(chat, said))
        case [verb, query] if verb.lower() == "search":
            chat.post(_work(chat, said).but(verb="search", argument=query))
        case _:
            raise RefusalError("usage: /threads [search <words>], such as /threads search login")


def tap_thread(chat: Chat, tap: Tapped, argument: str) -> None:
    verb, _, thread = argument.partition(":")
    if verb not in ACTIONS or not THREAD_ID.fullmatch(thread):
        raise RefusalError(EXPIRED)
    work = _work(chat, tap)
    if verb != "resume":
        chat.post(work.but(verb=verb, argument=thread))
        return
    engine, folder = _keeper(chat.config), contexts.ambient_context(chat, tap.place).folder
    session = SessionRef(engine=engine.name, folder=folder, id=thread)
    conversations.remember(chat, tap.place, tap.sender, session)
    also = f", or write to /{engine.name}," if resumes_by_itself(chat, tap.place) else ""
    resume = text("↩️ ", code(engine.resume_command(thread)))
    chat.reply(tap, paragraphs(f"Reply to this message{also} to go on with the thread.", resume))


def _keeper(config: Config) -> Engine:
    return next(agent for agent in config.agents if agent.has_threads)


def _work(chat: Chat, given: Said | Tapped) -> AskThreads:
    engine = _keeper(chat.config).name
    routing.require_engine(chat, engine)
    return AskThreads(
        id=given.id, place=given.place, engine=engine, reply_to=given.message_id, verb="list"
    )


def _told(chat: Chat, news: ThreadsTold) -> None:
    work, engine = news.work, _keeper(chat.config)
    show = Show(key=f"threads:{work.id}", place=work.place, reply_to=work.reply_to)
    if news.error:
        advice = f"If it is signed out, run `{engine.login}` on its machine."
        show = show.but(body=lines(f"error: {engine.title} failed: {news.error}", advice))
    elif work.verb == "archive":
        show = show.but(body=text("🗄 Archived ", code(work.argument)))
    elif work.verb == "view" and len(news.text) > MAX_INLINE:
        show = show.but(file=Attachment(name=f"{work.argument}.md", text=news.text))
    elif work.verb == "view":
        show = show.but(body=markdown(news.text.strip() or "The thread is empty."))
    else:
        listed = list(enumerate((t for t in news.threads if THREAD_ID.fullmatch(t.id)), 1))
        titles = (f"{number}. {clipped(each.title or each.id, 80)}" for number, each in listed)
        buttons = tuple(
            tuple(
                Button(label=f"{label} {number}", data=f"thread:{verb}:{each.id}")
                for verb, label in ACTIONS.items()
            )
            for number, each in listed
        )
        heading = f"🧵 {engine.title} threads" if listed else "No threads found."
        show = show.but(body=lines(heading, *titles), buttons=buttons)
    chat.post(show)


FEATURE = Feature(
    commands=(
        Command(
            "threads",
            "list Amp's threads",
            threads,
            is_on=lambda config: not config.engine_problem(_keeper(config).name),
        ),
    ),
    taps=(Tap("thread", tap_thread),),
    listeners={ThreadsTold: _told},
)
