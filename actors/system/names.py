"""Which actor a name stands for. A session, or a chat, can have several."""

import secrets
from collections.abc import Container, MutableMapping

from messages.base import SPARE, Frozen, Message


class Name(Frozen):
    name: str


class Names:
    def __init__(self, stored: MutableMapping[str, Name]) -> None:
        self._stored = stored
        self._owners = {name: owner.name for name, owner in stored.items()}

    def owner(self, name: str) -> str:
        return self._owners.get(name, name)

    def claim(self, name: str, owner: str) -> None:
        if name not in self._owners:
            self._owners[name] = owner
            self._stored[name] = Name(name=owner)

    def release(self, owner: str) -> None:
        for name in [name for name, by in self._owners.items() if by == owner]:
            del self._owners[name], self._stored[name]

    def renew_spare(self, name: str) -> list[str]:
        """There is only ever one spare. Returns those that `name` replaces."""
        replaced = [by for old, by in self._owners.items() if old.startswith(SPARE) and old != name]
        for owner in replaced:
            self.release(owner)
        self.claim(name, f"runner:{secrets.token_hex(6)}")
        return replaced

    def take_spare(self, name: str, message: Message, available: Container[str]) -> bool:
        """Let the spare that suits `message` become `name`."""
        if (spare := self._owners.get(message.spare or "")) is None or spare not in available:
            return False
        self.release(spare)
        self.claim(name, spare)
        return True
