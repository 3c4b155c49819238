import json

import pytest

from actors.budget import history
from actors.cli.budget_checks import check
from actors.runner.engines.events import Action, ActionEnded, Described, TurnEnded
from config.runs import Watchdog
from messages.base import Place
from messages.runs import Cancel, Usage
from tests.support.metered import Metered
from tests.support.plain import words


@pytest.fixture
def world(tmp_path, engines_on_path):
    return Metered(tmp_path, enabled=True, max_cost_per_day=10)


def work(world, run, command="make test", **fields):
    world.begin(run, "fix it", **fields)
    run.tell(Action(id="t", kind="shell", tool="Bash", subject=command), ActionEnded(id="t"))
    run.wait(30)
    world.end(run, 0.5, answer="All **green**.")


def test_stats_sum_by_engine_and_period(world):
    work(world, world.session())
    world.now += 86400
    work(world, world.session(), trigger="cron:nightly")
    work(world, world.session())
    work(world, world.session(engine="codex", mode="edit"))
    world.now += 330
    assert words(world.command("/stats")).split("\n\n") == [
        "📊 Session Stats — Today",
        "claude: 2 runs · 2 actions · 1m 00s · $1.00 (1 triggered, 1 manual)\n"
        "███████░░░ · last run 5m ago",
        "codex: 1 run · 1 action · 30s · $0.50\n███░░░░░░░ · last run 5m ago",
        "Total: 3 runs · 3 actions · 1m 30s · $1.50",
        "Daily budget: ██░░░░░░░░ $1.50 of $10.00",
    ]
    week = words(world.command("/stats WEEK claude"))
    assert "claude: 3 runs" in week and "codex" not in week
    assert "Fri █████░░░░░ 1 run · $0.50\nSat ██████████ 2 runs · $1.00" in week
    world.now += 7 * 86400
    assert "No runs recorded." in words(world.command("/stats week"))
    assert "Total: 4 runs" in words(world.command("/stats all"))


def test_stats_for_all_time_need_none_of_the_days(world):
    for _ in range(3):
        world.now += 86400
        work(world, world.session())
    periods = world.store.table("periods", None)
    for day in set(periods) - {"all"}:
        del periods[day]
    assert "claude: 3 runs" in words(world.command("/stats all"))


def test_a_prompt_that_never_ran_is_no_run(world):
    world.begin(run := world.session())
    run.tell(Cancel(runner="r", turn_id=run.prompt().id))
    world.end(run, 1)
    assert "claude: 1 run" in words(world.command("/stats"))


def test_a_run_that_was_tried_again_counts_once_and_keeps_its_prompt(world):
    run = world.session(watchdog=Watchdog(stream_idle_auto_retry=True))
    world.begin(run, "fix it")
    run.tell(Described(session_id="s-o0"))
    run.tell(TurnEnded(error="Stream idle timeout", idle_stream="stalled", usage=Usage(cost=1)))
    world.end(run, 0.5)
    assert "claude: 1 run · 0 actions · 0s · $1.50" in words(world.command("/stats"))
    assert "> fix it" in world.command("/export").file.text


@pytest.mark.parametrize("command", ["/stats soon", "/stats all week", "/usage x", "/export pdf"])
def test_bad_arguments_get_a_usage_line(world, command):
    world.chat.say(command)
    assert world.chat.text("reply").startswith(f"usage: {command.split()[0]}")


def test_usage_gives_the_last_session_and_run_of_an_engine_without_a_quota(
    tmp_path, engines_on_path
):
    world = Metered(tmp_path, "codex")
    assert "Nothing has run here yet." in words(world.command("/usage"))
    world.turn(1, run := world.session(engine="codex", mode="edit"))
    world.turn(0.25, run)
    assert (
        "Last session: $1.25 · 2.0k tokens in · 100 out\nLast run: $0.25 · 1.0k tokens in · 50 out"
    ) in words(world.command("/usage"))


def test_an_export_holds_the_latest_session_of_this_place_only(world):
    assert "No session to export" in words(world.command("/export"))
    world.turn(1, answer="older")
    work(world, run := world.session(), command="echo `date`")
    world.turn(0.25, run, error="bad key sk-ant-0123456789abcdefgh")
    work(world, world.session(), place=Place(chat_id=2))
    work(world, world.session(), place=Place(chat_id=1, thread_id=7))
    file = world.command("/export").file
    assert file.name == "untether-export-claude-s-o1-20270115-1900.md"
    for expected in (
        "**Usage:** $0.75",
        "> fix it",
        "- ✓ Bash `` echo `date` ``",
        "All **green**.",
    ):
        assert expected in file.text
    assert "## Turn 2 · error" in file.text and "sk-ant" not in file.text
    assert "older" not in file.text
    document = json.loads(world.command("/export json").file.text)
    assert (document["session_id"], document["usage"]["cost"]) == ("s-o1", 0.75)
    kinds = [event["type"] for event in document["events"]]
    assert kinds == ["started", "action", "completed", "started", "completed"]


def test_the_history_is_bounded_and_the_totals_stay_whole(world):
    for _ in range(history.KEPT_SESSIONS + 3):
        world.turn(0.01)
    turns = world.store.table("turns", None)
    assert len(turns) == history.KEPT_SESSIONS
    run = world.session()
    for _ in range(15):
        world.turn(0.1, run, answer="x" * 300_000)
    text = world.command("/export").file.text
    assert len(text) < history.MAX_SESSION_SIZE and len(turns) == history.KEPT_SESSIONS + 9
    assert "the first 5 turns" in text and "## Turn 15" in text and "**Usage:** $1.50" in text


@pytest.mark.parametrize(
    ("budget", "verdict", "detail"),
    [
        ({"max_cost_per_day": 5}, "warning", "but off"),
        ({"enabled": True}, "warning", "without a limit"),
        ({"enabled": True, "max_cost_per_run": 5}, "ok", "only alerts"),
        ({"enabled": True, "max_cost_per_day": 5, "auto_cancel": True}, "ok", "runs stop"),
    ],
)
def test_doctor_says_whether_limits_stop_runs(tmp_path, engines_on_path, budget, verdict, detail):
    (finding,) = check(Metered(tmp_path, **budget).desk.config)
    assert finding.verdict == verdict and detail in finding.detail
