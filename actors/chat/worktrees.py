"""The folder of a branch. It is known at once; what needs it to exist waits until a job made it."""

from collections.abc import MutableMapping
from pathlib import Path

from actors.chat.chat import Chat
from actors.chat.feature import RefusalError
from actors.chat.options import Context
from actors.guards import branches
from config.settings import Project
from messages.base import AnyMessage, Frozen, Message, Place
from messages.incoming import Input, Said, Tapped
from messages.runs import Outcome, Prompt, TurnFinished
from messages.workspace import MakeWorktree, WorktreeMade


class Waiter(Frozen):
    mail: AnyMessage
    asker: Said | Tapped | None = None  # None for a prompt, which has a message of its own


class Making(Frozen):
    waiters: tuple[Waiter, ...] = ()


def folder_of(project: Project, branch: str) -> Path:
    """Raises RefusalError."""
    if not branches.is_branch_name(branch):
        raise RefusalError(f"error: `{branch}` is not a branch name; write one like @feat/login")
    if branches.checked_out(project.path) == branch:
        return project.path
    folder = project.worktrees_dir / branch
    if not folder.resolve().is_relative_to(project.worktrees_dir.resolve()):
        raise RefusalError(f"error: a symlink leads @{branch} out of {project.worktrees_dir}")
    return folder


def is_ready(chat: Chat, context: Context) -> bool:
    project = chat.config.projects.get(context.project or "")
    if not (context.branch and project) or context.folder == project.path:
        return True
    return str(context.folder) not in _makings(chat) and branches.is_complete(context.folder)


def make(chat: Chat, context: Context, place: Place) -> None:
    key = str(context.folder)
    if not is_ready(chat, context) and key not in _makings(chat):
        _makings(chat)[key] = Making()
        project, branch, folder = context.project or "", context.branch or "", context.folder
        chat.post(MakeWorktree(id=key, place=place, project=project, branch=branch, folder=folder))


def post(chat: Chat, context: Context, mail: Message, asker: Input) -> None:
    """Post `mail` as soon as the folder exists. If it cannot be made, `asker` is told why."""
    _post(chat, context, Waiter.model_validate({"mail": mail, "asker": asker}), asker.place)


def post_prompt(chat: Chat, prompt: Prompt) -> None:
    context = Context.of(prompt.options)
    if not is_ready(chat, context):
        chat.post(prompt.waiting("starting", "🌿 Making the worktree…"))
    _post(chat, context, Waiter(mail=prompt), prompt.place)


def withdraw(chat: Chat, turn_id: str) -> bool:
    """Cancel a prompt that waits for its worktree. False if it does not."""
    for key, making in _makings(chat).items():
        for waiter in making.waiters:
            if isinstance(waiter.mail, Prompt) and waiter.mail.id == turn_id:
                others = tuple(other for other in making.waiters if other is not waiter)
                _makings(chat)[key] = Making(waiters=others)
                _finish(chat, waiter.mail, "cancelled", "")
                return True
    return False


def release(chat: Chat, made: WorktreeMade) -> None:
    for waiter in _makings(chat).pop(str(made.folder), Making()).waiters:
        if not made.error:
            chat.post(waiter.mail)
        elif waiter.asker:
            chat.reply(waiter.asker, f"error: {made.error}")
        elif isinstance(waiter.mail, Prompt):
            _finish(chat, waiter.mail, "error", f"error: {made.error}")


def _post(chat: Chat, context: Context, waiter: Waiter, place: Place) -> None:
    make(chat, context, place)
    if making := _makings(chat).get(key := str(context.folder)):
        _makings(chat)[key] = Making(waiters=(*making.waiters, waiter))
    else:
        chat.post(waiter.mail)


def _finish(chat: Chat, prompt: Prompt, outcome: Outcome, words: str) -> None:
    chat.post(prompt.dropped(words, head=f"{outcome} · {prompt.options.engine}"))
    place, session = prompt.place, prompt.session
    chat.post(TurnFinished(place=place, turn_id=prompt.id, outcome=outcome, session=session))


def _makings(chat: Chat) -> MutableMapping[str, Making]:
    return chat.table("worktrees", Making)
