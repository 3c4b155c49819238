"""A plain session with its real engine behind it: quicker than a journey, and it shows events."""

import secrets
import time

from actors.runner.engines.events import Event, TurnEnded
from actors.runner.process import Process
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Part
from messages.runs import Cancel, TurnFinished, Warm
from messages.screen import Show
from tests.support.bridge import PATIENCE
from tests.support.plain import PlainSession, words


class Witness(Part):
    def __init__(self, session):
        super().__init__(session)
        self.seen = []

    def on(self, news):
        if isinstance(news, Event | Exited):
            self.seen.append(news)


class Live(PlainSession):
    def __init__(self, bridge, engine, ref=None, **options):
        super().__init__(**{"engine": engine, "folder": bridge.project, "mode": "edit"} | options)
        self.ref = self.ref.but(**ref or {})
        self.model = bridge.model
        self.process = Process(bridge.home / "spools" / secrets.token_hex(4))
        self.session.parts.insert(0, witness := Witness(self.session))
        self._seen = witness.seen

    def events(self, kind):
        return [event for event in self._seen if isinstance(event, kind)]

    def ask(self, *steps, tokens=(1000, 50), **fields):
        script = self.model.script(*steps, tokens=tokens)
        self.prompt(f"please {script.key}", **fields)
        return script

    def exchange(self, *steps, **fields):
        script = self.ask(*steps, **fields)
        assert script.answer in self.finish().answer, self.events(TurnEnded)
        return script

    def finish(self):
        """Wait until a turn is over, and give its `TurnFinished`."""
        before = len(self.sent(TurnFinished))
        return self.until(lambda: self.sent(TurnFinished)[before:])[0]

    def card(self, label):
        """Wait for a message that has this button now."""

        def find():
            latest = {show.key: show for show in self.sent(Show)}.values()
            return [s for s in latest if any(label in b.label for row in s.buttons for b in row)]

        return self.until(find)[-1]

    def choose(self, label):
        self.tap(card := self.card(label), label)
        return words(card)

    def warm(self):
        self.tell(Warm(runner="runner:abc", session=self.ref, options=self.options))

    def close(self):
        """Give what a later session needs to resume this one."""
        self.tell(Cancel(runner="runner:abc"))
        self.until(lambda: self.events(Exited))
        return {"id": self.session.ref.id}

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, f"{self._seen[-12:]}\n{self.process.spool.stderr()}"
            self._pump()
            time.sleep(0.02)
        return value

    def _pump(self):
        session, spool = self.session, self.process.spool
        if not session.launch or self.events(Exited):
            return
        if not self.process.is_started:
            self.process.start(session.launch, session.options)
        spool.write(0, "".join(f"{line}\n" for line in self.written).encode())
        self.process.reach(session.lifetime.stage)
        is_alive = spool.is_alive()
        self.read(*spool.read(spool.size))
        if not is_alive:
            self.tell(spool.ending())
