"""A process that was started before anyone needed it, and serves the first session that does."""

from actors.runner.session.inputs import Exited
from actors.runner.session.part import Part
from messages.runs import Prompt, Release, SessionRef, Warm


class Spare(Part):
    is_unused = False

    def holds_open(self) -> bool:
        return self.is_unused

    def on(self, news: object) -> None:
        session = self.session
        match news:
            case Warm(is_spare=True):
                self.is_unused = not session.launch or self.is_unused
            case Warm() | Prompt() if self.is_unused:
                self.is_unused = False
                if session.launch and not self._serves(news.session):
                    session.lifetime.abandon("it does not fit")
            case Release() | Exited() if self.is_unused:
                self.is_unused = False
                session.lifetime.abandon("released")

    def _serves(self, wanted: SessionRef) -> bool:
        session = self.session
        if not wanted.id and wanted.start == "plain":
            return True
        if session.lifetime.is_open and session.dialect.adopt(wanted):
            session.ref = wanted
            return True
        return False


PART = Spare
