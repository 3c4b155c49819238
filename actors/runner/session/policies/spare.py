"""A process that was started before anyone needed it, and serves the first session that does."""

from actors.runner.session.inputs import Exited, Tick
from actors.runner.session.part import Part
from messages.base import Place
from messages.runs import Prompt, Release, SessionRef, Warm
from messages.spare import KeepSpare, SpareEnded

MAX_AGE = 4 * 3600.0  # then the chat decides again whether it wants one
HEALTHY_AFTER = 60.0  # one that ends sooner is not replaced, or it could fail in a loop


class Spare(Part):
    _kept_for: Place | None = None

    @property
    def is_unused(self) -> bool:
        return self._kept_for is not None

    def holds_open(self) -> bool:
        return self.is_unused

    def due(self) -> float | None:
        lifetime = self.session.lifetime
        return lifetime.started_at + MAX_AGE if self.is_unused and lifetime.is_open else None

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case KeepSpare() if self.is_unused or not session.launch:
                self._kept_for = news.place
            case Warm() | Prompt() if self.is_unused:
                self._kept_for = None
                if session.launch and not self._serves(news.session):
                    session.lifetime.abandon("it does not fit")
            case Tick() if self.is_due:
                session.lifetime.abandon("too old")
            case Release() | Exited() if place := self._kept_for:
                self._kept_for = None
                session.lifetime.abandon("released")
                age = session.now - session.lifetime.started_at
                if isinstance(news, Exited) and age >= HEALTHY_AFTER:
                    session.post(SpareEnded(place=place))

    def _serves(self, wanted: SessionRef) -> bool:
        session, is_new = self.session, not wanted.id and wanted.start == "plain"
        if serves := session.lifetime.is_open and (is_new or session.dialect.adopt(wanted)):
            session.ref = wanted.but(folder=session.options.folder)
        return serves


PART = Spare
