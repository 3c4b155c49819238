"""Giving the session up to a terminal, which must not open it while our process has it."""

from actors.runner.session.inputs import Exited
from actors.runner.session.part import Part
from messages.sessions import HandedOver, HandOver


class Handover(Part):
    _clients: tuple[str, ...] = ()

    def on(self, news: object) -> None:
        session = self.session
        is_working = bool(session.queue.waiting)
        match news:
            case HandOver() if is_working or session.is_held_open:
                session.post(HandedOver(client=news.client, is_working=True))
            case HandOver() if session.launch:
                self._clients += (news.client,)
                session.lifetime.close("released")
            case HandOver():
                session.post(HandedOver(client=news.client))
            case Exited():
                for client in self._clients:
                    session.post(HandedOver(client=client, is_working=is_working))


PART = Handover
