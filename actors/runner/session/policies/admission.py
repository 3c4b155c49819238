"""An engine starts only if there is room for it. With plenty, nobody needs to be asked."""

from actors.runner.session.inputs import Tick
from actors.runner.session.part import Part
from actors.runner.session.queue import Dropped, Queued
from messages.runs import Options, Prompt
from messages.watch import ASK_AGAIN, AskRoom, Room, RoomDecided, RoomUnwanted


class Admission(Part):
    _room: Room | None = None
    _asked_at: float | None = None
    _is_admitted = False

    def holds_back(self, prompt: Prompt) -> bool:
        if self.session.launch or self._is_admitted or not self._must_ask(prompt.options):
            return False
        if self._asked_at is None:
            self._ask(prompt)
        return True

    def forbids_warming(self, options: Options) -> bool:
        return self._must_ask(options)

    def due(self) -> float | None:
        return None if self._asked_at is None else self._asked_at + ASK_AGAIN

    def on(self, news: object) -> None:
        session, waiting = self.session, self.session.queue.waiting
        match news:
            case Room() if self._asked_at is None:  # once in line, it stays in line
                self._room, self._is_admitted = news, self._is_admitted and bool(waiting)
            case Prompt() if self._room and not session.launch:
                if self._room.available_mb < news.options.watchdog.prespawn_ram_warn_mb:
                    self.log("subprocess.prespawn.ram_warning", "warning", **dict(self._room))
            case RoomDecided() if news.mark == session.mark and self._asked_at is not None:
                if not news.reason:
                    self._is_admitted, self._asked_at = True, None
                elif waiting:
                    session.tell(Queued(waiting[0], news.reason))
            case Dropped() | Tick() if self._asked_at is not None and not waiting:
                self._asked_at = None
                session.post(RoomUnwanted(mark=session.mark))
            case Tick() if self.is_due:
                self._ask(waiting[0])

    def _must_ask(self, options: Options) -> bool:
        """Only the watchdog can keep to a number, since runners do not see each other start."""
        limits = options.watchdog
        is_short = self._room is not None and self._room.lack(limits) is not None
        return options.info.is_agent and (is_short or limits.max_concurrent_engine_runs > 0)

    def _ask(self, prompt: Prompt) -> None:
        self._asked_at = self.session.now
        self.session.post(AskRoom(mark=self.session.mark, since=prompt.received_at))


PART = Admission
