"""A spare against the clock."""

import pytest

from actors.runner.session.inputs import Exited
from actors.runner.session.policies.spare import MAX_AGE
from config.runs import Watchdog
from messages.runs import Release, TurnFinished
from messages.spare import KeepSpare, SpareEnded
from tests.support.plain import PRIVATE, PlainChat, PlainSession


def spare(**options):
    run = PlainSession(engine="pi", mode="edit", **options)
    run.tell(KeepSpare(runner="spare:x", session=run.ref, options=run.options, place=PRIVATE))
    return run


def test_its_wait_counts_neither_as_idleness_nor_against_the_time_limit():
    run = spare(watchdog=Watchdog(live_session_max_s=1800))
    run.wait(3000)
    run.prompt()
    run.wait(1799)
    assert run.session.lifetime.is_open and not run.sent(TurnFinished)
    run.wait(1)
    assert "time limit" in run.text("final")


@pytest.mark.parametrize(("age", "is_replaced"), [(5, False), (100, True), (MAX_AGE, True)])
def test_it_is_replaced_unless_it_failed_at_once(age, is_replaced):
    run = spare()
    run.wait(age)
    assert run.session.lifetime.is_open == (age < MAX_AGE)
    run.tell(Exited(code=1))
    assert bool(run.sent(SpareEnded)) == is_replaced


def test_one_that_made_way_is_not_replaced():
    run = spare()
    run.wait(100)
    run.tell(Release(runner="runner:abc"), Exited(code=0))
    assert not run.sent(SpareEnded)


@pytest.mark.parametrize(
    ("engine", "keep_warm", "count"), [("pi", True, 1), ("pi", False, 0), ("claude", True, 0)]
)
@pytest.mark.usefixtures("engines_on_path")
def test_only_a_slow_default_engine_gets_one(tmp_path, engine, keep_warm, count):
    chat = PlainChat(tmp_path, {"default_engine": engine, "keep_warm": keep_warm})
    chat.receive(SpareEnded(place=PRIVATE))
    assert len(chat.sent(KeepSpare)) == count
