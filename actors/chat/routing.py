"""Which project, engine and session a message belongs to."""

from pathlib import Path

from actors.chat import conversations, directives, replies, topics, worktrees
from actors.chat.chat import Chat
from actors.chat.directives import Directives, Resume
from actors.chat.feature import RefusalError
from actors.chat.options import Context, options_for
from actors.chat.prefs import Binding
from actors.chat.state import Run
from messages.base import Place
from messages.incoming import Said
from messages.runs import Prompt, SessionRef

UNBOUND = (
    "this topic isn't bound to a project yet; bind it with /ctx set <project> [@branch], "
    "or begin your message with /<project>"
)


def compose(chat: Chat, said: Said, *, engine: str | None = None) -> Prompt:
    """The prompt that `said` stands for. Raises RefusalError."""
    agents = chat.config.agents
    words, resume = (
        (said.text, None) if said.forwarded else directives.take_resume(said.text, agents)
    )
    asked = Directives(words) if said.forwarded else parse_directives(chat, words)
    replied = said.replied
    run = replies.run_replied_to(chat, said)
    if replied and not engine:
        resume = resume or directives.take_resume(replies.text_with_foot(chat, replied), agents)[1]
    context = _context(chat, said, asked, run, resume)
    if resume:
        session = SessionRef(engine=resume.engine, folder=context.folder, id=resume.session_id)
    elif run and not engine and run.prompt.options.info.is_agent:
        session = run.prompt.session
    else:
        name = engine or asked.engine or default_engine(chat, said.place, context.project)
        session = conversations.session_of(chat, said, name, context.folder)
    require_runnable(chat, session.engine, context)
    return Prompt(
        id=said.id,
        place=said.place,
        session=session,
        options=options_for(chat, said.place, session.engine, context),
        text=asked.text.strip() or "continue",
        sender=said.sender,
        reply_to=said.message_id,
        received_at=chat.now,
        steer=follow_up_mode(chat, said.place) == "steer" and not said.forwarded,
    )


def context_of(chat: Chat, said: Said) -> tuple[Context, str]:
    """Where `said` points, and its text after the directives. Raises RefusalError."""
    asked = Directives(said.text) if said.forwarded else parse_directives(chat, said.text)
    return _context(chat, said, asked, replies.run_replied_to(chat, said), None), asked.text


def parse_directives(chat: Chat, words: str) -> Directives:
    return directives.parse(words, *directive_names(chat))


def directive_names(chat: Chat) -> tuple[list[str], list[str]]:
    """Engines and projects. One that failed to load is still a directive, and says why."""
    config = chat.config
    broken = [key.partition(".") for key in config.problems]
    engines = [*chat.agent_names, *(n for kind, _, n in broken if kind == "engines")]
    projects = [*config.projects, *(name for kind, _, name in broken if kind == "projects")]
    return engines, projects


def ambient_context(chat: Chat, place: Place, folder: str | None = None) -> Context:
    """Where a message runs that says nothing about it. `folder` is a terminal's."""
    if folder:
        return _context_at(chat, Path(folder))
    bound, source = ambient_binding(chat, place)
    if not bound:
        return context_for(chat, None)
    if source in ("topic", "chat") and bound.project not in directive_names(chat)[1]:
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
        project = asked.project or _context_at(chat, Path(said.folder)).project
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


def follow_directives(chat: Chat, said: Said, prompt: Prompt) -> None:
    """A managed topic stays with the project and branch that were last named in it."""
    project, branch = prompt.options.project, prompt.options.branch
    if project and topics.is_managed(chat, said.place) and not said.forwarded:
        asked = parse_directives(chat, said.text)
        is_obeyed = asked.project in (None, project) and asked.branch in (None, branch)
        if (asked.project or asked.branch) and is_obeyed:
            topics.bind(chat, said.place, Binding(project=project, branch=branch))


def default_engine(chat: Chat, place: Place, project: str | None) -> str:
    config = chat.config
    of_project = config.projects[project].default_engine if project in config.projects else None
    chosen = chat.prefs.resolved(place).default_engine or of_project or chat.invocation.engine
    return chosen or config.default_engine or "shell"


def current_engine(chat: Chat, place: Place) -> str:
    """The engine that a plain message would go to."""
    bound, _ = ambient_binding(chat, place)
    return default_engine(chat, place, bound.project if bound else None)


def follow_up_mode(chat: Chat, place: Place) -> str:
    return chat.prefs.resolved(place).followup_mode or chat.config.telegram.followup_mode


def require_engine(chat: Chat, engine: str) -> None:
    if problem := chat.config.engine_problem(engine):
        raise RefusalError(f"error: {problem}")


def require_runnable(chat: Chat, engine: str, context: Context) -> None:
    require_engine(chat, engine)
    if context.project and not (root := context_for(chat, context.project).folder).is_dir():
        raise RefusalError(
            f"error: the folder {root} does not exist; "
            f"create it, or correct projects.{context.project}.path"
        )


def _context(
    chat: Chat, said: Said, asked: Directives, run: Run | None, resume: Resume | None
) -> Context:
    if run:
        return Context.of(run.prompt.options)
    replied = said.replied
    ours = replies.text_with_foot(chat, replied) if replied and replied.from_bot else ""
    if line := directives.context_of(ours, chat.config.projects):
        return context_for(chat, *line)
    if resume and not (asked.project or asked.branch):
        known = (ref for ref in chat.sessions.values() if ref.id == resume.session_id)
        if ref := next(known, None):
            return _context_at(chat, ref.folder)
    if not asked.project and _is_unbound_topic(chat, said.place):
        raise RefusalError(UNBOUND)
    return directed_context(chat, said, asked)


def _context_at(chat: Chat, folder: Path) -> Context:
    for alias, project in chat.config.projects.items():
        if folder == project.path:
            return Context(folder, alias)
        if project.worktrees_dir in folder.parents and (folder / ".git").is_file():
            return Context(folder, alias, folder.relative_to(project.worktrees_dir).as_posix())
    return Context(folder)


def _is_unbound_topic(chat: Chat, place: Place) -> bool:
    if not (place.is_group and topics.is_managed(chat, place)):
        return False
    return not (chat.prefs.resolved(place).binding or chat.config.project_of(place.chat_id))
