"""/diff and /undo, and having each turn's folder watched for them."""

from functools import partial
from pathlib import Path

from actors.chat import contexts
from actors.chat.chat import Chat
from actors.chat.feature import EXPIRED, Accepted, Command, Feature, RefusalError, Tap, always
from actors.chat.file_access import may_use_files
from actors.chat.state import put_newest
from actors.guards.mentions import defuse_mentions
from actors.system.clock import earliest
from messages.base import Frozen, Place, short_id
from messages.content import text
from messages.incoming import Input, Said, Tapped
from messages.phrases import clipped
from messages.review import (
    CloseChange,
    OfferUndo,
    OpenChange,
    ReviewAsked,
    ShowDiff,
    TakeSnapshot,
    Undo,
    Undone,
)
from messages.runs import Prompt, TurnBegan, TurnFinished
from messages.screen import Show
from messages.workspace import WorktreeMade

KEPT_TURNS, KEPT_NOTES = 500, 20
HEAD_START = 0.1  # seconds that the acknowledgement and the engine have before a job starts


class Watched(Frozen):
    """Where a turn worked, or an undo."""

    folder: Path
    session_id: str | None = None


class Untold(Watched):
    """An undo. The folder's next prompt tells of it, and so does that of the turn's own session."""

    note: str
    is_told_elsewhere: bool = False


class Upcoming(Frozen):
    at: float


def before_turn(chat: Chat, accepted: Accepted) -> None:
    prompt = accepted.prompt
    if not accepted.is_queued and not _obstacle(chat, prompt.options.folder):
        chat.table("upcoming", Upcoming)[prompt.id] = Upcoming(at=chat.now + HEAD_START)


def snapshot_due(chat: Chat) -> float | None:
    return earliest(upcoming.at for upcoming in chat.table("upcoming", Upcoming).values())


def take_snapshots(chat: Chat) -> None:
    """Only in a merge window. A prompt that has left it gets one when its turn begins."""
    table = chat.table("upcoming", Upcoming)
    due = [prompt_id for prompt_id, upcoming in table.items() if upcoming.at <= chat.now]
    for prompt_id in due:
        del table[prompt_id]
    for prompt in (draft.prompt for draft in chat.drafts.values() if draft.prompt.id in due):
        _take_snapshot(chat, prompt)


def worktree_made(chat: Chat, made: WorktreeMade) -> None:
    """Its first prompt came when there was no folder to take a snapshot of."""
    for draft in chat.drafts.values():
        if draft.prompt.options.folder == made.folder and not _obstacle(chat, made.folder):
            _take_snapshot(chat, draft.prompt)


def _take_snapshot(chat: Chat, prompt: Prompt) -> None:
    chat.post(TakeSnapshot(id=prompt.id, folder=prompt.options.folder, place=prompt.place))


def turn_began(chat: Chat, began: TurnBegan) -> None:
    folder, change_id = began.prompt.options.folder, short_id(began.turn_id)
    _remember(chat, _latest_at(began.place), Watched(folder=folder))
    if not _obstacle(chat, folder):
        _remember(chat, change_id, Watched(folder=folder))
        title = clipped(began.prompt.text.partition("\n")[0], 60)
        times = {"at": began.at, "asked_at": began.prompt.received_at}
        chat.post(OpenChange(id=change_id, folder=folder, place=began.place, title=title, **times))


def turn_finished(chat: Chat, finished: TurnFinished) -> None:
    change_id, table = short_id(finished.turn_id), chat.table("watched", Watched)
    if turn := table.get(change_id):
        table[change_id] = turn.but(session_id=finished.session.id)
        closing = CloseChange(
            id=change_id,
            folder=turn.folder,
            at=chat.now,
            place=finished.place,
            key=finished.key,
            edited=finished.edited,
            commands_ran=finished.commands_ran,
        )
        chat.post(closing)


def diff(chat: Chat, said: Said, arguments: str) -> None:
    if arguments:
        raise RefusalError("usage: /diff, by itself or in reply to an answer")
    if may_use_files(chat, said, "/diff"):
        change_id, folder = _meant(chat, said)
        _ask(ShowDiff, chat, said, change_id, folder)


def undo(chat: Chat, said: Said, arguments: str) -> None:
    is_typed_choice = bool(said.place.client) and arguments in ("yes", "all")
    if arguments and not is_typed_choice:
        raise RefusalError("usage: /undo, by itself or in reply to an answer")
    change_id, folder = _meant(chat, said)
    if is_typed_choice:  # a terminal has no buttons
        _restore(chat, said, change_id, folder, short_id(said.id), with_doubtful=arguments == "all")
    else:
        _ask(OfferUndo, chat, said, change_id, folder)


def by_button(kind: type[ReviewAsked], chat: Chat, tap: Tapped, change_id: str) -> None:
    if kind is not ShowDiff or may_use_files(chat, tap, "/diff"):
        _ask(kind, chat, tap, change_id, _folder_of(chat, change_id))


