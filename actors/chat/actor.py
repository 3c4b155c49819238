"""One Telegram chat with all its topics, or the terminals."""

import time

from actors.chat import dispatch
from actors.chat.chat import Chat
from actors.chat.features import FEATURES
from actors.system.shell import Shell
from messages.base import Message


class ChatActor(Shell):
    linger = 15.0  # starting again takes about 10 ms

    def started(self) -> None:
        self._chat = Chat(self.config, self.invocation, self.store, self.post, FEATURES)

    def handle(self, message: Message) -> None:
        self._chat.config, self._chat.now = self.config, time.time()
        dispatch.receive(self._chat, message)

    def due(self) -> float | None:
        return dispatch.due(self._chat)

    def tick(self) -> None:
        self._chat.now = time.time()
        dispatch.tick(self._chat)
