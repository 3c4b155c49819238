"""Records what this version stores: `python -m tests.samples.record`.

Run it once for each new format version. Earlier samples stay, and must still open.
"""

import sqlite3
from pathlib import Path

from actors.runner import spool
from actors.system import store
from tests.support import stand_in
from tests.support.bridge import Bridge, kill
from tests.support.model import Model
from tests.support.telegram import ApiError, Fault, Telegram

HOME = "{home}"
FOLDER = Path(__file__).with_name(f"stores-{store.VERSION}-spool-{spool.VERSION}")


def leave_work_undone(bridge):
    """With an answer undelivered, a turn under way and a prompt queued behind it."""
    stand_in.install(bridge)
    bridge.start({"preamble": {"enabled": False}})
    for command in ("/planmode on", "/cron 0 9 1 1 * pass"):
        bridge.reply_to(command)
    refusal = ApiError(502, "Bad Gateway")
    bridge.tg.faults.append(Fault("sendMessage", refusal, times=10**6, containing="undelivered"))
    bridge.tg.say("answer = 'un' + 'delivered'")
    bridge.tg.say("tool(7); time.sleep(600)")
    bridge.tg.say("answer = 'from the ' + 'queue'")
    bridge.see("✓ step 7")
    bridge.see("Queued")
    kill([*bridge.processes(), *bridge.engine_processes()])


def save(bridge):
    def write(name, text):
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_text(text.replace(str(bridge.home), HOME))

    for path in bridge.state.glob("stores/*.db"):
        db = sqlite3.connect(path)
        version = db.execute("PRAGMA user_version").fetchone()[0]
        write(
            f"stores/{path.stem}.sql",
            "\n".join([*db.iterdump(), f"PRAGMA user_version = {version};\n"]),
        )
    for path in bridge.state.glob("spools/*/*"):
        if path.is_file():
            write(path.relative_to(bridge.state), path.read_text())


if __name__ == "__main__":
    FOLDER.mkdir()
    with Telegram() as tg, Model() as model, Bridge(tg, model) as bridge:
        leave_work_undone(bridge)
        save(bridge)
