"""Hand-overs: durable messages take effect exactly once, in order, whoever dies on the way.

The sender stores a message with the state that led to it, and repeats it until it is confirmed.
The recipient stores its number with the state that it led to, and only then confirms it.
"""

import secrets
from collections import Counter
from collections.abc import Iterator, MutableMapping

from actors.system.clock import earliest
from messages.base import Frozen, Message
from messages.system import Confirmed, Mail, Receipt, Restart, Revived

FIRST_REPEAT, LAST_REPEAT = 1.0, 30.0  # seconds; the gap doubles
REPEATED_AT_ONCE = 4  # for each recipient, which may only be slow and must not be buried in copies
MAX_SENDERS = 1000  # runners and jobs come and go, so the longest silent are forgotten


class Position(Frozen):
    epoch: str
    number: int = 0


class Courier:
    def __init__(
        self,
        name: str,
        pending: MutableMapping[str, Mail],
        sent: MutableMapping[str, Position],
        received: MutableMapping[str, Position],
    ) -> None:
        self._name = name
        self._stored, self._sent, self._received = pending, sent, received
        self._position = sent.get("last") or Position(epoch=secrets.token_hex(6))
        self._pending = {int(number): mail for number, mail in pending.items()}
        self._leaving: list[Mail] = list(self._pending.values())
        self._gap = FIRST_REPEAT
        self.due: float | None = None

    @property
    def is_settled(self) -> bool:
        return not self._pending and not self._leaving

    @property
    def is_promising(self) -> bool:
        """Whether what is about to leave tells someone that we have stored something."""
        return any(map(_needs_store, self._leaving))

    def post(self, message: Message, to: str) -> None:
        receipt = None
        if message.durable:
            self._position = self._sent["last"] = self._position.but(
                number=self._position.number + 1
            )
            receipt = Receipt(epoch=self._position.epoch, number=self._position.number)
        mail = Mail(sender=self._name, to=to, body=message, receipt=receipt)
        if receipt:
            self._pending[receipt.number] = self._stored[str(receipt.number)] = mail
        self._leaving.append(mail)

    def accept(self, mail: Mail) -> bool:
        """Whether its recipient should handle it now."""
        match mail.body:
            case Confirmed(epoch=epoch, number=number):
                if epoch == self._position.epoch and number in self._pending:
                    del self._pending[number], self._stored[str(number)]
                    self._gap = FIRST_REPEAT
                return False
            case Revived(kind=kind):
                self._leaving += (m for m in self._pending.values() if m.to.startswith(kind))
        if not (receipt := mail.receipt):
            return True
        stream = f"{receipt.epoch}>{mail.to}"
        last = self._received.get(stream) or Position(epoch=receipt.epoch)
        if receipt.after > last.number:
            return False  # an earlier one was lost; both will come again
        self.post(Confirmed(epoch=receipt.epoch, number=receipt.number), mail.sender)
        if receipt.number <= last.number:
            return False
        self._received.pop(stream, None)
        self._received[stream] = last.but(number=receipt.number)
        if not last.number and len(self._received) > MAX_SENDERS:
            del self._received[next(iter(self._received))]
        return True

    def take(self, now: float, *, stored: bool) -> list[Mail]:
        """The mail to send now. Until the store has been written, only signals leave."""
        if stored and self.due is not None and now >= self.due:
            self._leaving[:0] = [mail for mail in self._oldest() if mail not in self._leaving]
            self._gap, self.due = min(2 * self._gap, LAST_REPEAT), None
        leaving = [mail for mail in self._leaving if stored or not _needs_store(mail)]
        self._leaving = [] if stored else list(filter(_needs_store, self._leaving))
        self.due = earliest([self.due, now + self._gap]) if self._pending and stored else None
        return self._chained(leaving)

    def _oldest(self) -> Iterator[Mail]:
        counts: Counter[str] = Counter()
        for mail in self._pending.values():
            counts[mail.to] += 1
            if counts[mail.to] <= REPEATED_AT_ONCE:
                yield mail

    def _chained(self, leaving: list[Mail]) -> list[Mail]:
        if not any(mail.receipt for mail in leaving):
            return leaving
        before: dict[int, int] = {}
        latest: dict[str, int] = {}
        for number, mail in self._pending.items():
            before[number], latest[mail.to] = latest.get(mail.to, 0), number
        return [
            mail.but(receipt=mail.receipt.but(after=before.get(mail.receipt.number, 0)))
            if mail.receipt
            else mail
            for mail in leaving
        ]


def _needs_store(mail: Mail) -> bool:
    return mail.receipt is not None or isinstance(mail.body, Confirmed | Restart)
