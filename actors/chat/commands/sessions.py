"""Starting, stopping and forgetting work: /cancel, /new, /shell, /steer and /queue."""

from functools import partial

from actors.chat import conversations, directives, long_commands, replies, routing, runs, window
from actors.chat.chat import Chat
from actors.chat.choices import FOLLOW_UP, Here
from actors.chat.feature import Clearing, Command, Feature, RefusalError, Tap, always
from messages.base import Frozen, Place
from messages.incoming import Said, Tapped
from messages.runs import Chosen

DOUBLE_SEND_SECONDS = 1.0
NOT_RUNNING = "nothing is currently running for that message."


class Moment(Frozen):
    at: float = 0


def cancel(chat: Chat, said: Said, _arguments: str) -> str | None:
    latest, scope = chat.table("cancels", Moment), str(said.place.thread_id)
    previous, latest[scope] = latest.get(scope, Moment()), Moment(at=chat.now)
    if said.replied:
        turn_id = replies.turn_replied_to(chat, said) or _turn_that_asks(chat, said)
        return None if _cancel_turn(chat, turn_id) else NOT_RUNNING
    if chat.now - previous.at < DOUBLE_SEND_SECONDS:
        return None
    here = {key: run for key, run in chat.runs.items() if _is_here(run.prompt.place, said.place)}
    candidates = [key for key, run in here.items() if run.has_begun] or list(here)
    if len(candidates) > 1:
        return "several runs are under way here; reply /cancel to the one that should stop."
    if candidates:
        runs.cancel(chat, candidates[0])
        return None
    chat.announce(clearing := Clearing(said, is_new=False))
    idle = [name for name, open_ in chat.open_sessions.items() if _is_here(open_.place, said.place)]
    for runner in idle:
        runs.close_session(chat, runner)
    stopped = f"❌ cancelled {' and '.join(clearing.stopped)}" if clearing.stopped else None
    return (
        f"{stopped or 'nothing running in this chat'}{' — closed the idle session' * bool(idle)}."
    )


def cancel_by_button(chat: Chat, _tap: Tapped, turn_id: str) -> str:
    return "Cancelling…" if _cancel_turn(chat, turn_id) else NOT_RUNNING


def new(chat: Chat, said: Said, arguments: str) -> str:
    mine = conversations.conversation(chat, said.place, said.sender)
    stopped = [
        key
        for key, run in chat.runs.items()
        if conversations.conversation(chat, run.prompt.place, run.prompt.sender) == mine
    ]
    for key in reversed(stopped):  # the queued ones first, or they would start
        runs.cancel(chat, key)
    for runner, session in list(chat.open_sessions.items()):
        if conversations.conversation(chat, session.place, session.sender) == mine:
            runs.close_session(chat, runner, "new session started")
    conversations.forget_sessions(chat, mine)
    chat.announce(Clearing(said, is_new=True))
    is_personal = not mine.endswith("//")
    scope = (
        "you in this chat" if is_personal else "this topic" if said.place.thread_id else "this chat"
    )
    unused = "\nThe words after /new were not run; send them by themselves." * bool(arguments)
    return f"🧹 {'cancelled run and ' * bool(stopped)}cleared stored sessions for {scope}.{unused}"


def shell(chat: Chat, said: Said, command: str) -> None:
    if not command:
        raise RefusalError("usage: /shell <command>, such as /shell git status")
    if long_commands.was_cut(said):  # nobody knows what stood at the cut, and a guess could do harm
        raise RefusalError("Not run: that command is longer than one message. Send it as a script.")
    prompt = routing.compose(chat, said.but(text=""), engine="shell")
    runs.start(chat, prompt.but(text=directives.as_typed(command)))


def follow_up(mode: str, chat: Chat, said: Said, words: str) -> str | None:
    if words:
        prompt, steers = routing.compose(chat, said.but(text=words)), mode == "steer"
        window.add(chat, said, prompt.but(steer=steers), has_own_mode=steers != prompt.steer)
        return None
    FOLLOW_UP.set(Here.of(chat, said), mode)
    effect = "join the current run" if mode == "steer" else "wait for the current run to end"
    return f"↪️ Follow-up mode: {mode}. Messages sent during a run now {effect}."


def _cancel_turn(chat: Chat, turn_id: str) -> bool:
    if turn_id in chat.runs:
        runs.cancel(chat, turn_id)
        return True
    drafts = window.drop(chat, lambda prompt: prompt.id == turn_id)
    for draft in drafts:
        chat.post(draft.prompt.dropped("", head=f"cancelled · {draft.prompt.options.engine}"))
    return bool(drafts)


def _turn_that_asks(chat: Chat, said: Said) -> str:
    """The one whose approval or question `said` replies to."""
    requests = (Chosen.of(data, said) for data in (said.replied.buttons if said.replied else ()))
    runners = {request.runner for request in requests if request}
    return next((key for key, r in chat.runs.items() if r.has_begun and r.runner in runners), "")


def _is_here(place: Place, here: Place) -> bool:
    return (place.thread_id, place.client) == (here.thread_id, here.client)


def _is_bare(arguments: str) -> bool:
    return not arguments


FEATURE = Feature(
    commands=(
        Command("cancel", "stop the current run", cancel, drops_window=True),
        Command("new", "start a fresh session", new, drops_window=True),
        Command("shell", "run a shell command", shell, needs_admin=always),
        Command("steer", "add to the current run", partial(follow_up, "steer"), _is_bare),
        Command("queue", "wait for the current run", partial(follow_up, "queue"), _is_bare),
    ),
    taps=(Tap("cancel", cancel_by_button),),
)
