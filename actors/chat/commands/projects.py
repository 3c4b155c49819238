"""/ctx, and the worktrees that runs wait for."""

from actors.chat import contexts, topics, window, worktrees
from actors.chat.chat import Chat
from actors.chat.commands.display import changes_something
from actors.chat.directives import Directives
from actors.chat.feature import Command, Feature, RefusalError
from actors.chat.prefs import Binding
from messages.content import Piece, code, lines, text
from messages.incoming import Said
from messages.workspace import WorktreeMade

USAGE = "usage: /ctx [set <project> [@branch] | clear], such as /ctx set myapp @feat/login"


def ctx(chat: Chat, said: Said, arguments: str) -> Piece:
    if said.folder:
        raise RefusalError("A terminal works in its own folder; begin a prompt with /<project>.")
    scope = "topic" if said.place.thread_id else "chat"
    verb, *words = arguments.split() or ["show"]
    match verb.lower(), words:
        case "show", []:
            return _describe(chat, said)
        case "set", [_, *_]:
            binding = binding_from(chat, said, words, USAGE)
            topics.bind(chat, said.place, binding)
            return text(f"{scope} bound to ", code(binding.label))
        case "clear", []:
            chat.prefs.change(said.place, binding=None)
            return lines(f"{scope} binding cleared.", _describe(chat, said))
    raise RefusalError(USAGE)


def binding_from(chat: Chat, said: Said, words: list[str], usage: str) -> Binding:
    """From `[project] [@branch]`. The project may be left out where one applies already."""
    projects = [word.removeprefix("/").lower() for word in words if not word.startswith("@")]
    branches = [word[1:] for word in words if word.startswith("@")]
    if len(projects) > 1 or len(branches) > 1 or "" in (*projects, *branches):
        raise RefusalError(usage)
    asked = Directives("", project=next(iter(projects), None), branch=next(iter(branches), None))
    project = asked.project or contexts.directed_context(chat, said, asked).project or ""
    contexts.context_for(chat, project, asked.branch)
    return Binding(project=project, branch=asked.branch)


def worktree_made(chat: Chat, made: WorktreeMade) -> None:
    worktrees.release(chat, made)
    for draft in chat.drafts.values():
        if draft.prompt.options.folder == made.folder and not made.error:
            window.warm_up(chat, draft.prompt)


def _describe(chat: Chat, said: Said) -> Piece:
    bound = chat.prefs.at(said.place).binding
    resolved, source = contexts.ambient_binding(chat, said.place)
    return lines(
        f"bound ctx: {bound.label if bound else 'none'}",
        f"resolved ctx: {resolved.label if resolved else chat.invocation.folder} (from: {source})",
        f"projects: {', '.join(chat.config.projects) or 'none; register one with `untether init`'}",
    )


FEATURE = Feature(
    commands=(Command("ctx", "show or bind the project and branch", ctx, changes_something),),
    listeners={WorktreeMade: worktree_made},
)
