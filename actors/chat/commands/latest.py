"""/continue. The session is looked up by id, which leads to the runner that may have it open."""

from actors.chat import line, routing, runs, window
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, RefusalError
from messages.incoming import Said
from messages.latest import FindLatest, LatestFound
from messages.runs import Release, SessionRef


def continue_latest(chat: Chat, said: Said, arguments: str) -> None:
    prompt = routing.compose(chat, said.but(text=arguments, replied=None))
    # A run that has only just begun may have left no trace on disk yet.
    for busy in (run.prompt.session for run in chat.runs.values()):
        if (busy.engine, busy.folder) == (prompt.options.engine, prompt.options.folder):
            window.add(chat, said, prompt.but(session=busy))
            return
    line.hold(chat, said)
    chat.post(FindLatest(id=said.id, said=said, prompt=prompt))


def latest_found(chat: Chat, found: LatestFound) -> None:
    said, prompt = found.asked.said, found.asked.prompt
    line.release(chat, said)
    try:
        window.add(chat, said, prompt.but(session=_session(chat, found)))
    except RefusalError as refusal:
        chat.reply(said, str(refusal))


def _session(chat: Chat, found: LatestFound) -> SessionRef:
    engine, folder = found.asked.prompt.options.engine, found.asked.prompt.options.folder
    unnamed = SessionRef(engine=engine, folder=folder, origin=found.asked.said.id)
    if found.session_id:
        session = unnamed.but(id=found.session_id)
        chat.post(Release(runner=session.runner))  # it has not seen what a terminal has added
        return session
    # The engine's own search would find an open session too, and open it a second time.
    if opened := [each for each in runs.open_sessions_of(chat, engine) if each.folder == folder]:
        return opened[-1]
    if found.problem:
        raise RefusalError(f"error: {found.problem}")
    return unnamed.but(start="latest")


FEATURE = Feature(
    commands=(
        Command(
            "continue", "resume this folder's latest session", continue_latest, drops_window=True
        ),
    ),
    listeners={LatestFound: latest_found},
)
