"""What a finished turn tells an undo."""

from actors.runner.views.presenter import Presenter
from messages.runs import Cancel, TurnFinished
from tests.support.claude import at_work
from tests.support.plain import START


def doings(run):
    (finished,) = run.sent(TurnFinished)
    return finished.edited, [(start - START, end - START) for start, end in finished.commands_ran]


def command(run, name, seconds):
    run.call("Bash", name, command="make")
    run.wait(seconds)
    run.returns(name)


def test_it_names_the_edits_and_the_times_of_the_commands():
    run = at_work()
    run.call("Write", "w", file_path="a.py", content="")
    run.returns("w")
    run.wait(10)
    command(run, "first", 5)
    run.wait(1)
    command(run, "close behind", 4)
    run.wait(20)
    for number in range(200):  # the early rows are dropped
        run.call("Read", str(number), file_path="a.py")
        run.returns(str(number))
    command(run, "last", 1)
    run.wait(9)
    run.answer()
    assert doings(run) == (("a.py",), [(10, 20), (40, 41)])


def test_a_command_that_is_still_open_lasts_until_the_end_and_covers_the_others():
    run = at_work()
    run.call("Bash", "long", command="make")
    run.wait(10)
    command(run, "short", 1)
    run.wait(10)
    run.tell(Cancel(runner="runner:abc"))
    assert doings(run) == ((), [(0, 21)])


def test_a_runner_that_took_over_in_mid_turn_does_not_vouch_for_the_times():
    run = at_work()
    run.presenter = Presenter(run.session, ())
    command(run, "read late", 0)
    run.answer()
    assert doings(run) == (None, [])
