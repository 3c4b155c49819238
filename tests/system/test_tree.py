import os
import signal
import subprocess
import time

import psutil
import pytest

from actors.system import tree

MARK = f"test-{os.getpid()}"
ENGINE = """
sleep 101 &
setsid sh -c 'timeout 200 sleep 102; touch went-on' &
setsid sh -c 'env -i sleep 103; true' &
(setsid sleep 104 &)
wait
"""


def sleepers():
    found = set()
    for process in tree.members(MARK):
        try:
            words = process.cmdline()
        except psutil.Error:
            continue
        if words[:1] == ["sleep"]:
            found.add(words[1])
    return found


def until(wanted):
    deadline = time.monotonic() + 20
    while sleepers() != wanted:
        assert time.monotonic() < deadline, sleepers()
        time.sleep(0.02)


@pytest.fixture
def keeper(tmp_path):
    with subprocess.Popen(
        ["sh", "-c", 'setsid sh -c "$0"; true', ENGINE],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], tree.MARK: MARK},
        start_new_session=True,
    ) as process:
        try:
            until({"101", "102", "103", "104"})
            yield psutil.Process(process.pid)
        finally:
            tree.signal_all(MARK, signal.SIGKILL)


def test_commands_end_but_the_engine_its_helpers_and_daemons_stay(keeper, tmp_path):
    (engine,) = keeper.children()
    tree.signal_commands(MARK, keeper.pid, signal.SIGTERM)
    until({"101", "104"})
    assert engine.is_running()
    assert not (tmp_path / "went-on").exists()


def test_all_that_bears_the_mark_ends(keeper):
    tree.signal_all(MARK, signal.SIGKILL)
    until(set())
