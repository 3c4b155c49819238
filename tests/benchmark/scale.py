"""Each kind of job on a large input. A case's docstring is the unit of its size."""

import os
import socket
import threading
import time
from datetime import date, timedelta

import httpx

from actors.budget.ledger import ALL_TIME, Period, Tally
from actors.system.store import Store
from tests.benchmark.stage import PAUSE, memory_mb, staged
from tests.support import stand_in
from tests.support.bridge import is_progress, telegram
from tests.support.telegram import OWNER

FILES = telegram(files={"enabled": True})
NO_RAM_GUARD = {f"prespawn_ram_{key}_mb": 0 for key in ("warn", "block", "per_run_reserve")}
PATIENCE = 100


def measure(case, size):
    """The seconds of each thing that the case times, and the bridge's peak memory meanwhile."""
    with staged() as bridge:
        peaks, done = [0], threading.Event()

        def sample():
            while not done.wait(0.25):
                peaks.append(memory_mb(bridge))

        threading.Thread(target=sample, daemon=True).start()
        try:
            return dict(case(bridge, size)), max(peaks)
        finally:
            done.set()


def until_shown(bridge, text, wanted=lambda m: not is_progress(m) and m.text[:1] != "⏳", **how):
    """Seconds from sending `text` until a later message is as `wanted`."""
    time.sleep(PAUSE)
    sent = bridge.tg.say(text, **how)
    shown = bridge.tg.shown
    bridge.until(lambda: any(m.id > sent.id and wanted(m) for m in shown()), text, PATIENCE)
    return time.time() - sent.at


def until_redrawn(bridge, command):
    """Seconds from a tap on the first button of the command's page until that page changes."""
    page = bridge.reply_to(command)
    time.sleep(PAUSE)
    before, began = page.text, time.time()
    bridge.tg.tap(page, next(iter(page.buttons)))
    bridge.see(lambda m: m.id == page.id and m.text != before)
    return time.time() - began


def timed(action, *arguments):
    began = time.time()
    result = action(*arguments)
    assert not getattr(result, "returncode", 0), result.stderr
    return time.time() - began


def start_cheaply(bridge, *changes):
    stand_in.install(bridge)
    return timed(bridge.start, *changes)


def answer(bridge, size):
    """kB"""
    start_cheaply(bridge)
    line = "A line with **bold**, `code` and a [link](https://example.org).\n\n"
    code = f"answer = {line!r} * {size * 1000 // len(line)}"
    yield "An answer's first message", until_shown(bridge, code)


def tool_calls(bridge, size):
    """calls"""
    start_cheaply(bridge)
    calls = f"[tool(n) for n in range({size})]"
    yield "A run", until_shown(bridge, calls)
    bridge.reply_to("/new")
    held = f"{calls}; os.system({bridge.gate.command!r}); answer = 'resumed'"
    until_shown(bridge, held, lambda m: f"✓ step {size - 1}" in m.text)
    bridge.kill()
    bridge.gate.open()
    began = time.time()
    bridge.start()
    bridge.until(
        lambda: "\nresumed\n" in "".join(m.text for m in bridge.tg.shown()), "it", PATIENCE
    )
    yield "Start and replay after a kill", time.time() - began


def closed_session(bridge, size):
    """earlier turns"""
    bridge.start({"watchdog": {"post_result_limbo_grace": 2}})
    for _ in range(size):
        bridge.exchange(body="Some words. " * 100)
    bridge.until(lambda: not bridge.engine_processes())
    time.sleep(PAUSE)
    asked = bridge.ask()
    yield "A follow-up after Claude's session closed", bridge.final(asked).at - asked.message.at
    yield "/export", until_shown(bridge, "/export", lambda m: m.file)
    yield "/sessions", until_shown(bridge, "/sessions")


def history(bridge, size):
    """days"""
    store = Store(bridge.state / "stores" / "budget.db")
    day = Period(engines=dict.fromkeys(("claude", "codex"), Tally(runs=40, actions=900, cost=9)))
    days = ((date.today() - timedelta(days=ago)).isoformat() for ago in range(size))
    store.table("periods", Period).update(dict.fromkeys([*days, ALL_TIME], day))
    store.commit()
    store.close()
    start_cheaply(bridge)
    yield "/stats week", until_shown(bridge, "/stats week", lambda m: "280" in m.text)


