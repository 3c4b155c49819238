"""Sessions and a chat around one budget, with the mail between them delivered at once."""

from actors.budget.desk import Desk
from actors.runner.engines.events import Described, TurnEnded
from config.runs import CostBudget
from messages.meters import DayTotal, OverBudget, Price, Quota, ToBudget
from messages.runs import Usage
from tests.support.plain import START, MemoryStore, PlainChat, PlainSession, Recorder


class Metered(Recorder):
    """Needs the `engines_on_path` fixture. Its own mail is what the budget has sent."""

    def __init__(self, folder, engine="claude", **budget):
        super().__init__()
        self.budget = CostBudget(**budget)
        self.chat = PlainChat(folder, {"cost_budget": budget, "default_engine": engine})
        self.store, self.now = MemoryStore(), START
        self.desk = Desk(self.chat.chat.config, self.store, self._post)
        self._runs, self._read, self._replies = {}, {}, []

    def session(self, model="some-model", **options):
        run = PlainSession(**{"budget": self.budget, "model": model} | options)
        run.ref = run.ref.but(origin=f"o{len(self._runs)}")
        run.session.runner, run.session.now = run.ref.runner, self.now
        self._runs[run.ref.runner] = run
        return run

    def begin(self, run, *words, **fields):
        prompt = run.prompt(*words, **fields)
        self.deliver()
        return prompt

    def end(self, run, cost=None, answer="ok", error=None, **tokens):
        usage = Usage(cost=cost, **{"input_tokens": 1000, "output_tokens": 50} | tokens)
        named = Described(session_id=f"s-{run.ref.origin}")
        run.tell(named, TurnEnded(answer=answer, error=error, usage=usage))
        self.deliver()
        return run.text("final")

    def turn(self, cost=None, run=None, **how):
        """The text of the final."""
        self.begin(run := run or self.session())
        return self.end(run, cost, **how)

    def command(self, words, **fields):
        self.deliver()
        self.chat.say(words, **fields)
        self.deliver()
        return self.shown("reply")

    def receive(self, message, sender="job"):
        self.desk.now = self.now
        self.desk.receive(message, sender)
        self.deliver()

    def deliver(self):
        for name, source in {"chat": self.chat, **self._runs}.items():
            while (number := self._read.get(name, 0)) < len(source.mail):
                self._read[name], message = number + 1, source.mail[number]
                if isinstance(message, ToBudget):
                    self.receive(message, name)
                elif isinstance(message, OverBudget):
                    self.chat.receive(message)
        while self._replies:
            message, to = self._replies.pop(0)
            self._runs[to].tell(message)
            self.deliver()

    def _post(self, message, to=None):
        self.mail.append(message)
        if isinstance(message, DayTotal | Price | Quota):
            self._replies.append((message, to or message.to))
