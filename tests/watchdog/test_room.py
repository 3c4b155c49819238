import psutil
import pytest

from actors.runner.session.part import Logged
from actors.system.room import memory
from actors.watchdog.door import Door
from config.runs import Watchdog
from messages.runs import Cancel, Release, Warm
from messages.watch import AskRoom, Room, RoomDecided, RoomUnwanted
from tests.support.plain import PlainSession

TWO = Watchdog(max_concurrent_engine_runs=2)
PLENTY = 64_000


def review(door, now, engines, busy, limits=TWO, available=PLENTY):
    return list(door.review(now, limits, available, engines, [f"runner:{name}" for name in busy]))


@pytest.mark.parametrize(
    ("available", "engines", "settings", "lack"),
    [
        (500, 0, {}, None),
        (499, 0, {}, "ram"),
        (2000, 2, {}, None),
        (1999, 2, {}, "ram"),
        (1, 9, {"prespawn_ram_block_mb": 0}, None),
        (PLENTY, 2, {"max_concurrent_engine_runs": 2}, "concurrency"),
    ],
)
def test_what_room_is_lacking(available, engines, settings, lack):
    assert Room(available_mb=available, engines=engines).lack(Watchdog(**settings)) == lack


def test_a_burst_is_admitted_oldest_first_and_only_up_to_the_limit():
    door = Door()
    for since, name in [(3, "c"), (1, "a"), (2, "b")]:
        door.hear(AskRoom(mark=f"{name}-1", since=since), 100)
    a, b, c = review(door, 100, [], "abc")
    assert (a.runner, a.reason, b.runner, b.reason) == ("runner:a", "", "runner:b", "")
    assert "Too many engine runs in flight (2/2)" in c.reason
    assert not review(door, 101, ["a-1", "b-1"], "abc")
    assert review(door, 102, ["b-1"], "bc") == [RoomDecided(runner="runner:c", mark="c-1")]


def test_idle_sessions_close_one_by_one_before_a_prompt_is_told_to_wait():
    door, engines = Door(), ["x-1", "y-1"]
    door.hear(AskRoom(mark="a-1", since=0), 100)
    assert review(door, 100, engines, "a") == [Release(runner="runner:x")]
    assert not review(door, 101, engines, "a")
    assert review(door, 102, engines, "a") == [Release(runner="runner:y")]
    assert review(door, 104, engines, "a")[0].reason


def test_a_lack_of_memory_is_given_in_figures():
    door = Door()
    door.hear(AskRoom(mark="a-1", since=0), 100)
    (told,) = review(door, 100, ["b-1"], "ab", Watchdog(), 900)
    assert "Insufficient RAM to start engine: 900 MB available, 1250 MB needed" in told.reason


def test_whoever_gives_up_or_falls_silent_leaves_the_line():
    door = Door()
    door.hear(AskRoom(mark="a-1", since=0), 100)
    door.hear(AskRoom(mark="b-1", since=0), 110)
    door.hear(RoomUnwanted(mark="b-1"), 110)
    assert not review(door, 110, [], "") and not door.waiting


def test_with_room_a_prompt_starts_without_asking_and_little_room_is_logged():
    run = PlainSession()
    run.tell(Room(available_mb=1999, engines=1))
    run.prompt()
    assert run.session.launch and not run.sent(AskRoom)
    assert run.sent(Logged)[0].event == "subprocess.prespawn.ram_warning"


def test_without_room_a_prompt_waits_with_the_reason_and_nothing_is_warmed():
    run = PlainSession()
    run.tell(
        Room(available_mb=10, engines=0), Warm(runner="r", session=run.ref, options=run.options)
    )
    run.prompt()
    run.tell(RoomDecided(runner="r", mark=run.session.mark, reason="🛑 No room"))
    run.wait(3)
    assert not run.session.launch and len(run.sent(AskRoom)) == 2
    assert run.text("progress") == "queued · claude\n🛑 No room"
    run.tell(RoomDecided(runner="r", mark=run.session.mark))
    assert run.session.turns.current


def test_a_cancelled_prompt_stops_asking():
    run = PlainSession(watchdog=TWO)
    run.prompt()
    run.tell(Cancel(runner="r", turn_id="p1"))
    assert run.sent(RoomUnwanted) and run.session.due() is None


def cgroup(folder, current, limit="max", high="max", cached=0):
    folder.mkdir(parents=True, exist_ok=True)
    stat = f"anon 1\nactive_file {cached // 2}\ninactive_file {cached // 2}"
    for name, value in {"max": limit, "high": high, "current": current, "stat": stat}.items():
        (folder / f"memory.{name}").write_text(f"{value}\n")


@pytest.mark.parametrize(
    ("unit", "around_it", "expected"),
    [
        ({"limit": 1000}, {}, (1000, 700)),
        ({"limit": 1000, "cached": 200}, {}, (1000, 900)),
        ({"limit": 1000, "high": 200}, {}, (200, 0)),
        ({"limit": 1000}, {"limit": 2000}, (2000, 100)),
        ({}, {"limit": 5000}, (5000, 3100)),
    ],
)
def test_the_tightest_cgroup_limits_the_memory(tmp_path, unit, around_it, expected):
    (membership := tmp_path / "cgroup").write_text("1:cpu:/other\n0::/user.slice/a.service\n")
    cgroup(tmp_path / "user.slice", 1900, **around_it)
    cgroup(tmp_path / "user.slice/a.service", 300, **unit)
    assert memory(membership, tmp_path) == expected


def test_a_container_sees_its_own_cgroup_as_the_root(tmp_path):
    (membership := tmp_path / "cgroup").write_text("0::/\n")
    cgroup(tmp_path, 300, limit=1000)
    assert memory(membership, tmp_path) == (1000, 700)


def test_without_a_tighter_limit_the_memory_is_the_machines(tmp_path):
    machine, membership = psutil.virtual_memory().total, tmp_path / "cgroup"
    assert memory(membership, tmp_path).total == machine
    membership.write_text("0::/gone\n")
    cgroup(tmp_path, 300, limit=2 * machine)
    assert memory(membership, tmp_path).total == machine
