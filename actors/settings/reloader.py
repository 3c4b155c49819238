"""From changes of the config file to a new config, or to a complaint that leaves the old one."""

from actors.guards.redaction import redact
from actors.settings.changes import Change
from actors.system.logs import log
from config.file import ConfigError
from config.load import load_runnable
from config.settings import Config
from messages.base import Message, Place
from messages.content import Piece, text
from messages.screen import Show, Urgency
from messages.system import Invocation, Reconfigure
from messages.workspace import Reloaded

QUIET_SECONDS = 0.3  # an editor's save is several writes
DOUBT_SECONDS = 1.5  # a bad file may be one that is still being written


class Reloader:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._last: Config | str | None = None  # what the file gave, or what was wrong with it
        self._doubted: str | None = None
        self.due: float | None = None

    @property
    def awaits_mending(self) -> bool:
        return isinstance(self._last, str)

    def touched(self, now: float) -> None:
        self.due, self._doubted = now + QUIET_SECONDS, None

    def look(self, current: Config, now: float) -> list[Message]:
        self.due = None
        try:
            found = load_runnable(self._invocation.paths.config, self._invocation.engine)
        except ConfigError as error:
            return self._complain(current, redact(str(error), current.secrets()), now)
        last, self._last = self._last, found
        change = Change.between(current, found)
        is_mended = isinstance(last, str)
        differs = change.applied or change.pending or found.problems != current.problems
        if found == last or not (differs or is_mended):
            return []
        log.info("config.reload.applied", keys=change.applied, restart_required=change.pending)
        main = current.telegram.chat_id or 0
        told = change.audience if change.applied or change.pending or not change.problems else []
        return [
            Reconfigure(config=change.config),
            Reloaded(place=Place(chat_id=main), keys=change.applied),
            *(_show(to, change.notice, now, silent=not change.pending) for to in told),
            *(
                _show(main, f"⚠️ {problem}", now, index)
                for index, problem in enumerate(change.problems, 1)
            ),
        ]

    def _complain(self, current: Config, problem: str, now: float) -> list[Message]:
        if problem == self._last:
            return []
        if problem != self._doubted:
            self.due, self._doubted = now + DOUBT_SECONDS, problem
            return []
        self._last = problem
        log.error("config.reload.failed", detail=problem)
        words = f"⚠️ The config was not reloaded, so the old settings stay.\n{problem}"
        return [_show(current.telegram.chat_id or 0, words, now)]


def _show(chat_id: int, body: Piece, now: float, index: int = 0, *, silent: bool = False) -> Show:
    key, place = f"reload:{now}:{chat_id}:{index}", Place(chat_id=chat_id)
    return Show(key=key, place=place, body=text(body), urgency=Urgency.NOTICE, silent=silent)
