"""Runs that crons, webhooks and `untether send` start. A burst of them waits its turn."""

from collections.abc import MutableMapping

from actors.chat import contexts, later, routing
from actors.chat.chat import Chat
from actors.chat.feature import Clearing, Feature, RefusalError
from actors.chat.options import options_for
from actors.chat.prefs import EnginePrefs
from actors.chat.runs import BACKLOG
from actors.chat.state import put_newest
from actors.guards.mentions import defuse_mentions
from messages.phrases import clipped, counted
from messages.runs import Prompt, SessionRef, TurnFinished
from messages.schedules import AskRun, SentRun, Triggered

AT_ONCE = 20  # unattended runs in a chat, which leaves room for what people ask
MAX_WAITING = 1000
KEPT_SENT = 200


def arrive(chat: Chat, run: Triggered) -> None:
    waiting = _waiting(chat)
    count = len(waiting)
    if run.client or (not count and _has_room(chat)):
        _start(chat, run)
    elif count >= MAX_WAITING:
        full = RefusalError(f"🛑 Not run: {MAX_WAITING} triggered runs are waiting already.")
        later.report_refusal(chat, run.id, run.place, _heading(run), full)
    else:
        if not count:
            words = f"⏳ This chat is busy, so {run.trigger} and later triggers wait their turn."
            later.tell(chat, f"waiting:{run.id}", run.place, words)
        # A cron that fires again while it waits runs once.
        waiting[run.trigger if run.trigger.startswith("cron:") else run.id] = run


def due(chat: Chat) -> float | None:
    may_start = _waiting(chat) and not later.trigger_state(chat).is_paused and _has_room(chat)
    return chat.now if may_start else None


def start_waiting(chat: Chat) -> None:
    while due(chat) is not None:
        _start(chat, _waiting(chat).pop(next(iter(_waiting(chat)))))


def clear(chat: Chat, clearing: Clearing) -> None:
    waiting = _waiting(chat)
    keys = [key for key, run in waiting.items() if later.is_at(chat, run.place, clearing.said)]
    if keys and not clearing.is_new:
        for key in keys:
            del waiting[key]
        clearing.stopped.append(counted(len(keys), "waiting triggered run"))


def finish(chat: Chat, finished: TurnFinished) -> None:
    if sent := chat.table("sent_runs", SentRun).get(finished.turn_id):
        _tell_terminal(chat, sent.but(finished=finished))


def tell_again(chat: Chat, asked: AskRun) -> None:
    unknown = SentRun(refusal="the bridge no longer knows that run", **dict(asked))
    sent = chat.table("sent_runs", SentRun).get(asked.id, unknown)
    _tell_terminal(chat, sent.but(client=asked.client))


def _waiting(chat: Chat) -> MutableMapping[str, Triggered]:
    return chat.table("waiting_triggers", Triggered)


def _has_room(chat: Chat) -> bool:
    under_way = sum(run.prompt.unattended for run in chat.runs.values())
    return under_way < AT_ONCE and BACKLOG not in chat.flags


def _heading(run: Triggered) -> str:
    headings = {"cron": f"⏰ Scheduled: {run.trigger}", "webhook": f"⚡ Trigger: {run.trigger}"}
    kind = run.trigger.partition(":")[0]
    return headings.get(kind) or f"💻 From the terminal: {clipped(run.text, 500)}"


def _start(chat: Chat, run: Triggered) -> None:
    refused = None
    try:
        later.launch(chat, _prompt(chat, run), _heading(run))
    except RefusalError as refusal:
        refused = str(refusal)
        if not run.client:
            later.report_refusal(chat, run.id, run.place, _heading(run), refusal)
    if run.client:
        _tell_terminal(
            chat, SentRun(id=run.id, place=run.place, client=run.client, refusal=refused)
        )


def _prompt(chat: Chat, run: Triggered) -> Prompt:
    context = contexts.context_for(chat, run.project)
    routing.require_runnable(chat, run.engine, context)
    engine = chat.config.engine(run.engine)
    mode = engine.old_modes.get(run.permission_mode or "", run.permission_mode)
    if not engine.is_agent:
        raise RefusalError(f"error: `{engine.name}` is not an agent")
    if mode not in (None, *engine.modes):
        raise RefusalError(f"error: for {engine.name}, use one of {', '.join(engine.modes)}")
    overrides = EnginePrefs(permission_mode=mode, model=run.model, reasoning=run.reasoning)
    return Prompt(
        id=run.id,
        place=run.place,
        session=SessionRef(engine=run.engine, folder=context.folder, origin=run.id),
        options=options_for(chat, run.place, run.engine, context, overrides),
        text=defuse_mentions(run.text, context.folder, run.template or run.text),
        trigger=run.trigger,
        unattended=not run.client,
    )


def _tell_terminal(chat: Chat, sent: SentRun) -> None:
    put_newest(chat.table("sent_runs", SentRun), sent.id, sent, KEPT_SENT)
    chat.post(sent, sent.client)


FEATURE = Feature(
    listeners={Triggered: arrive, TurnFinished: finish, AskRun: tell_again, Clearing: clear},
    due=due,
    tick=start_waiting,
)
