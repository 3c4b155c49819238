"""The headline waits, with the real Claude Code on a model that answers at once."""

import time
from collections import defaultdict

from tests.benchmark.stage import PAUSE, memory_mb, staged
from tests.support.bridge import ASKING, is_alive, telegram
from tests.support.model import Say, Wait, bash
from tests.support.telegram import OWNER

SAMPLES = 3
USERS = list(range(OWNER, OWNER + 10))
IDLE_SECONDS = 25
WORDS = Say("opening " + "word " * 60, seconds_per_word=0.1)


def measure(command, *, is_peer):
    found = defaultdict(list)
    for window in (None, 0):
        with staged(command) as bridge:
            if is_peer:
                bridge.env["TELEGRAM_DOUBLE"] = bridge.tg.url
                bridge.configure(telegram(api_base_url=None))
            began = time.time()
            bridge.start(ASKING, telegram(forward_coalesce_s=window, allowed_user_ids=USERS))
            found["Start, until the first poll"].append(time.time() - began)
            time.sleep(IDLE_SECONDS)
            found["Idle memory"].append(memory_mb(bridge))
            for name, seconds in (_usual if window is None else _without_window)(bridge):
                found[name].append(seconds)
                time.sleep(PAUSE)
    return found


def _usual(bridge):
    yield "First answer", _answered(bridge, bridge.ask())
    for _ in range(SAMPLES):
        asked = bridge.ask()
        yield "Follow-up answer", _answered(bridge, asked)
        replies = (m for m in bridge.tg.messages if m.id > asked.message.id and not m.sender)
        yield "Acknowledgement", next(replies).at - asked.message.at
    for _ in range(SAMPLES):
        yield "/cancel, until the command has ended", _cancelled(bridge)
    crowd = [bridge.ask(Wait(30), chat=user, user=user) for user in USERS]
    bridge.until(lambda: all(asked.script.requests for asked in crowd))
    time.sleep(IDLE_SECONDS - 5)
    yield "Memory with ten runs in ten chats", memory_mb(bridge)


def _cancelled(bridge):
    earlier = len(bridge.gate.pids())
    asked = bridge.ask(bridge.gate.step)
    card = bridge.see(lambda m: m.id > asked.message.id and m.button("Approve"))
    bridge.tg.tap(card, "Approve")
    (command,) = bridge.until(lambda: bridge.gate.pids()[earlier:])
    time.sleep(PAUSE)
    sent = bridge.tg.say("/cancel")
    while is_alive(command):
        time.sleep(0.002)
    return time.time() - sent.at


def _without_window(bridge):
    yield "First answer, with no merge window", _answered(bridge, bridge.ask())
    for number in range(SAMPLES):
        yield "Follow-up answer, with no merge window", _answered(bridge, bridge.ask())
        asked = bridge.ask(WORDS)
        bridge.see(lambda m, sent=asked.message: m.id > sent.id and "opening" in m.text)
        first_words = time.time() - asked.message.at
        bridge.final(asked)
        yield "First words of a 6 s answer, with no merge window", first_words
        asked = bridge.ask(bash(f"echo yes > {number}.txt"))
        card = bridge.see(lambda m, sent=asked.message: m.id > sent.id and m.button("Approve"))
        shown = time.time() - asked.message.at
        bridge.tg.tap(card, "Approve")
        bridge.final(asked)
        yield "Approval buttons, with no merge window", shown


def _answered(bridge, asked):
    return bridge.final(asked).at - asked.message.at
