"""The buttons that start a run once: Run, Continue, and Run anyway past the daily budget."""

from actors.chat import dispatch, routing, runs
from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Feature, Tap
from actors.chat.options import Context, options_for
from actors.chat.state import Offer, put_newest
from messages.base import Frozen, short_id
from messages.incoming import Tapped
from messages.meters import ONCE, OverBudget
from messages.runs import Prompt
from messages.screen import Amend, Button, Remove

OFFER_SECONDS = 86400.0
KEPT_NOTICES = 200
SKIPPED_TRIGGERS = ("cron", "webhook", "loop")  # nobody is there to tap a button


class Noticed(Frozen):
    until: float = 0


def take_offer(chat: Chat, tap: Tapped, offer_id: str) -> str:
    if not (offer := chat.offers.get(offer_id)):
        return EXPIRED
    if offer.said:
        for said in (offer.said, *offer.album):
            dispatch.hear(chat, said.but(sent_at=chat.now), may_answer=False)
    elif offer.prompt:
        runs.start(chat, _taken_over(chat, tap, offer.prompt))
    del chat.offers[offer_id]
    if offer.key:
        chat.post(Amend(key=offer.key, place=tap.place, label="offer", clears_buttons=True))
    return "Running once"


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
        put_newest(noticed, prompt.trigger, Noticed(until=over.day.until), KEPT_NOTICES)
        chat.post(show)
        return
    chat.post(Remove(key=show.key, place=prompt.place))
    if isinstance(announcement := prompt.reply_to, str):
        chat.post(Remove(key=announcement, place=prompt.place))


def run_anyway(chat: Chat, tap: Tapped, offer_id: str) -> str:
    offer = chat.offers.get(offer_id, Offer(key=None))
    if not (offer.prompt and offer.key) or chat.now > offer.prompt.received_at + OFFER_SECONDS:
        return EXPIRED
    runs.start(chat, _taken_over(chat, tap, offer.prompt).but(id=offer_id, steer=False))
    del chat.offers[offer_id]
    chat.post(Remove(key=offer.key, place=tap.place))
    return "Running once"


def _taken_over(chat: Chat, tap: Tapped, prompt: Prompt) -> Prompt:
    """Whoever taps is there to attend it, under today's settings."""
    old = prompt.options
    context = Context.of(old)
    routing.require_runnable(chat, old.engine, context)
    return prompt.but(
        id=short_id(prompt.id, tap.id),
        options=options_for(chat, prompt.place, old.engine, context),
        sender=tap.sender,
        received_at=chat.now,
        unattended=False,
        is_captured=False,
    )


FEATURE = Feature(
    taps=(Tap("run", take_offer), Tap("anyway", run_anyway)),
    listeners={OverBudget: refuse},
)
