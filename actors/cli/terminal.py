"""`untether chat`: the terminal as one more place, on the running bridge or a private system."""

import os
import secrets
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from actors.cli.keyboard import Keyboard
from actors.cli.printing import as_text
from actors.cli.screen import REQUEST, Screen
from actors.system import launcher, logs
from actors.system.base import NotRunningError
from actors.system.client import Client, Readable
from config.file import ConfigError
from config.load import load
from config.paths import Paths, config_path
from config.settings import Config
from messages.base import Message, Place
from messages.incoming import Replied, Said, Tapped
from messages.screen import Remove, Show
from messages.system import Invocation, Stop

HELLO = "Type a task, or a command such as /new. Ctrl-C cancels a run, and Ctrl-D leaves."
NO_AGENT = "No coding agent is installed, so each line runs as a shell command once you approve it."


def converse(prompt: str) -> int:
    """The exit status: with a `prompt`, whether its run succeeded."""
    paths = Paths.beside(config_path())
    config = load(paths.config, optional=True)
    try:
        with _client(paths, config) as client, Screen() as screen:
            if not prompt:
                screen.note(HELLO if config.default_engine else f"{NO_AGENT}\n{HELLO}")
            return Conversation(client, screen).run(as_text(prompt))
    except NotRunningError:
        raise ConfigError(
            "the bridge has stopped or restarted; run `untether chat` again"
        ) from None


@contextmanager
def _client(paths: Paths, config: Config) -> Iterator[Client]:
    client = None
    with suppress(NotRunningError):
        client = Client(paths.sockets)
    if client:
        with client:
            yield client
        return
    logs.configure(console=False)
    launcher.preload(with_telegram=False)
    with tempfile.TemporaryDirectory(prefix="untether-") as folder:
        private = Paths(paths.config, Path(folder))
        invocation = Invocation(
            paths=private, folder=Path.cwd(), started_at=time.time(), with_telegram=False
        )
        with launcher.running(config, invocation) as client:
            try:
                yield client
            finally:
                launcher.wind_down(client, end_engines=True)


class Conversation:
    """Takes one line at a time: a prompt when nothing runs, or the answer to a request."""

    def __init__(self, client: Client, screen: Screen) -> None:
        self._client, self._screen = client, screen
        self._place = Place(client=client.name)
        self._folder = as_text(os.getcwd())
        self._keyboard = Keyboard(sys.stdin.fileno())
        self._is_waiting = False  # for the first response to what was sent
        self._answered: Show | None = None
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(
                number, lambda n, _: client.interrupt(Stop(end_engines=n != signal.SIGINT))
            )

    def run(self, prompt: str) -> int:
        if prompt:
            self._say(prompt)
        while True:
            request = self._screen.request if self._screen.request is not self._answered else None
            is_free = not self._is_waiting and not self._screen.is_busy
            if is_free and prompt:
                return int(not self._screen.has_succeeded)
            line = self._keyboard.next_line(is_answer=bool(request)) if request or is_free else None
            if line is not None:
                self._screen.line_was_typed()
                self._answer(request, line) if request else self._say(line)
                continue
            if not self._keyboard.is_open and (request or is_free):
                if not request:
                    return 0
                self._screen.note("Nobody is there to answer, so the run is cancelled.")
                self._answered = request
                self._say("/cancel")
            wants_input = self._keyboard.is_open and bool(request or is_free)
            self._screen.ask_for_input(wants_input)
            self._client.watch(*([self._keyboard.descriptor] if wants_input else []))
            if not self._hear(self._client.receive()):
                return 130

    def _hear(self, message: Message | None) -> bool:
        match message:
            case Readable():
                self._keyboard.read()
            case Show() | Remove():
                self._is_waiting = False
                if message.key.startswith(REQUEST):
                    self._keyboard.set_aside()
                self._screen.state(message)
            case Stop():
                if self._screen.is_busy:
                    self._say("/cancel")
                return self._screen.is_busy and not message.end_engines
        return True

    def _answer(self, request: Show, line: str) -> None:
        buttons = [button for row in request.buttons for button in row]
        choices = {str(number): button for number, button in enumerate(buttons, 1)}
        for words, label in ((("y", "yes"), "Approve"), (("n", "no"), "Deny")):
            choices |= {word: b for b in buttons for word in words if label in b.label}
        button = choices.get(line.lower())
        if not line or (button and button.data.endswith(".other")):
            return
        self._answered = request
        if button:
            self._client.post(Tapped(id=secrets.token_hex(6), place=self._place, data=button.data))
        else:
            self._say(line, Replied(message_id=0, buttons=(buttons[0].data,)))

    def _say(self, words: str, replied: Replied | None = None) -> None:
        if words:
            self._is_waiting = True
            said = Said(id=secrets.token_hex(6), place=self._place, text=words, folder=self._folder)
            self._client.post(said.but(replied=replied))
