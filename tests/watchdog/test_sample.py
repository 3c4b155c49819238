"""On real processes: a shell for the keeper, and Python for the engine."""

import os
import signal
import subprocess
import sys
import time
import uuid

import pytest

from actors.system import tree
from actors.watchdog.sample import Sampler, end_mcp_adapters
from tests.support.web import Server

ENGINE = "import socket, subprocess, sys\nfor line in sys.stdin: exec(line); print(flush=True)"


class Run:
    def __init__(self):
        self.mark = uuid.uuid4().hex
        self.keeper = subprocess.Popen(
            ["sh", "-c", '"$@"; read _', "sh", sys.executable, "-c", ENGINE, "mcp-remote"],
            env={"PATH": os.environ["PATH"], tree.MARK: self.mark},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.do("pass")
        self.engine = max(tree.members(self.mark), key=lambda each: each.pid != self.keeper.pid)
        self._sampler = Sampler(self.mark)
        self.sample()

    def do(self, code):
        print(code, file=self.keeper.stdin, flush=True)
        self.keeper.stdout.readline()

    def sample(self):
        """As if a second had passed, and the engine had been at work from its start."""
        return self._sampler.take(self._sampler.sampled_at + 1, working_since=1)

    def until(self, condition):
        deadline = time.monotonic() + 20
        while not condition(self.sample()):
            assert time.monotonic() < deadline


@pytest.fixture
def run():
    run = Run()
    with run.keeper:
        yield run
        tree.signal_all(run.mark, signal.SIGKILL)


def test_work_is_told_from_rest_and_the_engine_from_its_children(run):
    spin = "import time; all(time.process_time() < 0.3 for _ in iter(int, 1))"
    rest = run.sample()
    assert rest.is_alive and rest.rss_mb and not rest.is_busy and not rest.children
    run.do(f"subprocess.run([sys.executable, '-c', {spin!r}])")
    sample = run.sample()
    assert sample.is_busy and not sample.is_computing
    run.do(spin)
    assert run.sample().is_computing


def test_children_and_connections_are_counted(run):
    with Server() as server:
        run.do(f"link = socket.create_connection(('127.0.0.1', {server.server_port}))")
        run.do("child = subprocess.Popen(['sleep', '60'])")
        sample = run.sample()
    assert (sample.children, sample.connections) == (1, 1)


def test_a_stopped_engine_and_a_dead_one_are_seen(run):
    run.engine.suspend()
    run.until(lambda sample: sample.is_stopped)
    run.engine.kill()
    run.until(lambda sample: not sample.is_alive)


def test_recovery_ends_only_the_mcp_adapters(run):
    for name in ("mcp-remote", "other"):
        run.do(f"subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)', {name!r}])")
    end_mcp_adapters(run.mark)
    run.until(lambda sample: sample.children == 1)
    run.do("pass")
    assert run.sample().is_alive
