"""A plain chat with the scheduler's desk beside it, on one clock."""

import socket
from datetime import datetime

from actors.scheduler.chores import Doing
from actors.scheduler.desk import Desk
from actors.scheduler.outbound import Outbound
from config.load import validate
from messages.base import SCHEDULER
from messages.runs import Prompt, TurnFinished
from tests.support.plain import PRIVATE, MemoryStore, PlainChat

BASE = {"transports": {"telegram": {"chat_id": PRIVATE.chat_id}}}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def moment(text):
    return datetime.fromisoformat(text).timestamp()


def triggers(crons=(), webhooks=(), **settings):
    usual = {"enabled": True, "default_timezone": "UTC"}
    return {"triggers": usual | {"crons": list(crons), "webhooks": list(webhooks)} | settings}


def cron(id="nightly", schedule="0 9 * * *", **fields):
    return {"id": id, "schedule": schedule, "prompt": "report"} | fields


def webhook(id="ci", **fields):
    return {"id": id, "path": f"/{id}", "secret": "s3cret", "prompt_template": "see {{a}}"} | fields


class Scheduled(PlainChat):
    """It is Friday 15 January 2027, 08:00 UTC. Needs the `engines_on_path` fixture."""

    def __init__(self, folder, *changes):
        super().__init__(folder, BASE, triggers(), *changes)
        self.outbound, self.store, self._passed = Outbound(), MemoryStore(), 0
        self.restart()

    def restart(self):
        self.desk = Desk(self.store, self.mail.append)
        self.desk.configure(self.chat.config, self.chat.now)
        self.sleep(0)

    def reconfigure(self, document):
        usual = BASE | {"default_engine": "claude"}
        self.chat.config = validate(usual | document, self.chat.invocation.paths.config)
        self.desk.configure(self.chat.config, self.chat.now)
        self.sleep(0)

    def receive(self, message):
        super().receive(message)
        self.pass_mail()

    def pass_mail(self):
        while self._passed < len(self.mail) or self.desk.chores:
            for key in list(self.desk.chores):
                chore, chat = self.desk.chores.pop(key), self.chat
                self.mail += Doing(chore, chat.config, chat.invocation, self.outbound).messages()
            if self._passed < len(self.mail):
                self._passed += 1
                self._route(self.mail[self._passed - 1])

    def _route(self, message):
        if getattr(message, "recipient", None) == SCHEDULER:
            if answer := self.desk.receive(message, "client:test", self.chat.now):
                self.listed = answer
                super().receive(answer)
        elif getattr(message, "to", "").startswith("chat:"):
            super().receive(message)

    def ask(self, message):
        self.mail.append(message)
        self.pass_mail()

    def sleep(self, seconds):
        """Time passes with nobody watching the clock."""
        self.chat.now += seconds
        self.desk.tick(self.chat.now)
        self.pass_mail()

    def run_for(self, seconds):
        end = self.chat.now + seconds
        while (due := self.desk.timetable.due()) is not None and due <= end:
            self.sleep(max(0, due - self.chat.now))
        self.chat.now = end

    @property
    def prompts(self):
        return self.sent(Prompt)

    def finish(self, outcome="done", **fields):
        prompt = self.prompts[-1]
        self.receive(
            TurnFinished(
                place=prompt.place,
                turn_id=prompt.id,
                outcome=outcome,
                session=prompt.session,
                **fields,
            )
        )

    def press(self, label, **fields):
        buttons = (button for row in self.shown("reply").buttons for button in row)
        self.tap(next(b.data for b in buttons if label in b.label), message_id=7, **fields)
