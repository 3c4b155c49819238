"""Runs that crons, webhooks and `untether send` start, and what the chat says about triggers."""

from collections import defaultdict
from collections.abc import Collection

from actors.chat import later, routing
from actors.chat.chat import Chat
from actors.chat.feature import Feature, Greeting, Pinged, RefusalError
from actors.chat.options import options_for
from actors.chat.prefs import EnginePrefs
from actors.chat.state import Flag
from actors.system.logs import log
from actors.system.store import keep_newest
from config import cron
from config.targets import auto_denied, line_to_add, target_of
from config.triggers import CronTrigger, Trigger
from messages.base import Place
from messages.content import text
from messages.phrases import clipped, counted
from messages.runs import Prompt, SessionRef, TurnFinished
from messages.schedules import AskRun, RequestDenied, SentRun, Triggered, TriggersChanged
from messages.screen import Amend

KEPT_SENT = 200
MAX_NAMED = 10


def start(chat: Chat, run: Triggered) -> None:
    kind = run.trigger.partition(":")[0]
    heading = {
        "cron": f"⏰ Scheduled: {run.trigger}",
        "webhook": f"⚡ Trigger: {run.trigger}",
    }.get(kind, f"💻 From the terminal: {clipped(run.text, 500)}")
    refused = None
    try:
        later.launch(chat, _prompt(chat, run), heading)
    except RefusalError as refusal:
        refused = str(refusal)
        if not run.client:
            later.report_refusal(chat, run.id, run.place, heading, refusal)
    if run.client:
        _tell_terminal(
            chat, SentRun(id=run.id, place=run.place, client=run.client, refusal=refused)
        )


def finish(chat: Chat, finished: TurnFinished) -> None:
    if sent := chat.table("sent_runs", SentRun).get(finished.turn_id):
        _tell_terminal(chat, sent.but(finished=finished))


def tell_again(chat: Chat, asked: AskRun) -> None:
    unknown = SentRun(refusal="the bridge no longer knows that run", **dict(asked))
    sent = chat.table("sent_runs", SentRun).get(asked.id, unknown)
    _tell_terminal(chat, sent.but(client=asked.client))


def advise(chat: Chat, denied: RequestDenied) -> None:
    log.warning("permission.unattended_deny", trigger=denied.trigger, tool=denied.tool)
    if (flag := f"advised:{denied.trigger}") in chat.flags:
        return
    chat.flags[flag] = Flag()
    engine = chat.config.engine(denied.engine)
    fix = "choose a mode that never asks in /config"
    if denied.trigger in chat.config.triggers.active:
        fix = f"give this trigger {line_to_add(engine)}"
    if denied.tool == "plan" and "plan-auto" in engine.modes:
        fix += ' (or "plan-auto", which approves only the plan)'
    words = f"💡 Nobody was there to approve {denied.tool}. To let it work unasked, {fix}."
    chat.post(Amend(key=denied.key, place=denied.place, label="unattended", line=text(words)))


def note_state(chat: Chat, news: TriggersChanged) -> None:
    chat.table("triggers", TriggersChanged)["state"] = news


def greet(chat: Chat, greeting: Greeting) -> None:
    if not chat.config.triggers.enabled:
        return
    state, active = _state(chat), chat.config.triggers.active
    spent = [key for key in state.spent if key in active]
    notes = [counted(len(spent), "spent one-shot")] * bool(spent) + ["paused"] * state.is_paused
    counts = _counts([trigger for key, trigger in active.items() if key not in spent]) or "none"
    greeting.facts["triggers"] = f"{counts} ({', '.join(notes)})" if notes else counts
    by_line = defaultdict[str, list[str]](list)
    for key, line in auto_denied(chat.config):
        by_line[line] += [key] * (key not in spent)
    greeting.facts["unattended approvals (auto-denied)"] = "; ".join(
        f"{_some(keys)} — to allow commands, add {line}" for line, keys in by_line.items() if keys
    )


def ping(chat: Chat, pinged: Pinged) -> None:
    config, state = chat.config, _state(chat)
    here = [
        trigger
        for key, trigger in config.triggers.active.items()
        if target_of(config, trigger).chat_id == pinged.said.place.chat_id
        and key not in state.spent
    ]
    crons = [trigger for trigger in here if isinstance(trigger, CronTrigger)]
    if state.is_paused:
        pinged.lines.append("⏸ triggers paused")
    elif here:
        timezone = crons and (crons[0].timezone or config.triggers.default_timezone)
        words = crons and f"{cron.in_words(crons[0].schedule)} {timezone or ''}".strip()
        detail = f" ({crons[0].id}, {words})" if len(crons) == 1 else ""
        pinged.lines.append(f"⏰ triggers: {_counts(here, detail)}")


def _prompt(chat: Chat, run: Triggered) -> Prompt:
    context = routing.context_for(chat, run.project)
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
        text=run.text,
        trigger=run.trigger,
        unattended=not run.client,
    )


def _tell_terminal(chat: Chat, sent: SentRun) -> None:
    table = chat.table("sent_runs", SentRun)
    table[sent.id] = sent
    keep_newest(table, KEPT_SENT)
    chat.post(sent, sent.client)


def _state(chat: Chat) -> TriggersChanged:
    return chat.table("triggers", TriggersChanged).get("state") or TriggersChanged(place=Place())


def _counts(triggers: Collection[Trigger], about_crons: str = "") -> str:
    crons = sum(trigger.kind == "cron" for trigger in triggers)
    counts = [counted(crons, "cron") + about_crons] * bool(crons)
    return ", ".join(counts + [counted(len(triggers) - crons, "webhook")] * (len(triggers) > crons))


def _some(keys: list[str]) -> str:
    more = len(keys) - MAX_NAMED
    return ", ".join(keys[:MAX_NAMED]) + f" and {more} more, which doctor lists" * (more > 0)


FEATURE = Feature(
    listeners={
        Triggered: start,
        TurnFinished: finish,
        AskRun: tell_again,
        RequestDenied: advise,
        TriggersChanged: note_state,
        Greeting: greet,
        Pinged: ping,
    }
)
