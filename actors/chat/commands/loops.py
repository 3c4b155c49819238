"""Loops: the schedules that agents ask for. The bridge runs them, so they outlive a process."""

from actors.chat import later
from actors.chat.chat import Chat
from actors.chat.feature import Accepted, Clearing, Feature, RefusalError
from actors.chat.later import Plan
from actors.chat.state import put_newest
from actors.guards.mentions import defuse_mentions
from actors.system.logs import log
from config import cron
from messages.base import Frozen, short_id
from messages.phrases import clipped, counted
from messages.schedules import (
    WAKE_UP_LIMIT,
    LoopAnswered,
    Rang,
    StartLoop,
    StopLoop,
    Timer,
    TimerEnded,
    WakeUpLeft,
)

HOUR, DAY = 3600, 86400
KEPT_CHAINS = 100


class Chain(Frozen):
    """The wake-ups that the bridge has run for a session since someone last wrote to it."""

    length: int = 0
    began_at: float


def start(chat: Chat, asked: StartLoop) -> None:
    try:
        later.require_room(chat, asked.place, "loop")
        when = cron.in_words(asked.cron)
    except (RefusalError, ValueError) as error:
        _answer(chat, asked, f"Nothing was scheduled: {error}")
        return
    limits, key = asked.prompt.options.loop, f"loop:{asked.id}"
    seconds = limits.expiry_days * DAY
    if not asked.once:
        seconds = min(seconds, limits.max_total_duration_hours * HOUR)
    timer = Timer(
        key=key, place=asked.place, cron=asked.cron, once=asked.once, until=chat.now + seconds
    )
    later.add(chat, Plan(prompt=asked.prompt.but(trigger=key)), timer)
    times = "once" if asked.once else f"at most {counted(limits.max_iterations, 'time')}"
    words = (
        f"Scheduled as {asked.id}. The bridge runs this job in your place, {times} within "
        f"{seconds / HOUR:g} hours, so this is a success: do not try again. CronList will not "
        "show it. CronDelete with that id stops it, even though it reports no such job."
    )
    _answer(chat, asked, words, f"🔁 Loop scheduled: {timer.when if asked.once else when}")


def stop(chat: Chat, asked: StopLoop) -> None:
    plan = later.plans(chat).get(key := f"loop:{asked.id}")
    if plan and plan.prompt.session.runner == asked.session.runner:
        later.drop(chat, key)
        _say_ended(chat, key, plan, "stopped by the agent")


def back_up(chat: Chat, left: WakeUpLeft) -> None:
    if left.place.client:
        return
    chains, limits = chat.table("wake_chains", Chain), left.prompt.options.loop
    chain = chains.get(left.prompt.to) or Chain(began_at=chat.now)
    is_too_old = left.at > chain.began_at + limits.max_total_duration_hours * HOUR
    if chain.length >= limits.max_iterations or is_too_old:
        later.tell(chat, f"loop:{left.id}", left.place, WAKE_UP_LIMIT)
        return
    put_newest(chains, left.prompt.to, chain.but(length=chain.length + 1), KEPT_CHAINS)
    until = chat.now + limits.expiry_days * DAY
    timer = Timer(key=f"loop:{left.id}", place=left.place, at=left.at, once=True, until=until)
    later.add(chat, Plan(prompt=left.prompt.but(trigger=timer.key), runs=chain.length), timer)


def break_chain(chat: Chat, accepted: Accepted) -> None:
    if not accepted.prompt.trigger:
        chat.table("wake_chains", Chain).pop(accepted.prompt.to, None)


def iterate(chat: Chat, rang: Rang) -> None:
    plans = later.plans(chat)
    if not rang.key.startswith("loop:") or not (plan := plans.get(rang.key)):
        return
    if plan.last_run in chat.runs:
        log.info("loop.skipped", loop=rang.key)
        return
    number, limit = plan.runs + 1, plan.prompt.options.loop.max_iterations
    run_id = short_id(rang.key, number)
    plans[rang.key] = plan.but(runs=number, last_run=run_id)
    heading = f"⏰ /loop · iter {number}{'' if rang.is_last else f'/{limit}'}"
    if rang.is_last or number >= limit:
        later.drop(chat, rang.key)
    if number >= limit:
        heading += " · the loop ends with this one"
    words = defuse_mentions(plan.prompt.text, plan.prompt.options.folder)  # the agent wrote them
    prompt = plan.prompt.but(text=f"Loop iteration {number}: {words}")
    later.run(chat, plan.but(prompt=prompt), run_id, heading)


def end(chat: Chat, ended: TimerEnded) -> None:
    if ended.key.startswith("loop:") and (plan := later.plans(chat).pop(ended.key, None)):
        log.info("loop.expired" if ended.has_expired else "loop.deleted", loop=ended.key)
        _say_ended(chat, ended.key, plan, "time limit reached" if ended.has_expired else "deleted")


def clear(chat: Chat, clearing: Clearing) -> None:
    loops = later.of_kind(chat, "loop")
    keys = [key for key, plan in loops.items() if later.is_cleared(chat, plan, clearing)]
    for key in keys:
        later.drop(chat, key)
        if clearing.is_new:
            _say_ended(chat, key, loops[key], "new session started")
    if keys:
        clearing.stopped.append(counted(len(keys), "active loop"))


def _say_ended(chat: Chat, key: str, plan: Plan, reason: str) -> None:
    after, about = counted(plan.runs, "iteration"), clipped(plan.prompt.text, 80)
    later.tell(chat, key, plan.prompt.place, f"⏰ Loop ended after {after} ({reason}): {about}")


def _answer(chat: Chat, asked: StartLoop, words: str, note: str = "") -> None:
    chat.post(
        LoopAnswered(runner=asked.runner, request_id=asked.request_id, words=words, note=note)
    )


FEATURE = Feature(
    listeners={
        StartLoop: start,
        StopLoop: stop,
        WakeUpLeft: back_up,
        Accepted: break_chain,
        Rang: iterate,
        TimerEnded: end,
        Clearing: clear,
    }
)
