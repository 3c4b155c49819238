import os
import select
import time

from hypothesis import given
from hypothesis import strategies as st

from actors.runner import keeper
from actors.runner.engines.dialect import Launch
from actors.runner.spool import LONG_LINE, LineBuffer, Spool

ENV = {"PATH": os.defpath}


@given(st.lists(st.text("ab\n\r\0é", max_size=30).map(str.encode)))
def test_lines_do_not_depend_on_how_the_output_was_cut(pieces):
    buffer = LineBuffer(limit=20)
    expected = [
        line if len(line) <= 20 else LONG_LINE for line in b"".join(pieces).split(b"\n")[:-1]
    ]
    assert [line for piece in pieces for line in buffer.feed(piece)] == expected


def until_it_ends(spool):
    while spool.is_alive():
        select.select([spool.bell], [], [])
    return [*spool.read(spool.size), *spool.last_line()]


def test_a_second_runner_completes_the_input_and_reads_all_of_the_output(tmp_path):
    first = Spool(tmp_path / "spool")
    first.launch(Launch(command=("cat",)), ENV, tmp_path)
    long_line = b"x" * 300_000
    first.write(0, long_line[:1000])
    first.detach()
    second = Spool(tmp_path / "spool")
    assert second.attach()
    for _ in range(2):
        second.write(0, long_line + b"\nunfinished")
    second.close_input()
    assert until_it_ends(second) == [long_line, b"unfinished"] and second.ending().code == 0


def test_a_program_that_cannot_start_says_why(tmp_path):
    spool = Spool(tmp_path / "spool")
    assert not spool.attach()
    spool.launch(Launch(command=("no-such-engine",)), ENV, tmp_path)
    until_it_ends(spool)
    assert (spool.ending().code, spool.stderr()[:27]) == (127, "cannot start no-such-engine")


def run_keeper(tmp_path, monkeypatch, script, **limits):
    """The keeper's own source, with smaller limits."""
    changed = tmp_path / "keeper.py"
    with open(keeper.__file__) as source:
        settings = "".join(f"{name} = {value}\n" for name, value in limits.items())
        changed.write_text(source.read().replace("if __name__", f"{settings}if __name__"))
    monkeypatch.setattr(keeper, "__file__", str(changed))
    spool = Spool(tmp_path / "spool")
    spool.launch(Launch(command=("sh", "-c", script)), ENV, tmp_path)
    return spool


def test_an_engine_that_nobody_attends_is_ended(tmp_path, monkeypatch):
    deaf = "trap '' TERM; sleep 600"
    spool = run_keeper(tmp_path, monkeypatch, deaf, UNATTENDED_SECONDS=1, GRACE_SECONDS=0.1)
    for _ in range(15):
        time.sleep(0.1)
        spool.ring()
    assert spool.is_alive()
    until_it_ends(spool)
    assert (spool.ending().code, spool.ending().reason) == (-9, "unattended")


def test_a_runaway_is_ended(tmp_path, monkeypatch):
    spool = run_keeper(tmp_path, monkeypatch, "yes", MAX_OUTPUT=100_000)
    until_it_ends(spool)
    assert spool.ending().reason == "flood" and spool.size < 200_000
