"""One Telegram chat with all its topics, or the terminals."""

import time

from actors.chat import dispatch, line, long_commands, window
from actors.chat.chat import Chat
from actors.chat.features import FEATURES
from actors.system.clock import earliest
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
        dues = (window.due, line.due, long_commands.due, *(feature.due for feature in FEATURES))
        return earliest(due(self._chat) for due in dues if due)

    def tick(self) -> None:
        self._chat.now = time.time()
        dispatch.move_up(self._chat)
        window.close_due(self._chat)
        for feature in FEATURES:
            if feature.tick:
                feature.tick(self._chat)