def choose(chat: Chat, tap: Tapped, argument: str) -> str | None:
    change_id, _, choice = argument.partition(":")
    folder, undo_id = _folder_of(chat, change_id), short_id(change_id, tap.message_id)
    if undo_id in chat.table("watched", Watched):
        return "Already answered"
    if choice in ("own", "all"):
        _restore(chat, tap, change_id, folder, undo_id, with_doubtful=choice == "all")
    else:
        _remember(chat, undo_id, Watched(folder=folder))
        kept = Show(key=f"reply:{tap.id}", place=tap.place, body=text("Kept as it is."))
        chat.post(kept.but(replaces=tap.message_id))
    return None


def note_undo(chat: Chat, undone: Undone) -> None:
    watched, notes = chat.table("watched", Watched), chat.table("untold", Untold)
    if turn := watched.get(undone.change_id) or watched.get(undone.undo_id):
        put_newest(notes, undone.undo_id, Untold(note=undone.note, **dict(turn)), KEPT_NOTES)


def tell_agent(chat: Chat, prompt: Prompt) -> Prompt:
    if not prompt.options.info.is_agent or prompt.text.startswith("/"):
        return prompt  # the note would be taken for a command's arguments
    notes, told = chat.table("untold", Untold), list[str]()
    for key, untold in list(notes.items()):
        is_own = untold.session_id in (None, prompt.session.id)
        if untold.folder == prompt.options.folder and (is_own or not untold.is_told_elsewhere):
            told.append(defuse_mentions(untold.note, untold.folder))  # it names files
            notes[key] = untold.but(is_told_elsewhere=True)
            if is_own:
                del notes[key]
    return prompt.but(text="\n\n".join([prompt.text, *told])) if told else prompt


def _obstacle(chat: Chat, folder: Path) -> str | None:
    if not chat.invocation.with_telegram:
        return "Changes are only tracked while the bridge runs; start it with `untether`."
    if not folder.is_dir():
        return f"No changes here yet: the folder {folder} does not exist."
    markers = (each / ".git" for each in (folder, *folder.parents))
    # Codex's sandbox can leave an empty one behind.
    if not any(marker.is_file() or (marker / "HEAD").exists() for marker in markers):
        return f"{folder} is not a git repository, so its changes are not tracked. Try `git init`."
    return None


def _meant(chat: Chat, said: Said) -> tuple[str, Path]:
    """The change of the answer that `said` replies to, or else the latest."""
    for data in said.replied.buttons if said.replied else ():
        verb, _, change_id = data.partition(":")
        if verb in ("diff", "undo"):
            return change_id, _folder_of(chat, change_id)
    latest = chat.table("watched", Watched).get(_latest_at(said.place))
    return "", (latest or contexts.ambient_context(chat, said.place, said.folder)).folder


def _folder_of(chat: Chat, change_id: str) -> Path:
    if not (turn := chat.table("watched", Watched).get(change_id)):
        raise RefusalError(EXPIRED)
    return turn.folder


def _ask(
    kind: type[ReviewAsked],
    chat: Chat,
    given: Input,
    change_id: str,
    folder: Path,
    **details: object,
) -> None:
    if obstacle := _obstacle(chat, folder):
        raise RefusalError(obstacle)
    asked = Input(id=given.id, place=given.place, message_id=given.message_id)
    chat.post(kind(id=change_id, folder=folder, place=given.place, asked=asked, **details))


def _restore(
    chat: Chat, given: Input, change_id: str, folder: Path, undo_id: str, *, with_doubtful: bool
) -> None:
    details = {"undo_id": undo_id, "with_doubtful": with_doubtful, "replaces": given.message_id}
    _ask(Undo, chat, given, change_id, folder, **details)
    for key in (undo_id, _latest_at(given.place)):
        _remember(chat, key, Watched(folder=folder))


def _latest_at(place: Place) -> str:
    return f"latest/{place.client or place.thread_id}"


def _remember(chat: Chat, key: str, watched: Watched) -> None:
    put_newest(chat.table("watched", Watched), key, watched, KEPT_TURNS)


FEATURE = Feature(
    commands=(
        Command("diff", "show what the last turn changed", diff),
        Command("undo", "take back the last turn's changes", undo, needs_admin=always),
    ),
    taps=(
        Tap("diff", partial(by_button, ShowDiff)),
        Tap("undo", partial(by_button, OfferUndo), needs_admin=always),
        Tap("restore", choose, needs_admin=always),
    ),
    listeners={
        Accepted: before_turn,
        TurnBegan: turn_began,
        TurnFinished: turn_finished,
        Undone: note_undo,
        WorktreeMade: worktree_made,
    },
    due=snapshot_due,
    tick=take_snapshots,
    prepare=tell_agent,
)
