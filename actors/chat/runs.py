"""Hands prompts to their runners, and keeps track of them until they have finished."""

from actors.chat import conversations, replies, worktrees
from actors.chat.chat import Chat
from actors.chat.feature import Accepted, RefusalError
from actors.chat.state import Flag, Offer, OpenSession, Run
from messages.base import Message
from messages.runs import (
    MAX_QUEUE,
    Cancel,
    CatalogueSeen,
    Prompt,
    SessionClosed,
    SessionOpened,
    SessionRef,
    TextAwaited,
    TurnBegan,
    TurnFinished,
)
from messages.screen import BacklogChanged, ShownInParts

BACKLOG = "backlog"


def start(chat: Chat, prompt: Prompt) -> None:
    """Run a prompt without a merge window. Raises RefusalError."""
    accept(chat, prompt)
    send(chat, prompt)


def accept(chat: Chat, prompt: Prompt) -> None:
    """Acknowledge a prompt. Raises RefusalError."""
    if len(chat.runs) >= MAX_QUEUE:
        raise RefusalError(f"🛑 Not run: {MAX_QUEUE} prompts are waiting in this chat already.")
    if BACKLOG in chat.flags:
        raise RefusalError("🛑 Not run: too many messages for this chat are still undelivered.")
    is_queued = any(run.prompt.to == prompt.to for run in chat.runs.values())
    chat.post(prompt.waiting("queued" if is_queued else "starting"))
    if not prompt.trigger:
        conversations.remember(chat, prompt.place, prompt.sender, prompt.session)
    chat.announce(Accepted(prompt, is_queued))


def send(chat: Chat, prompt: Prompt) -> None:
    for feature in chat.features:
        prompt = feature.prepare(chat, prompt) if feature.prepare else prompt
    chat.runs[prompt.id] = Run(prompt=prompt.but(images=()), runner=prompt.to)
    worktrees.post_prompt(chat, prompt)


def cancel(chat: Chat, turn_id: str, reason: str = "") -> None:
    runner = chat.runs.pop(turn_id).runner
    if not worktrees.withdraw(chat, turn_id):
        chat.post(Cancel(runner=runner, turn_id=turn_id, reason=reason))


def close_session(chat: Chat, runner: str, reason: str = "") -> None:
    """Only the chat that wrote to it last is told when it has closed."""
    del chat.open_sessions[runner]
    chat.post(Cancel(runner=runner, reason=reason))


def open_sessions_of(chat: Chat, engine: str) -> list[SessionRef]:
    """Those that have a process. The last used comes last."""
    named = (opened.session for opened in chat.open_sessions.values())
    return [session for session in named if session and session.engine == engine]


def track(chat: Chat, news: Message) -> None:
    match news:
        case TurnBegan(prompt=prompt):
            # One that we have cancelled meanwhile is about to finish.
            if news.turn_id in chat.runs or news.turn_id != prompt.id:
                chat.runs[news.turn_id] = Run(prompt=prompt, runner=news.runner, has_begun=True)
            chat.open_sessions.pop(news.runner, None)  # so that the last used comes last
            chat.open_sessions[news.runner] = OpenSession(place=news.place, sender=prompt.sender)
        case SessionOpened():
            _learn_session(chat, news)
        case TurnFinished():
            run = chat.runs.pop(news.turn_id, None)
            if run and news.outcome == "interrupted":
                words = "continue" if run.has_reached_engine else run.prompt.text
                again = run.prompt.but(text=words, session=news.session, steer=False, notes=())
                chat.offer(news.turn_id, Offer(key=news.key, prompt=again))
        case SessionClosed():
            chat.open_sessions.pop(news.runner, None)
        case CatalogueSeen():
            chat.catalogues[news.session.engine] = news.catalogue
        case TextAwaited(is_open=True):
            chat.questions[news.subject] = news
        case TextAwaited():
            chat.questions.pop(news.subject, None)
        case ShownInParts():
            replies.remember_parts(chat, news)
        case BacklogChanged(state="full"):
            chat.flags[BACKLOG] = Flag()
        case BacklogChanged():
            chat.flags.pop(BACKLOG, None)


def _learn_session(chat: Chat, news: SessionOpened) -> None:
    if run := chat.runs.get(news.turn_id):
        chat.runs[news.turn_id] = run.but(has_reached_engine=True)
        if opened := chat.open_sessions.get(run.runner):
            chat.open_sessions[run.runner] = opened.but(session=news.session)
    if news.asked.runner == news.session.runner:
        return
    for key, stored in list(chat.sessions.items()):
        if stored.runner == news.asked.runner:
            chat.sessions[key] = news.session.but(folder=stored.folder)
    for key, draft in list(chat.drafts.items()):
        if draft.prompt.to == news.asked.runner:
            chat.drafts[key] = draft.but(prompt=draft.prompt.but(session=news.session))
    for key, run in list(chat.runs.items()):
        if run.prompt.to == news.asked.runner:
            chat.runs[key] = run.but(prompt=run.prompt.but(session=news.session))
