"""/schedules, and the Triggers page of /config. Both are drawn from the scheduler's list."""

from typing import Any

from actors.chat import later, screens
from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Command, Feature, RefusalError, Tap
from actors.chat.screens import Screen
from config.targets import target_of
from messages.base import short_id
from messages.content import Content, Piece, bold, lines, paragraphs, text
from messages.incoming import Said, Tapped
from messages.phrases import clipped, dotted, duration
from messages.schedules import PAGE_SIZE, Listed, Manage, Schedule, last_page
from messages.screen import Button

TOASTS = {"fire": "Running now", "pause": "Paused", "resume": "Resumed", "delete": "Deleted"}
NOTHING = "Nothing is scheduled here. Try /at 30m <prompt>, or /cron 0 9 * * 1-5 <prompt>."
ALL_PAUSED = "⏸ All crons and webhooks are paused."


def schedules(chat: Chat, said: Said, _arguments: str) -> None:
    _ask(chat, said, view=0)


def tap_schedule(chat: Chat, tap: Tapped, argument: str) -> str | None:
    """The argument is a verb, the page, and the schedule if the verb needs one."""
    match argument.split(":"):
        case ["list", page] if page.isdecimal():
            _ask(chat, tap, view=int(page))
            return None
        case ["resume", page] if page.isdecimal():
            _ask(chat, tap, verb="resume", view=int(page))
            return "Triggers resumed"
        case [verb, page, name] if verb in TOASTS and page.isdecimal():
            _ask(chat, tap, verb=verb, key=_key_named(chat, tap, name), view=int(page))
            return TOASTS[verb]
    return EXPIRED


def tap_triggers(chat: Chat, tap: Tapped, verb: str) -> str | None:
    _ask(chat, tap, verb=verb if verb in ("pause", "resume") else "list", view="overview")
    return {"pause": "Triggers paused", "resume": "Triggers resumed"}.get(verb)


def draw(chat: Chat, listed: Listed) -> None:
    match given := listed.context:
        case Said() if listed.key:
            chat.reply(given, _confirmation(listed))
        case Said():
            screens.show(chat, given, _schedules_page(listed, 0))
        case Tapped() if given.data.startswith("triggers:"):
            screens.show(chat, given, _triggers_page(listed, chat.now))
        case Tapped():
            screens.show(chat, given, _schedules_page(listed, int(given.data.split(":")[2])))


def _ask(chat: Chat, given: Said | Tapped, **request: Any) -> None:
    chat.post(Manage(chat_id=given.place.chat_id, context=given, **request))


def _key_named(chat: Chat, tap: Tapped, name: str) -> str:
    for key in later.plans(chat):
        if short_id(key) == name:
            return key
    for key, trigger in chat.config.triggers.active.items():
        if short_id(key) == name and target_of(chat.config, trigger).chat_id == tap.place.chat_id:
            return key
    raise RefusalError(EXPIRED)


def _confirmation(listed: Listed) -> Content:
    (added,) = listed.schedules
    return lines(
        f"⏰ Scheduled as {added.key}: {dotted(added.when, added.outlook)}.",
        "It runs unattended, so whatever needs approval is denied. Manage it in /schedules.",
        ALL_PAUSED if listed.is_paused else None,
    )


def _schedules_page(listed: Listed, page: int) -> Screen:
    last = last_page(listed.counts)
    page = min(page, last)
    shown = list(enumerate(listed.schedules, page * PAGE_SIZE + 1))
    body = paragraphs(
        text(bold("⏰ Schedules"), f" ({page + 1}/{last + 1})" if last else None),
        listed.refusal and f"⚠️ {listed.refusal}",
        ALL_PAUSED if listed.is_paused else None,
        *(_entry(number, schedule) for number, schedule in shown),
        None if shown else NOTHING,
    )
    turns = (("← Earlier", page - 1), ("More →", page + 1))
    others = [
        Button(label=name, data=f"schedule:list:{to}") for name, to in turns if 0 <= to <= last
    ]
    others += [Button(label="▶️ Resume all", data=f"schedule:resume:{page}")] * listed.is_paused
    rows = (*(_buttons(number, schedule, page) for number, schedule in shown), tuple(others))
    return Screen(body, tuple(filter(None, rows)))


def _entry(number: int, schedule: Schedule) -> Content:
    origin = "in the config" if schedule.in_config else None
    about = dotted(schedule.project, schedule.engine, origin)
    return lines(
        text(bold(f"{number}. {schedule.key}"), f" · {about}"),
        dotted(schedule.when, schedule.outlook),
        clipped(schedule.text, 100),
    )


def _buttons(number: int, schedule: Schedule, page: int) -> tuple[Button, ...]:
    verbs = {"fire": "Run now"}
    if not schedule.is_spent:
        verbs |= {"resume": "Resume"} if schedule.is_paused else {"pause": "Pause"}
    if not schedule.in_config:
        verbs["delete"] = "Delete"
    return tuple(
        Button(label=f"{number} · {label}", data=f"schedule:{verb}:{page}:{short_id(schedule.key)}")
        for verb, label in verbs.items()
    )


def _triggers_page(listed: Listed, now: float) -> Screen:
    sections: list[Piece] = []
    for kind, title in (("cron", "Crons"), ("webhook", "Webhooks")):
        if found := [schedule for schedule in listed.schedules if schedule.kind == kind]:
            more = f"…and {rest} more" if (rest := listed.counts[kind] - len(found)) else None
            rows = (_summary(schedule, now) for schedule in found)
            sections.append(lines(bold(title), *rows, more))
    body = paragraphs(
        bold("⏰ Triggers"),
        ALL_PAUSED if listed.is_paused else "Crons and webhooks are active.",
        *(sections or ["None posts to this chat."]),
        "A pause holds in every chat, also after a restart. /schedules has each one's buttons.",
    )
    verb, label = ("resume", "▶️ Resume all") if listed.is_paused else ("pause", "⏸ Pause all")
    switch = Button(label=label, data=f"triggers:{verb}")
    return Screen(body, ((switch,), (screens.BACK,)))


def _summary(schedule: Schedule, now: float) -> str:
    last = f"last fired {duration(now - at)} ago" if (at := schedule.fired_at) else "never fired"
    state = None if schedule.next_at else schedule.outlook
    name = clipped(schedule.key.partition(":")[2], 40)
    when = clipped(schedule.when, 50)
    return f"• {dotted(name, when, schedule.project, schedule.engine, last, state)}"


FEATURE = Feature(
    commands=(Command("schedules", "list what is scheduled", schedules),),
    taps=(
        Tap("schedule", tap_schedule, lambda argument: not argument.startswith("list:")),
        Tap("triggers", tap_triggers, lambda verb: verb != "page"),
    ),
    listeners={Listed: draw},
)
