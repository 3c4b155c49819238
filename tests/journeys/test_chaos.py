"""Several chats at work, while processes are killed at random and Telegram misbehaves.

CHAOS_KILLS and CHAOS_SEED make it longer or different.
"""

import os
import random
import time
from collections import Counter

import pytest

from tests.support.bridge import ASKING, is_progress, kill, telegram
from tests.support.model import bash
from tests.support.telegram import OWNER, ApiError, Fault

KILLS = int(os.environ.get("CHAOS_KILLS", 30))
SEED = int(os.environ.get("CHAOS_SEED", 1))
USERS = (OWNER, 1002, 1003)
FAULTS = (
    ApiError(502, "Bad Gateway"),
    ApiError(429, "Too Many Requests: retry after 1", retry_after=1),
    "lost reply",
)


class Chaos:
    def __init__(self, bridge):
        self.bridge, self.random = bridge, random.Random(SEED)
        self.asked, self.cancelled, self.tapped, self.kills = [], set(), set(), 0

    def unanswered(self):
        return [a for a in self.asked if not self.bridge.finals(a) and not self.was_cancelled(a)]

    def was_cancelled(self, asked):
        shown = self.bridge.tg.shown(asked.message.chat)
        return any(m.reply_to == asked.message.id and m.text.startswith("cancelled") for m in shown)

    def ask(self):
        user = self.random.choice(USERS)
        if sum(asked.message.chat == user for asked in self.unanswered()) < 2:
            effect = bash(f"echo {len(self.asked)} >> effects.txt")
            self.asked.append(self.bridge.ask(effect, chat=user, user=user))

    def approve(self):
        for message in (m for user in USERS for m in self.bridge.tg.shown(user)):
            if (data := message.button("Approve")) and data not in self.tapped:
                self.tapped.add(data)
                self.bridge.tg.tap(message, "Approve", user=message.chat, data=data)

    def cancel(self):
        if waiting := self.unanswered():
            message = self.random.choice(waiting).message
            self.cancelled.add(message.id)
            self.bridge.tg.say("/cancel", chat=message.chat, user=message.chat, reply_to=message)

    def disturb_telegram(self):
        method = self.random.choice(
            ["sendMessage", "editMessageText", "deleteMessage", "getUpdates"]
        )
        self.bridge.tg.faults.append(Fault(method, self.random.choice(FAULTS)))

    def kill(self):
        bridge = self.bridge
        self.kills += 1
        # Between its fork and its exec, a keeper looks like an actor; it is younger than that.
        actors = [p for p in bridge.processes() if p.pid != bridge.process.pid and _age(p) > 0.2]
        if actors and self.random.random() < 0.9:
            kill([self.random.choice(actors)])
        else:
            bridge.kill()
            bridge.start()


def _age(process):
    return time.time() - process.create_time()


@pytest.mark.timeout(240 + 3 * KILLS)
def test_every_prompt_takes_effect_once_and_is_answered_once(bridge):
    idle = {"watchdog": {"post_result_limbo_grace": 1, "prespawn_ram_block_mb": 0}}
    bridge.start(ASKING, telegram(allowed_user_ids=list(USERS)), idle)
    chaos = Chaos(bridge)
    moves = {
        chaos.ask: 6,
        chaos.approve: 6,
        chaos.kill: 4,
        chaos.disturb_telegram: 1,
        chaos.cancel: 0.3,
    }
    while chaos.kills < KILLS:
        chaos.random.choices(list(moves), list(moves.values()))[0]()
        time.sleep(chaos.random.uniform(0, 0.3))
    bridge.until(lambda: chaos.approve() or not chaos.unanswered(), "every answer", timeout=120)
    bridge.until(lambda: not bridge.engine_processes(), "the end of every engine")
    bridge.until(lambda: not list(bridge.state.glob("spools/*")), "no spool")
    bridge.until(lambda: not list(bridge.state.glob("stores/runner*")), "no runner's store")

    effects, repeats = Counter(bridge.lines("effects.txt")), 0
    for number, asked in enumerate(chaos.asked):
        finals = bridge.finals(asked)
        unmarked = [final for final in finals if "Possible repeat" not in final.text]
        repeats += max(0, len(finals) - 1)
        assert len(unmarked) <= 1 and effects[str(number)] <= 1, bridge.evidence()
        if asked.message.id not in chaos.cancelled:
            assert finals and effects[str(number)] == 1, bridge.evidence()
    strays = sum(map(is_progress, (m for user in USERS for m in bridge.tg.shown(user))))
    print(f"\n{chaos.kills} kills, {len(bridge.tg.faults)} Telegram faults")
    print(f"{len(chaos.asked)} prompts, {len(chaos.cancelled)} cancels")
    print(f"{repeats} marked repeats, {strays} stray progress messages")
