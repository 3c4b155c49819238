"""Which project, engine and session a message belongs to."""

from actors.chat import contexts, conversations, directives, replies, topics
from actors.chat.chat import Chat
from actors.chat.directives import Directives, Resume
from actors.chat.feature import RefusalError
from actors.chat.options import Context, options_for
from actors.chat.prefs import Binding
from actors.chat.state import Run
from messages.base import Place
from messages.incoming import Said
from messages.runs import Prompt, SessionRef

GO_ON = "continue"  # what a message without words says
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
        text=asked.text.strip() or GO_ON,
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
    return directives.parse(words, chat.engine_directives, chat.project_names)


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
    bound, _ = contexts.ambient_binding(chat, place)
    return default_engine(chat, place, bound.project if bound else None)


def follow_up_mode(chat: Chat, place: Place) -> str:
    return chat.prefs.resolved(place).followup_mode or chat.config.telegram.followup_mode


def require_engine(chat: Chat, engine: str) -> None:
    if problem := chat.config.engine_problem(engine):
        raise RefusalError(f"error: {problem}")


def require_runnable(chat: Chat, engine: str, context: Context) -> None:
    require_engine(chat, engine)
    if (
        context.project
        and not (root := contexts.context_for(chat, context.project).folder).is_dir()
    ):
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
        return contexts.context_for(chat, *line)
    if resume and not (asked.project or asked.branch):
        known = (ref for ref in chat.sessions.values() if ref.id == resume.session_id)
        if ref := next(known, None):
            return contexts.context_at(chat, ref.folder)
    if not asked.project and _is_unbound_topic(chat, said.place):
        raise RefusalError(UNBOUND)
    return contexts.directed_context(chat, said, asked)


def _is_unbound_topic(chat: Chat, place: Place) -> bool:
    if not (place.is_group and topics.is_managed(chat, place)):
        return False
    return not (chat.prefs.resolved(place).binding or chat.config.project_of(place.chat_id))
