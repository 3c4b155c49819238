"""What the engine has said about itself, and telling the chat what it needs of that."""

from actors.runner.engines.events import Compacted, Described
from actors.runner.session.part import Part
from actors.runner.session.turn import Began, Ended
from messages.runs import Catalogue, CatalogueSeen, SessionOpened


class Facts(Part):
    model: str | None = None
    _last: Ended | None = None  # other parts may yet put a price on it
    _earlier_cost: float | None = None
    _used: int | None = None
    _window: int | None = None
    _catalogue: Catalogue | None = None  # until a chat has been told
    _is_confirmed = False  # the engine itself has named the session
    _told: tuple[str, str | None] | None = None

    @property
    def context_percent(self) -> int | None:
        if self._used is None or self._used < 0 or not self._window:
            return None
        return min(100, round(100 * self._used / self._window))

    @property
    def cost(self) -> float | None:
        """Of this process's turns so far."""
        latest = self._last.usage.cost if self._last else None
        return self._earlier_cost if latest is None else latest + (self._earlier_cost or 0)

    @property
    def running_cost(self) -> float | None:
        """With what the engine has reported of the turn that runs."""
        latest = self.session.dialect.usage.cost
        return self.cost if latest is None else latest + (self.cost or 0)

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case Described():
                self.model = news.model or self.model
                self._used = self._used if news.context_used is None else news.context_used
                self._window = news.context_window or self._window
                self._catalogue = news.catalogue or self._catalogue
                if news.session_id and session.ref:
                    session.ref = session.ref.but(id=news.session_id, start="plain")
                    self._is_confirmed = True
                self._tell_chat()
            case Began():
                self._tell_chat()
            case Ended():
                self._earlier_cost, self._last = self.cost, news
            case Compacted(error=None):
                self._used = None

    def _tell_chat(self) -> None:
        """Only in a turn: a session that never had one cannot be resumed."""
        turn, ref = self.session.turns.current, self.session.ref
        if not turn or not ref:
            return
        if self._is_confirmed and self._told != (turn.id, ref.id):
            self._told = turn.id, ref.id
            place, asked = turn.prompt.place, turn.prompt.session
            self.session.post(SessionOpened(place=place, turn_id=turn.id, asked=asked, session=ref))
        if catalogue := self._catalogue:
            self._catalogue = None
            self.session.post(
                CatalogueSeen(place=turn.prompt.place, session=ref, catalogue=catalogue)
            )
