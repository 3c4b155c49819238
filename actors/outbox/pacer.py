"""When Telegram's rate limits allow the next write.

A write counts from the moment its reply arrives, which is later than Telegram counted it. So
however the network delays a request, we never think that there is room when there is none.
"""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field

from messages.screen import Urgency

CHAT_RATE, CHAT_BURST = 1.0, 3  # "about one a second", with short bursts
GROUP_WRITES, GROUP_SECONDS = 20, 60.0
OVERALL_RATE, OVERALL_BURST = 29.0, 29
# What each urgency leaves unused, for those above it.
CHAT_RESERVE = {Urgency.ANSWER: 0, Urgency.NOTICE: 1, Urgency.PROGRESS: 1}
GROUP_RESERVE = {Urgency.ANSWER: 0, Urgency.NOTICE: 3, Urgency.PROGRESS: 7}
OVERALL_RESERVE = {Urgency.ANSWER: 0, Urgency.NOTICE: 3, Urgency.PROGRESS: 22}


@dataclass
class Bucket:
    rate: float
    size: int
    in_flight: int = 0
    empty_at: float = 0

    def ready_at(self, reserve: int) -> float:
        room = self.size - reserve - self.in_flight - 1
        return self.empty_at - room / self.rate if room >= 0 else math.inf

    def land(self, now: float) -> None:
        self.in_flight -= 1
        self.empty_at = max(self.empty_at, now) + 1 / self.rate


@dataclass
class ChatPace:
    bucket: Bucket = field(default_factory=lambda: Bucket(CHAT_RATE, CHAT_BURST))
    recent: deque[float] = field(default_factory=lambda: deque(maxlen=GROUP_WRITES))
    paused_until: float = 0
    repainted_at: float = -math.inf

    def window_ready_at(self, reserve: int) -> float:
        allowed = GROUP_WRITES - reserve - self.bucket.in_flight
        if allowed <= 0:
            return math.inf
        return self.recent[-allowed] + GROUP_SECONDS if len(self.recent) >= allowed else 0


class Pacer:
    def __init__(self, group_repaints_per_second: float) -> None:
        self.group_repaints_per_second = group_repaints_per_second
        self._overall = Bucket(OVERALL_RATE, OVERALL_BURST)
        self._chats: defaultdict[int, ChatPace] = defaultdict(ChatPace)

    def ready_at(self, chat_id: int, urgency: Urgency) -> float:
        """Infinity while the answer depends on a write in flight."""
        chat = self._chats[chat_id]
        moments = [
            chat.paused_until,
            chat.bucket.ready_at(CHAT_RESERVE[urgency]),
            self._overall.ready_at(OVERALL_RESERVE[urgency]),
        ]
        if chat_id < 0:
            moments.append(chat.window_ready_at(GROUP_RESERVE[urgency]))
            if urgency is Urgency.PROGRESS:
                moments.append(chat.repainted_at + 1 / self.group_repaints_per_second)
        return max(moments)

    def paused_until(self, chat_id: int) -> float:
        return self._chats[chat_id].paused_until

    def pause(self, chat_id: int, until: float) -> None:
        self._chats[chat_id].paused_until = max(until, self.paused_until(chat_id))

    def take_off(self, chat_id: int, urgency: Urgency, now: float) -> None:
        chat = self._chats[chat_id]
        chat.bucket.in_flight += 1
        self._overall.in_flight += 1
        if urgency is Urgency.PROGRESS:
            chat.repainted_at = now

    def land(self, chat_id: int, now: float, *, counted: bool = True) -> None:
        """A write that never reached Telegram is not `counted`."""
        chat = self._chats[chat_id]
        for bucket in (chat.bucket, self._overall):
            if counted:
                bucket.land(now)
            else:
                bucket.in_flight -= 1
        if counted:
            chat.recent.append(now)
