"""The chat and the session as plain objects, with a clock that the test moves."""

import itertools
import json
from collections import defaultdict
from pathlib import Path

from actors.chat import dispatch
from actors.chat.chat import Chat
from actors.chat.features import FEATURES
from actors.runner.session.inputs import Tick
from actors.runner.session.session import Session
from actors.runner.views.presenter import Presenter
from config.load import validate
from config.paths import Paths
from messages.base import Place
from messages.content import plain
from messages.incoming import Said, Tapped
from messages.runs import Chosen, Options, Prompt, SessionRef
from messages.screen import Show
from messages.system import Invocation
from tests.support.bridge import merged

PRIVATE = Place(chat_id=1)
START = 1_800_000_000.0


def words(show):
    return "\n".join(filter(None, [show.head, plain(show.body), plain(show.foot)]))


class Recorder:
    def __init__(self):
        self.mail = []
        self._ids = itertools.count(1)

    def sent(self, kind):
        return [message for message in self.mail if isinstance(message, kind)]

    def shown(self, key=""):
        """The latest statement whose key starts with `key`."""
        return [show for show in self.sent(Show) if show.key.startswith(key)][-1]

    def text(self, key=""):
        return words(self.shown(key))


class MemoryStore:
    def __init__(self):
        self._tables = defaultdict(dict)

    def table(self, kind, _model):
        return self._tables[kind]


class PlainChat(Recorder):
    """Needs the `engines_on_path` fixture."""

    def __init__(self, folder, *changes):
        super().__init__()
        document = {
            "default_engine": "claude",
            "transports": {"telegram": {"session_mode": "chat"}},
        }
        for change in changes:
            document = merged(document, change)
        paths = Paths.beside(folder / "untether.toml")
        invocation = Invocation(paths=paths, folder=folder, started_at=START)
        config = validate(document, paths.config)
        self.chat = Chat(config, invocation, MemoryStore(), self._post, FEATURES)
        self.chat.now = START

    def _post(self, message, to=None):
        self.mail.append(message)

    def receive(self, message):
        dispatch.receive(self.chat, message)

    def say(self, text, **fields):
        number = next(self._ids)
        usual = {"place": PRIVATE, "sender": 1, "message_id": number, "sent_at": self.chat.now}
        self.receive(said := Said(id=f"p{number}", text=text, **usual | fields))
        return said

    def tap(self, data, **fields):
        tap_id = f"t{next(self._ids)}"
        self.receive(Tapped(id=tap_id, tap_id=tap_id, data=data, **{"place": PRIVATE} | fields))

    def wait(self, seconds):
        self.chat.now += seconds
        dispatch.tick(self.chat)

    def prompt(self, text, **fields):
        """Say it, let the merge window close, and return the prompt."""
        self.say(text, **fields)
        self.wait(5)
        return self.sent(Prompt)[-1]


class PlainSession(Recorder):
    """A session with its views. The test plays the engine."""

    def __init__(self, **options):
        super().__init__()
        usual = {"engine": "claude", "folder": Path("/work"), "mode": "default"}
        self.options = Options(**usual | options)
        self.ref = SessionRef(engine=self.options.engine, folder=self.options.folder, origin="o")
        self.session = Session("runner:abc", "seed")
        self.session.now = START
        self.presenter = Presenter(self.session, ())
        self.written = []  # the lines that the engine would read

    def tell(self, *news):
        for each in news:
            self.session.tell(each)
        self._collect()

    def read(self, *lines):
        for line in lines:
            self.session.read(line if isinstance(line, bytes) else json.dumps(line).encode())
        self._collect()

    def prompt(self, text="do it", **fields):
        usual = {"place": PRIVATE, "session": self.ref, "options": self.options, "sender": 1}
        usual["received_at"] = self.session.now
        self.tell(prompt := Prompt(id=f"p{next(self._ids)}", text=text, **usual | fields))
        return prompt

    def tap(self, show, label, **fields):
        data = next(b.data for row in show.buttons for b in row if label in b.label)
        usual = {"place": PRIVATE, "sender": 1}
        self.tell(Chosen.of(data, Tapped(id="t", tap_id="t", data=data, **usual | fields)))

    def wait(self, seconds):
        end = self.session.now + seconds
        while (due := self.session.due()) is not None and due <= end:
            self.session.now = max(due, self.session.now)
            self.tell(Tick())
        self.session.now = end
        self._collect()

    def _collect(self):
        self.written += self.session.take_input().splitlines()
        self.mail += self.presenter.present(self.session.take_effects())
        self.mail += self.presenter.refresh(self.session.now)
