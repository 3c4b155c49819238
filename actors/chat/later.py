"""The prompts that a chat has put off: /at runs, its own crons, and its agents' loops."""

from collections.abc import MutableMapping

from actors.chat import contexts, conversations, routing, runs
from actors.chat.chat import Chat
from actors.chat.feature import Clearing, RefusalError
from actors.chat.options import Context, options_for
from config.targets import current_id
from messages.base import Frozen, Place
from messages.content import Piece, text
from messages.incoming import Said
from messages.runs import Prompt
from messages.schedules import DropTimer, SetTimer, Timer, TriggersChanged
from messages.screen import Show

LIMITS = {"at": (20, "pending /at runs"), "cron": (50, "crons"), "loop": (20, "loops")}


class Plan(Frozen):
    prompt: Prompt
    is_fresh: bool = False  # each run has a new session, instead of the prompt's
    quotation: str = ""  # of the message that it was scheduled in reply to
    runs: int = 0
    last_run: str = ""


def plans(chat: Chat) -> MutableMapping[str, Plan]:
    """By the keys of their timers."""
    return chat.table("plans", Plan)


def of_kind(chat: Chat, kind: str) -> dict[str, Plan]:
    return {key: plans(chat)[key] for key in plans(chat) if key.startswith(f"{kind}:")}


def trigger_state(chat: Chat) -> TriggersChanged:
    return chat.table("triggers", TriggersChanged).get("state") or TriggersChanged(place=Place())


def require_room(chat: Chat, place: Place, kind: str) -> None:
    if place.client:
        raise RefusalError("This terminal may be gone by then; schedule it from Telegram.")
    limit, what = LIMITS[kind]
    if len(of_kind(chat, kind)) >= limit:
        raise RefusalError(f"❌ This chat has {limit} {what} already; delete some in /schedules.")


def add(chat: Chat, plan: Plan, timer: Timer) -> None:
    prompt = plan.prompt
    plans(chat)[timer.key] = plan
    about = {"text": prompt.text, "project": prompt.options.project}
    chat.post(SetTimer(timer=timer.but(engine=prompt.options.engine, **about)))


def drop(chat: Chat, key: str) -> None:
    del plans(chat)[key]
    chat.post(DropTimer(key=key))


def tell(chat: Chat, key: str, place: Place, words: Piece) -> None:
    chat.post(Show(key=key, place=place, body=text(words), silent=True, trim=True))


def launch(chat: Chat, prompt: Prompt, heading: Piece) -> None:
    """Announce a run that nobody has typed, and start it as a reply. Raises RefusalError."""
    key = f"announcement:{prompt.id}"
    routing.require_runnable(chat, prompt.options.engine, Context.of(prompt.options))
    # It does not become the chat's session, so only that line lets a reply continue it.
    shows_resume = bool(prompt.trigger) or prompt.options.show_resume_line
    options = prompt.options.but(show_resume_line=shows_resume)
    tell(chat, key, prompt.place, heading)
    runs.start(chat, prompt.but(options=options, reply_to=key, received_at=chat.now))


def run(chat: Chat, plan: Plan, run_id: str, heading: str) -> None:
    """Under the settings of today."""
    prompt, old = prompt_of(chat, plan, run_id), plan.prompt.options
    try:
        context = Context.of(old)
        if plan.is_fresh and old.project:  # it may have moved, or have another branch checked out
            context = contexts.context_for(chat, old.project, old.branch)
            prompt = prompt.but(session=prompt.session.but(folder=context.folder))
        options = options_for(chat, prompt.place, old.engine, context)
        if prompt.unattended and not plan.is_fresh:  # it carries on under its trigger's overrides
            options = options.but(mode=old.mode, model=old.model, reasoning=old.reasoning)
        launch(chat, prompt.but(options=options), heading)
    except RefusalError as refusal:
        report_refusal(chat, run_id, prompt.place, heading, refusal)


def prompt_of(chat: Chat, plan: Plan, run_id: str) -> Prompt:
    prompt = plan.prompt
    session = prompt.session.but(id=None, origin=run_id) if plan.is_fresh else prompt.session
    place = prompt.place.but(chat_id=current_id(chat.config, prompt.place.chat_id))
    words = f"{prompt.text}\n\n{plan.quotation}".rstrip()
    return prompt.but(id=run_id, place=place, session=session, text=words, steer=False)


def report_refusal(
    chat: Chat, run_id: str, place: Place, heading: str, refusal: RefusalError
) -> None:
    body = text(f"{heading}\n{refusal}")
    chat.post(Show(key=f"announcement:{run_id}", place=place, body=body, trim=True))


def is_cleared(chat: Chat, plan: Plan, clearing: Clearing) -> bool:
    """/cancel reaches a whole chat or topic, and /new only the sender's conversation in it."""
    prompt, said = plan.prompt, clearing.said
    owners = (conversations.conversation(chat, each.place, each.sender) for each in (prompt, said))
    return is_at(chat, prompt.place, said) and (not clearing.is_new or len(set(owners)) == 1)


def is_at(chat: Chat, stored: Place, said: Said) -> bool:
    return stored.but(chat_id=current_id(chat.config, stored.chat_id)) == said.place