def crons(bridge, size):
    """crons"""
    crons = [{"id": f"c{n}", "schedule": f"{n % 60} 3 1 7 *", "prompt": "hi"} for n in range(size)]
    bridge.configure({"triggers": {"enabled": True, "crons": crons}})
    written = timed(
        bridge.configure
    )  # `start` writes the file again, which is not the bridge's time
    yield "Start", start_cheaply(bridge) - written
    yield "/schedules", until_shown(bridge, "/schedules")
    yield "untether triggers list", timed(bridge.cli, "triggers", "list")
    yield "An answer beside them", until_shown(bridge, "pass")


def webhook(bridge, size):
    """kB"""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    hook = {"id": "ci", "path": "/ci", "secret": "made-up", "prompt_template": "{{items.0}}\npass"}
    start_cheaply(
        bridge, {"triggers": {"enabled": True, "server": {"port": port}, "webhooks": [hook]}}
    )
    time.sleep(PAUSE)
    with httpx.Client(headers={"Authorization": "Bearer made-up"}, trust_env=False) as http:
        began = time.time()
        http.post(
            f"http://127.0.0.1:{port}/ci", json={"items": ["x" * 96] * size * 10}
        ).raise_for_status()
    yield "A webhook's 202", time.time() - began
    yield "Its run's answer", bridge.see("done · ").at - began


def upload(bridge, size):
    """MB"""
    start_cheaply(bridge, FILES)
    document = bridge.tg.offer_file(os.urandom(size * 10**6)) | {"file_name": "a.bin"}
    yield (
        "/file put",
        until_shown(bridge, "/file put", lambda m: "saved" in m.text, document=document),
    )
    yield "/file get", until_shown(bridge, "/file get incoming/a.bin", lambda m: m.file)


def folder(bridge, size):
    """files"""
    (many := bridge.project / "many").mkdir()
    for number in range(size):
        (many / f"{number}.txt").write_text(f"File {number}\n")
    bridge.git("add", ".")
    bridge.git("-c", "gc.auto=0", "commit", "-qm", "Many files")
    start_cheaply(bridge, FILES)
    yield "/browse", until_shown(bridge, "/browse many", lambda m: m.buttons)
    yield "/file get, as a zip", until_shown(bridge, "/file get many", lambda m: m.file)
    change = "open('many/0.txt', 'a').write('more')"
    yield "An answer in that repository", until_shown(bridge, change)
    until_shown(bridge, "/diff")  # the first snapshot is behind us
    yield (
        "A change line",
        until_shown(bridge, f"time.sleep(3); {change}", lambda m: m.button("Diff")) - 3,
    )
    yield "/diff", until_shown(bridge, "/diff")


def queue(bridge, size):
    """queued prompts"""
    start_cheaply(bridge)
    for _ in range(size):
        bridge.tg.say("time.sleep(600)")
    bridge.until(lambda: len(bridge.status()["runs"]) == size)
    for command in ("/ping", "/help", "/status", "/config", "/health"):
        yield command, until_shown(bridge, command)
    yield "A button of /config", until_redrawn(bridge, "/config")
    for command in ("status", "runs"):
        yield f"untether {command}", timed(bridge.cli, command)


def start_for(bridge, count, **watchdog):
    users = list(range(OWNER, OWNER + count))
    start_cheaply(bridge, telegram(allowed_user_ids=users), {"watchdog": NO_RAM_GUARD | watchdog})
    time.sleep(PAUSE)
    return users


def ask_all(bridge, users, code):
    """When each was first replied to, and answered, in seconds from now."""
    began, seen = time.time(), len(bridge.tg.messages)
    for user in users:
        bridge.tg.say(code, chat=user, user=user)

    def first(wanted):
        replies = (m for m in bridge.tg.messages[seen:][::-1] if not m.sender and wanted(m))
        return {m.chat: m.at - began for m in replies}.values()

    bridge.until(lambda: len(first(is_answer)) == len(users), "every answer", PATIENCE)
    return first(bool), first(is_answer)


def is_answer(message):
    return message.text.startswith("done · ")


def crowd(bridge, size):
    """chats at once"""
    steps = "[(tool(n), time.sleep(0.2)) for n in range(25)]"
    acknowledged, answered = ask_all(bridge, start_for(bridge, size), steps)
    yield "The last acknowledgement", max(acknowledged)
    yield "The last answer of a 5 s run", max(answered)


def soak(bridge, size):
    """turns"""
    users = start_for(bridge, 10, live_sessions=False)
    rounds = [ask_all(bridge, users, "tool(1)") for _ in range(size // len(users))]
    yield "The last ten of them, each on a new engine", max(rounds[-1][1])


CASES = {
    answer: 200,
    tool_calls: 10_000,
    closed_session: 3,
    history: 365,
    crons: 500,
    webhook: 100,
    upload: 2,
    folder: 10_000,
    queue: 9,
    crowd: 10,
    soak: 100,
}
