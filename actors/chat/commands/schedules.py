"""/at and /cron, and what happens when their time comes."""

import re
from datetime import timedelta

from actors.chat import later, replies, routing
from actors.chat.chat import Chat
from actors.chat.dispatch import STALE_SECONDS
from actors.chat.feature import Clearing, Command, Feature, RefusalError, always
from actors.chat.later import Plan
from actors.chat.state import Offer
from config import cron
from messages.base import short_id
from messages.content import text
from messages.incoming import Said
from messages.phrases import clipped, counted, duration
from messages.schedules import Manage, Rang, RunLater, Timer, TimerEnded, dated, local_time
from messages.screen import Button, Show

MIN_DELAY, MAX_DELAY = 60, 24 * 3600
SECONDS = {"s": 1, "m": 60, "h": 3600}
AT_USAGE = (
    "usage: /at <when> <prompt>, such as /at 30m check the build, or /at 14:30 check the build. "
    "A delay is from 60s to 24h."
)
CRON_USAGE = (
    "usage: /cron <minute hour day month weekday> <prompt>, "
    "such as /cron 0 9 * * 1-5 summarise yesterday's commits"
)


def at(chat: Chat, said: Said, arguments: str) -> str:
    if not (found := re.fullmatch(r"(\S+)\s+(.+)", arguments, re.DOTALL)):
        raise RefusalError(AT_USAGE)
    when, timezone = found[1].lower(), chat.config.triggers.default_timezone
    moment = _on_the_clock(when, chat.now, timezone) or chat.now + _delay(when)
    timer = Timer(key=_key("at", said), place=said.place, at=moment, timezone=timezone, once=True)
    later.add(chat, _plan(chat, said, found[2], timer), timer)
    delay = duration(moment - chat.now).removesuffix(" 00s").removesuffix(" 00m")
    return (
        f"⏳ Scheduled: will run in {delay} ({dated(moment, timezone)}).\n"
        "Cancel it with /cancel, or in /schedules."
    )


def add_cron(chat: Chat, said: Said, arguments: str) -> None:
    count = 1 if arguments.startswith("@") else len(cron.UNITS)
    *fields, words = arguments.split(maxsplit=count) or [""]
    if len(fields) < count:
        raise RefusalError(CRON_USAGE)
    try:
        cron.parse(expression := " ".join(fields))
    except ValueError as error:
        raise RefusalError(f"❌ Bad schedule: {error}.\n{CRON_USAGE}") from None
    timezone = chat.config.triggers.default_timezone
    timer = Timer(key=_key("cron", said), place=said.place, cron=expression, timezone=timezone)
    later.add(chat, _plan(chat, said, words, timer), timer)
    # Only the scheduler knows when it first runs, so the reply waits for its list.
    chat.post(Manage(key=timer.key, chat_id=said.place.chat_id, context=said))


def run_later(chat: Chat, asked: RunLater) -> None:
    key, timezone = (
        f"at:{short_id(asked.prompt.id, asked.at)}",
        chat.config.triggers.default_timezone,
    )
    timer = Timer(key=key, place=asked.place, at=asked.at, timezone=timezone, once=True)
    later.add(chat, Plan(prompt=asked.prompt), timer)


def ring(chat: Chat, rang: Rang) -> None:
    plans, run_id = later.plans(chat), short_id(rang.key, rang.due_at)
    if rang.key.startswith("loop:") or not (plan := plans.get(rang.key)):
        return
    if not rang.is_last:
        later.run(chat, plan, run_id, f"⏰ Scheduled: {rang.key}")
        return
    del plans[rang.key]
    if chat.now - rang.due_at > STALE_SECONDS:
        _offer(chat, plan, run_id, chat.now - rang.due_at)
    else:
        later.run(
            chat, plan, run_id, f"⏰ Running scheduled prompt: {clipped(plan.prompt.text, 200)}"
        )


def forget(chat: Chat, ended: TimerEnded) -> None:
    if not ended.key.startswith("loop:"):
        later.plans(chat).pop(ended.key, None)


def clear(chat: Chat, clearing: Clearing) -> None:
    """/new drops only those that would continue one of the sessions that it forgets."""
    keys = [
        key
        for key, plan in later.of_kind(chat, "at").items()
        if later.is_cleared(chat, plan, clearing) and not (clearing.is_new and plan.is_fresh)
    ]
    for key in keys:
        later.drop(chat, key)
    if keys:
        clearing.stopped.insert(0, counted(len(keys), "pending /at run"))


def _key(kind: str, said: Said) -> str:
    return f"{kind}:{short_id(said.place.chat_id, said.id)[:8]}"


def _plan(chat: Chat, said: Said, words: str, timer: Timer) -> Plan:
    later.require_room(chat, said.place, timer.kind)
    prompt = routing.compose(chat, said.but(text=words, replied=None))
    prompt = prompt.but(trigger=timer.key, unattended=bool(timer.cron))
    quotation = replies.quotation(chat, said, prompt.options.folder)
    return Plan(prompt=prompt, is_fresh=True, quotation=quotation)


def _delay(when: str) -> int:
    terms = re.findall(r"([0-9]{1,6})([smh])", when)
    seconds = sum(int(number) * SECONDS[unit] for number, unit in terms)
    if "".join(map("".join, terms)) != when or not MIN_DELAY <= seconds <= MAX_DELAY:
        raise RefusalError(AT_USAGE)
    return seconds


def _on_the_clock(when: str, now: float, timezone: str | None) -> float | None:
    """The next time that the clock shows `when`."""
    if not (found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", when)):
        return None
    clock = local_time(now, timezone)
    today = clock.replace(hour=int(found[1]), minute=int(found[2]), second=0, microsecond=0)
    return (today if today.timestamp() > now else today + timedelta(days=1)).timestamp()


def _offer(chat: Chat, plan: Plan, run_id: str, late_by: float) -> None:
    key, prompt = f"late:{run_id}", later.prompt_of(chat, plan, run_id)
    chat.offer(run_id, Offer(key=key, prompt=prompt.but(trigger=None)))
    what = clipped(plan.prompt.text, 200)
    words = f"⏸ This was due {duration(late_by)} ago, and has not run: {what}"
    buttons = ((Button(label="▶️ Run", data=f"run:{run_id}"),),)
    chat.post(Show(key=key, place=prompt.place, body=text(words), buttons=buttons))


FEATURE = Feature(
    commands=(
        Command("at", "run a prompt later", at),
        Command("cron", "run a prompt on a schedule", add_cron, needs_admin=always),
    ),
    listeners={RunLater: run_later, Rang: ring, TimerEnded: forget, Clearing: clear},
)
