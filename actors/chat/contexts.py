"""The project, branch and folder that a place, or a directive given there, stands for."""

from pathlib import Path

from actors.chat import worktrees
from actors.chat.chat import Chat
from actors.chat.directives import Directives
from actors.chat.feature import RefusalError
from actors.chat.options import Context
from actors.chat.prefs import Binding
from messages.base import Place
from messages.incoming import Said


def ambient_context(chat: Chat, place: Place, folder: str | None = None) -> Context:
    """Where a message runs that says nothing about it. `folder` is a terminal's."""
    if folder:
        return context_at(chat, Path(folder))
    bound, source = ambient_binding(chat, place)
    if not bound:
        return context_for(chat, None)
    if source in ("topic", "chat") and bound.project not in chat.project_names:
        raise RefusalError(
            f"error: this {source} is bound to `{bound.project}`, which is no longer a project; "
            "use /ctx set or /ctx clear"
        )
    return context_for(chat, bound.project, bound.branch)


def ambient_binding(chat: Chat, place: Place) -> tuple[Binding | None, str]:
    """The nearest one, and what it comes from."""
    config = chat.config
    for level, prefs in chat.prefs.levels(place).items():
        if prefs.binding:
            return prefs.binding, level
    if project := config.project_of(place.chat_id):
        return Binding(project=project), "project chat"
    if config.default_project:
        return Binding(project=config.default_project), "default_project"
    return None, "startup directory"


def directed_context(chat: Chat, said: Said, asked: Directives) -> Context:
    """Where a message runs, given its directives. Raises RefusalError."""
    if not (asked.project or asked.branch):
        return ambient_context(chat, said.place, said.folder)
    if said.folder:
        project = asked.project or context_at(chat, Path(said.folder)).project
        return context_for(chat, project, asked.branch)
    bound, _ = ambient_binding(chat, said.place)
    if bound and asked.project in (None, bound.project):
        return context_for(chat, bound.project, asked.branch or bound.branch)
    return context_for(chat, asked.project, asked.branch)


def context_for(chat: Chat, project: str | None, branch: str | None = None) -> Context:
    """A branch's folder may not exist yet: see `worktrees.post`. Raises RefusalError."""
    if project is None and branch:
        raise RefusalError(
            f"error: @{branch} names a branch, which needs a project; "
            f"begin with /<project> @{branch}, or register one with `untether init`"
        )
    if project is None:
        return Context(chat.invocation.folder)
    if not (found := chat.config.projects.get(project)):
        known = ", ".join(chat.config.projects) or "none; register one with `untether init`"
        unknown = f"unknown project `{project}` (projects: {known})"
        raise RefusalError(f"error: {chat.config.problems.get(f'projects.{project}', unknown)}")
    return Context(worktrees.folder_of(found, branch) if branch else found.path, project, branch)


def context_at(chat: Chat, folder: Path) -> Context:
    """With the project and branch that `folder` belongs to, if any."""
    for alias, project in chat.config.projects.items():
        if folder == project.path:
            return Context(folder, alias)
        if project.worktrees_dir in folder.parents and (folder / ".git").is_file():
            return Context(folder, alias, folder.relative_to(project.worktrees_dir).as_posix())
    return Context(folder)
