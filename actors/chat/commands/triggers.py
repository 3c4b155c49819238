"""What the chat says about triggers."""

from collections import defaultdict
from collections.abc import Collection

from actors.chat import later
from actors.chat.chat import Chat
from actors.chat.feature import Feature, Greeting, Pinged
from actors.chat.state import Flag
from actors.system.logs import log
from config import cron
from config.targets import auto_denied, line_to_add, target_of
from config.triggers import CronTrigger, Trigger
from messages.content import text
from messages.phrases import counted
from messages.schedules import RequestDenied, TriggersChanged
from messages.screen import Amend

MAX_NAMED = 10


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
    state, active = later.trigger_state(chat), chat.config.triggers.active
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
    config, state = chat.config, later.trigger_state(chat)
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


def _counts(triggers: Collection[Trigger], about_crons: str = "") -> str:
    crons = sum(trigger.kind == "cron" for trigger in triggers)
    counts = [counted(crons, "cron") + about_crons] * bool(crons)
    return ", ".join(counts + [counted(len(triggers) - crons, "webhook")] * (len(triggers) > crons))


def _some(keys: list[str]) -> str:
    more = len(keys) - MAX_NAMED
    return ", ".join(keys[:MAX_NAMED]) + f" and {more} more, which doctor lists" * (more > 0)


FEATURE = Feature(
    listeners={
        RequestDenied: advise,
        TriggersChanged: note_state,
        Greeting: greet,
        Pinged: ping,
    }
)
