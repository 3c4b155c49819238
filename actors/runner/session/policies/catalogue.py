"""Telling a chat the engine's own commands, even before the session's first prompt."""

from actors.runner.engines.events import Described
from actors.runner.session.inputs import Exited, Tick
from actors.runner.session.part import Part
from messages.runs import EngineCommand, Warm
from messages.sessions import CommandsListed, ListCommands

PATIENCE = 20.0  # some engines never list any


class Catalogues(Part):
    _commands: tuple[EngineCommand, ...] = ()
    _asked: tuple[ListCommands, ...] = ()
    _deadline: float | None = None

    def due(self) -> float | None:
        return self._deadline

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case ListCommands():
                self._asked += (news,)
                self._deadline = self._deadline or session.now + PATIENCE
                if not session.launch:
                    session.tell(
                        Warm(runner=news.runner, session=news.session, options=news.options)
                    )
            case Described(catalogue=catalogue) if catalogue:
                self._commands = catalogue.commands or self._commands
        is_overdue = isinstance(news, Tick) and session.now >= (self._deadline or 0)
        if self._asked and (self._commands or is_overdue or isinstance(news, Exited)):
            for asked in self._asked:
                place = asked.said.place
                session.post(CommandsListed(place=place, asked=asked, commands=self._commands))
            self._asked, self._deadline = (), None


PART = Catalogues
