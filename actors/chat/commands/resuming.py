"""/sessions and /fork, and leaving word of the latest session for `untether resume`."""

from contextlib import suppress

from actors.chat import contexts, conversations, routing, window
from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Command, Feature, RefusalError, Tap
from actors.chat.options import Context, options_for, resumes_by_itself
from actors.guards.privacy import write_privately
from actors.system.store import keep_newest
from messages.base import Frozen, Place, short_id
from messages.content import Content, bold, code, lines, paragraphs, text
from messages.incoming import Said, Tapped
from messages.phrases import clipped, dotted
from messages.runs import SessionOpened
from messages.screen import Button
from messages.sessions import ListSessions, PastSession, SessionsListed, latest_sessions

KEPT_CHOICES = 100
NO_SESSION = "There is no session to fork here. Reply to an answer with /fork, or see /sessions."


class Listed(Frozen):
    session: PastSession
    project: str | None = None
    branch: str | None = None


def sessions(chat: Chat, said: Said, arguments: str) -> None:
    context, rest = routing.context_of(chat, said := said.but(text=arguments))
    if rest:
        raise RefusalError("usage: /sessions [/project] [@branch]")
    chat.post(ListSessions(id=said.id, said=said, folder=context.folder))


def show_sessions(chat: Chat, listed: SessionsListed) -> None:
    said, choices = listed.said, chat.table("listed_sessions", Listed)
    context = Context(listed.folder)
    with suppress(RefusalError):  # the config may have changed meanwhile
        context = routing.context_of(chat, said)[0]
    engine = routing.default_engine(chat, said.place, context.project)
    current = conversations.session_of(chat, said, engine, listed.folder)
    rows, buttons = [], []
    for number, session in enumerate(listed.sessions, 1):
        ref, key = session.ref, short_id(said.id, number)
        choices[key] = Listed(session=session, project=context.project, branch=context.branch)
        is_current = (current.engine, current.id) == (ref.engine, ref.id)
        facts = dotted(ref.engine, _age(chat.now - session.used_at), "current" * is_current)
        latest = session.latest and f"… {session.latest}"
        command = _resume_line(chat, session) if said.place.client else None
        rows.append(lines(text(f"{number}. ", bold(session.title)), latest, facts, command))
        buttons.append(
            (Button(label=f"{number}. {clipped(session.title, 36)}", data=f"past:{key}"),)
        )
    keep_newest(choices, KEPT_CHOICES)
    where = context.project or str(listed.folder)
    how = "Paste a line to continue it." if said.place.client else "Tap one to continue it."
    heading = f"🗂 Recent sessions in {where}. {how}" if rows else f"No sessions in {where} yet."
    problems = (f"⚠️ {problem}" for problem in listed.problems)
    chat.reply(said, paragraphs(heading, *rows, *problems), buttons=tuple(buttons))


def choose_session(chat: Chat, tap: Tapped, key: str) -> str | None:
    if not (chosen := chat.table("listed_sessions", Listed).get(key)):
        return EXPIRED
    ref, place = chosen.session.ref, tap.place
    context = Context(ref.folder, chosen.project, chosen.branch)
    routing.require_runnable(chat, ref.engine, context)
    conversations.remember(chat, place, tap.sender, ref)
    body = paragraphs(
        lines(
            text("▶️ Continuing ", bold(chosen.session.title)),
            _go_on(chat, place, ref.engine, context),
        ),
        options_for(chat, place, ref.engine, context).context,
        text("↩️ ", _resume_line(chat, chosen.session)),
    )
    chat.reply(tap, body)
    return None


def fork(chat: Chat, said: Said, words: str) -> str | None:
    prompt = routing.compose(chat, said.but(text=words))
    parent, engine = prompt.session, prompt.options.info
    if not engine.can_fork:
        raise RefusalError(f"{engine.title} cannot fork a session.")
    if not parent.id:
        raise RefusalError(NO_SESSION)
    copy = parent.but(start="fork", origin=said.id)
    if words:
        note = "🍴 This is a fork; the original is under /sessions."
        window.add(chat, said, prompt.but(session=copy, steer=False, notes=(*prompt.notes, note)))
        return None
    plain = routing.compose(chat, said.but(text="", replied=None)).options
    is_next = (plain.engine, plain.folder) == (parent.engine, prompt.options.folder)
    if not (is_next and resumes_by_itself(chat, said.place)):
        raise RefusalError("usage: /fork <prompt>, such as /fork try it with SQLite instead")
    conversations.remember(chat, said.place, said.sender, copy)
    return "🍴 Your next message starts a fork of this session. The original stays under /sessions."


def leave_word(chat: Chat, opened: SessionOpened) -> None:
    run = chat.runs.get(opened.turn_id)
    if run and run.prompt.trigger:
        return
    note = latest_sessions(chat.invocation.paths) / f"{opened.place.chat_id}.json"
    with suppress(OSError):  # the store reports a full disk
        note.unlink(missing_ok=True)  # replacing a file makes ext4 wait for the disk
        write_privately(note, opened.session.model_dump_json().encode())


def _go_on(chat: Chat, place: Place, engine: str, context: Context) -> str:
    """Where a plain message would miss the session, a reply still finds it."""
    if resumes_by_itself(chat, place) and contexts.ambient_context(chat, place) == context:
        if (previous := routing.current_engine(chat, place)) == engine:
            return "Send your next message."
        if not place.is_group:  # there, the engine is an admin's choice
            chat.prefs.change(place, default_engine=engine)
            switch = f"This chat now uses {engine}; /agent set {previous} goes back."
            return f"Send your next message. {switch}"
    return "Reply to this message with your next one."


def _resume_line(chat: Chat, session: PastSession) -> Content:
    return code(chat.config.engine(session.ref.engine).resume_command(session.ref.id or ""))


def _age(seconds: float) -> str:
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "just now"


FEATURE = Feature(
    commands=(
        Command("sessions", "continue an earlier session", sessions),
        Command("fork", "branch off the current session", fork),
    ),
    taps=(Tap("past", choose_session),),
    listeners={SessionsListed: show_sessions, SessionOpened: leave_word},
)
