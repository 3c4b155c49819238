"""/status and /help."""

from actors.chat import screens
from actors.chat.chat import Chat
from actors.chat.feature import Command, Feature, Tap
from actors.chat.options import resumes_by_itself
from messages.base import short_id
from messages.content import Content, bold, lines, paragraphs, text
from messages.incoming import Input, Said, Tapped
from messages.phrases import counted, dollars, dotted, duration
from messages.runs import Cancel
from messages.screen import Button
from messages.sessions import RunsWanted
from messages.system import AskStatus, RunStatus, Status

MOST_RUNS = 15
STATES = {"waiting": "✋ waiting for you", "working": "▸ working", "queued": "⏳ queued"}
TOPICS = {
    "Runs": ("cancel", "status", "steer", "planmode"),
    "Changes": ("diff", "undo", "browse", "file"),
    "Sessions": ("new", "sessions", "fork", "commands"),
    "Settings": ("config", "agent", "model", "usage"),
}


def status(chat: Chat, said: Said, _arguments: str) -> None:
    chat.post(AskStatus(context=RunsWanted(asked=said, said_id=said.id)))


def status_by_button(chat: Chat, tap: Tapped, argument: str) -> str | None:
    """A run is cancelled once the answer is back, which tells whether the sender may see it."""
    said_id, _, cancels = argument.partition(":")
    chat.post(AskStatus(context=RunsWanted(asked=tap, said_id=said_id, cancels=cancels)))
    return "Cancelling…" if cancels else None


def show_status(chat: Chat, status: Status) -> None:
    if not isinstance(wanted := status.context, RunsWanted):
        return
    given, asked_id, cancelled = wanted.asked, wanted.said_id, wanted.cancels
    found = [run for run in status.runs if _may_see(chat, given, run)]
    found.sort(key=lambda run: (list(STATES).index(run.state), run.since))
    stopped = [run for run in found if short_id(run.id) == cancelled]
    for run in stopped:
        chat.post(Cancel(runner=run.runner, turn_id=run.id))
        found.remove(run)
    shown = list(enumerate(found[:MOST_RUNS], 1))
    body = paragraphs(
        *(f"❌ Cancelled: {run.text}" for run in stopped),
        bold(f"📡 {counted(len(found), 'run')}") if found else "📡 Nothing is running.",
        *(_row(chat, given, number, run) for number, run in shown),
        f"… and {len(found) - MOST_RUNS} more" if len(found) > MOST_RUNS else None,
    )
    buttons = [
        Button(label=f"Cancel {number}", data=f"status:{asked_id}:{short_id(run.id)}")
        for number, run in shown
    ]
    rows = (*screens.rows(buttons, 3), (Button(label="Refresh", data=f"status:{asked_id}"),))
    replaces = given.message_id if isinstance(given, Tapped) else None
    chat.reply(given, body, key=f"reply:{asked_id}", buttons=rows, replaces=replaces)


def help_(chat: Chat, said: Said, _arguments: str) -> Content:
    offered = {name: c.description for name, c in chat.commands.items() if c.is_on(chat.config)}
    follow_up = (
        "Your next message continues the session."
        if resumes_by_itself(chat, said.place)
        else "Reply to an answer to continue its session."
    )
    return paragraphs(
        lines(
            text("🐕 ", bold("Send a task, and a coding agent does it on your computer.")),
            f"{follow_up} Edit a message to fix a typo. Begin with /<engine>, /<project> or "
            "@branch to choose the engine and the place.",
        ),
        *(
            lines(bold(topic), *(f"/{name} {offered[name]}" for name in names if name in offered))
            for topic, names in TOPICS.items()
        ),
        "The menu has the rest. At your desk, “untether resume” opens the latest session.",
    )


def _may_see(chat: Chat, asker: Input, run: RunStatus) -> bool:
    """A group is shown only its own runs, and nobody sees into another's private chat."""
    here, telegram = asker.place, chat.config.telegram
    if here.client or (run.place.chat_id == here.chat_id):
        return True
    if here.is_group:
        return False
    is_owner = here.chat_id == telegram.chat_id or telegram.allowed_user_ids == (asker.sender,)
    return run.sender == asker.sender or (is_owner and run.place.chat_id <= 0)


def _row(chat: Chat, asker: Input, number: int, run: RunStatus) -> Content:
    place, here = run.place, asker.place
    elsewhere = "in a terminal" if place.client else f"in chat {place.chat_id}"
    facts = dotted(
        STATES[run.state],
        duration(chat.now - run.since),
        None if run.cost is None else f"{dollars(run.cost)} this session",
    )
    where = dotted(
        run.engine,
        run.project,
        None if place.chat == here.chat else elsewhere,
        f"topic {place.thread_id}" if place.thread_id and place != here else None,
    )
    return lines(text(f"{number}. ", bold(run.text)), facts, where)


FEATURE = Feature(
    commands=(
        Command("status", "see every run", status),
        Command("help", "how this works", help_),
        Command("start", "", help_),
    ),
    taps=(Tap("status", status_by_button),),
    listeners={Status: show_status},
)
