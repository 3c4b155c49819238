"""What any released version stored must open, whole."""

import itertools
import os
import sqlite3
from pathlib import Path

import pytest

from tests.samples.record import FOLDER, HOME
from tests.support import stand_in

SAMPLES = sorted(Path(__file__).parent.glob("stores-*"))


def restore(sample, bridge):
    for path in filter(Path.is_file, sample.rglob("*")):
        target = bridge.state / path.relative_to(sample)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        text = path.read_text().replace(HOME, str(bridge.home))
        if path.suffix == ".sql":
            sqlite3.connect(target.with_suffix(".db")).executescript(text).connection.close()
        else:
            target.write_text(text)
    for spool in bridge.state.glob("spools/*"):
        for bell in ("in.bell", "out.bell"):
            os.mkfifo(spool / bell)


def test_this_version_has_a_sample():
    assert FOLDER in SAMPLES


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_the_bridge_carries_on_from_a_sample(bare_bridge, sample):
    bridge = bare_bridge
    stand_in.install(bridge)
    restore(sample, bridge)
    bridge.tg.ids = itertools.count(1000)
    bridge.start()
    first = bridge.see("\nundelivered\n")
    assert "✓ step 7" in bridge.see("Interrupted").text
    session = first.text.splitlines()[-1]
    assert bridge.see("from the queue").text.endswith(session)
    assert bridge.reply_to("pass").text.endswith(session)
    assert "plan" in bridge.reply_to("/planmode show").text
    assert "Jan" in bridge.reply_to("/schedules").text
    assert "4 runs" in bridge.reply_to("/stats all").text
    assert "unreadable" not in bridge.log() and "actor.failed" not in bridge.log()
