"""/usage, /stats, /health and /export, and what becomes of a prompt over the daily budget."""

from actors.chat import runs
from actors.chat.chat import Chat
from actors.chat.choices import Here
from actors.chat.commands.sessions import taken_over
from actors.chat.feature import EXPIRED, Command, Feature, RefusalError, Tap
from actors.chat.state import Offer
from actors.system.store import keep_newest
from messages.base import BUDGET, Frozen, short_id
from messages.incoming import Said, Tapped
from messages.meters import ONCE, AskExport, AskStats, AskUsage, CheckLogins, OverBudget
from messages.screen import Button, Remove
from messages.watch import AskHealth

OFFER_SECONDS = 86400.0
KEPT_NOTICES = 200
SKIPPED_TRIGGERS = ("cron", "webhook", "loop")  # nobody is there to tap a button
PERIODS = ("today", "week", "all")


class Noticed(Frozen):
    until: float = 0


def usage(chat: Chat, said: Said, arguments: str) -> None:
    if arguments.lower() not in ("", "debug"):
        raise RefusalError("usage: /usage [debug]")
    info = Here.of(chat, said).engine
    about = {"engine": info.name, "title": info.title, "quota_url": info.quota_url}
    chat.post(AskUsage(said=said, debug=bool(arguments), **about))


def stats(chat: Chat, said: Said, arguments: str) -> None:
    words = arguments.lower().split()
    if words == ["auth"]:
        chat.post(CheckLogins(id=said.id, said=said))
        return
    engines = [word for word in words if word in chat.agent_names]
    periods = [word for word in words if word in PERIODS]
    if len(engines[:1] + periods[:1]) != len(words):
        raise RefusalError("usage: /stats [engine] [today | week | all], or /stats auth")
    engine, period = next(iter(engines), None), next(iter(periods), "today")
    chat.post(AskStats(said=said, engine=engine).but(period=period))


def health(chat: Chat, said: Said, _arguments: str) -> None:
    chat.post(AskHealth(said=said), BUDGET)


def export(chat: Chat, said: Said, arguments: str) -> None:
    if arguments.lower() not in ("", "md", "json"):
        raise RefusalError("usage: /export [md | json]")
    chat.post(AskExport(said=said, as_json=arguments.lower() == "json"))


def refuse(chat: Chat, over: OverBudget) -> None:
    prompt, words = over.prompt, over.words
    if not (prompt.trigger and prompt.trigger.startswith(SKIPPED_TRIGGERS)):
        show = prompt.dropped(f"{words} This was not run. The budget resets at midnight.")
        offer_id = ONCE + short_id(prompt.id)
        chat.offer(offer_id, Offer(key=show.key, prompt=prompt.but(received_at=chat.now)))
        chat.post(show.but(buttons=((Button(label="Run anyway", data=f"anyway:{offer_id}"),),)))
        return
    noticed = chat.table("budget_notices", Noticed)
    show = prompt.dropped(f"{words} {prompt.trigger} is skipped until midnight.")
    if chat.now >= noticed.get(prompt.trigger, Noticed()).until:
        noticed[prompt.trigger] = Noticed(until=over.day.until)
        keep_newest(noticed, KEPT_NOTICES)
        chat.post(show)
        return
    chat.post(Remove(key=show.key, place=prompt.place))
    if isinstance(announcement := prompt.reply_to, str):
        chat.post(Remove(key=announcement, place=prompt.place))


def run_anyway(chat: Chat, tap: Tapped, offer_id: str) -> str:
    offer = chat.offers.get(offer_id, Offer(key=None))
    if not (offer.prompt and offer.key) or chat.now > offer.prompt.received_at + OFFER_SECONDS:
        return EXPIRED
    runs.start(chat, taken_over(chat, tap, offer.prompt).but(id=offer_id, steer=False))
    del chat.offers[offer_id]
    chat.post(Remove(key=offer.key, place=tap.place))
    return "Running once"


FEATURE = Feature(
    commands=(
        Command("usage", "show the quota and the last run's usage", usage),
        Command("stats", "show runs and costs", stats),
        Command("health", "show the machine and the bridge", health),
        Command("export", "send the latest session as a file", export),
    ),
    taps=(Tap("anyway", run_anyway),),
    listeners={OverBudget: refuse},
)
