"""All that commands and routing know of a chat, and their ways to answer."""

from collections.abc import Sequence
from typing import Any, Protocol

from actors.chat import directives
from actors.chat.feature import Command, Feature
from actors.chat.prefs import Preferences, Prefs
from actors.chat.state import Draft, Flag, Offer, OpenSession, Run, put_newest
from actors.system.store import Tables
from config.engines import Engine
from config.settings import Config
from messages.base import Message
from messages.content import Piece, text
from messages.incoming import Input, Said
from messages.runs import Catalogue, SessionRef, TextAwaited
from messages.screen import Show
from messages.system import Invocation

KEPT_OFFERS = 200


class Post(Protocol):
    def __call__(self, message: Message, to: str | None = None) -> None: ...


class Chat:
    def __init__(
        self,
        config: Config,
        invocation: Invocation,
        store: Tables,
        post: Post,
        features: Sequence[Feature],
    ) -> None:
        self.config, self.invocation, self.features = config, invocation, features
        self.table, self.post = store.table, post
        self.now = 0.0
        self.prefs = Preferences(store.table("prefs", Prefs))
        self.drafts = store.table("drafts", Draft)
        self.runs = store.table("runs", Run)  # by turn id
        self.sessions = store.table("sessions", SessionRef)  # what a plain message continues
        self.open_sessions = store.table("open_sessions", OpenSession)  # by runner
        self.questions = store.table("questions", TextAwaited)  # by subject
        self.offers = store.table("offers", Offer)
        self.catalogues = store.table("catalogues", Catalogue)  # by engine
        self.flags = store.table("flags", Flag)

    @property
    def commands(self) -> dict[str, Command]:
        fixed = {command.name: command for feature in self.features for command in feature.commands}
        more = (c for f in self.features if f.more_commands for c in f.more_commands(self))
        return fixed | {command.name: command for command in more if command.name not in fixed}

    @property
    def agent_names(self) -> list[str]:
        return [agent.name for agent in self.config.agents]

    @property
    def usable_agents(self) -> list[Engine]:
        return [agent for agent in self.config.agents if not self.config.engine_problem(agent.name)]

    @property
    def engine_directives(self) -> list[str]:
        return [*self.agent_names, *self._broken("engines.")]

    @property
    def project_names(self) -> list[str]:
        return [*self.config.projects, *self._broken("projects.")]

    def command_in(self, said: Said) -> tuple[Command, str] | None:
        """With its arguments. A project hides a command of the same name."""
        name, arguments = directives.command_of(said)
        command = self.commands.get(name) if name and name not in self.config.projects else None
        return (command, arguments) if command else None

    def reply(self, to: Input, body: Piece, **details: Any) -> None:
        """`details` are fields of `Show`. Replying again with the same key edits the reply."""
        show = Show(key=f"reply:{to.id}", place=to.place, body=text(body), reply_to=to.message_id)
        self.post(show.but(**details))

    def announce(self, news: object) -> None:
        for feature in self.features:
            if listener := feature.listeners.get(type(news)):
                listener(self, news)

    def offer(self, offer_id: str, offer: Offer) -> None:
        """For a button whose data is `run:<offer_id>`."""
        put_newest(self.offers, offer_id, offer, KEPT_OFFERS)

    def _broken(self, table: str) -> list[str]:
        """One that failed to load is still a directive, so that using it says why."""
        return [key.removeprefix(table) for key in self.config.problems if key.startswith(table)]
