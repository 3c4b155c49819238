"""/auth: signs an engine in from the phone, by a link and a one-time code."""

from actors.chat import routing, runs
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, RefusalError, always
from messages.content import Piece, code, lines, link, paragraphs, text
from messages.engines import CodeIssued, SignIn, SignInEnded
from messages.incoming import Said
from messages.runs import Release
from messages.screen import Show

LIMIT_SECONDS = 16 * 60  # a code lasts 15 minutes
PHISHING = (
    "⚠️ Device codes are a common phishing target. Enter this one only if you asked for it, "
    "and never share it."
)


def auth(chat: Chat, said: Said, arguments: str) -> None:
    engines = {agent.name: agent for agent in chat.config.agents}
    usage = f"usage: /auth {' | '.join(name for name in engines if engines[name].device_login)}"
    if not (engine := engines.get(arguments.lower())):
        raise RefusalError(usage)
    if not engine.device_login:
        command = engine.login or engine.program
        raise RefusalError(f"To sign {engine.title} in, run `{command}` on its machine.\n{usage}")
    routing.require_engine(chat, engine.name)
    work = SignIn(
        id=said.id,
        place=said.place,
        engine=engine.name,
        reply_to=said.message_id,
        expires_at=chat.now + LIMIT_SECONDS,
    )
    chat.post(work)
    _tell(chat, work, f"🔐 Asking {engine.title} for a code…")


def _issued(chat: Chat, news: CodeIssued) -> None:
    steps = lines(
        f"🔐 To sign {chat.config.engine(news.work.engine).title} in:",
        text("1. Open ", link(news.address, news.address)),
        text("2. Enter ", code(news.code), " within 15 minutes"),
    )
    _tell(chat, news.work, paragraphs(steps, PHISHING))


def _ended(chat: Chat, news: SignInEnded) -> None:
    title = chat.config.engine(news.work.engine).title
    if news.error:
        _tell(chat, news.work, f"❌ {title} was not signed in: {news.error}")
        return
    _tell(chat, news.work, f"✅ {title} is signed in.")
    for session in runs.open_sessions_of(chat, news.work.engine):  # they have the old account
        chat.post(Release(runner=session.runner))


def _tell(chat: Chat, work: SignIn, body: Piece) -> None:
    """In one message, so that the code is gone once it is spent."""
    chat.post(
        Show(key=f"auth:{work.id}", place=work.place, body=text(body), reply_to=work.reply_to)
    )


FEATURE = Feature(
    commands=(Command("auth", "sign an engine in", auth, needs_admin=always),),
    listeners={CodeIssued: _issued, SignInEnded: _ended},
)
