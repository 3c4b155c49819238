import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from actors.scheduler.times import next_after
from tests.support.scheduled import moment


def firings(expression, start, count, zone="UTC"):
    found, now = [], moment(start)
    for _ in range(count):
        now = next_after(expression, zone, now)
        found.append(f"{datetime.fromtimestamp(now, ZoneInfo(zone)):%a %d %H:%M%z}")
    return [each.removesuffix("+0000") for each in found]


@pytest.mark.parametrize("sunday", ["0", "7", "sun"])
def test_sunday(sunday):
    assert firings(f"0 9 * * {sunday}", "2027-01-15T00:00Z", 1) == ["Sun 17 09:00"]


def test_a_range_may_end_on_sunday():
    days = firings("0 9 * * 6-7", "2027-01-15T00:00Z", 3)
    assert days == ["Sat 16 09:00", "Sun 17 09:00", "Sat 23 09:00"]


def test_day_and_weekday_are_alternatives():
    days = firings("0 9 20 * 1", "2027-01-15T00:00Z", 3)
    assert days == ["Mon 18 09:00", "Wed 20 09:00", "Mon 25 09:00"]


def test_a_starred_day_narrows_the_weekday():
    assert firings("0 9 */2 * 1", "2027-01-15T00:00Z", 1) == ["Mon 25 09:00"]


def test_a_leap_day_is_waited_for():
    found = next_after("0 0 29 2 *", "UTC", moment("2027-01-15T00:00Z"))
    assert found == moment("2028-02-29T00:00Z")


def test_a_skipped_time_fires_once():
    days = firings("30 2 * * *", "2027-03-13T12:00Z", 2, "America/New_York")
    assert days == ["Sun 14 03:30-0400", "Mon 15 02:30-0400"]


def test_a_repeated_time_fires_once():
    days = firings("30 1 * * *", "2027-11-06T12:00Z", 2, "America/New_York")
    assert days == ["Sun 07 01:30-0400", "Mon 08 01:30-0500"]
    in_the_repeat = firings("30 1 * * *", "2027-11-07T01:10-05:00", 1, "America/New_York")
    assert in_the_repeat == ["Mon 08 01:30-0500"]


@pytest.mark.parametrize("day", ["2027-03-14", "2027-11-07"])
@pytest.mark.parametrize(("expression", "step"), [("*/20 * * * *", 1200), ("0 * * * *", 3600)])
@pytest.mark.parametrize("is_the_machines", [True, False])
def test_an_hourly_job_keeps_its_rhythm(day, expression, step, is_the_machines, machine_zone):
    zone = machine_zone("America/New_York") if is_the_machines else "America/New_York"
    start = moment(f"{day}T04:00Z")
    for now in range(int(start), int(start) + 6 * 3600, 300):
        assert next_after(expression, zone, now + 0.25) == (now // step + 1) * step


@pytest.fixture
def machine_zone(monkeypatch):
    def use(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield use
    monkeypatch.undo()
    time.tzset()
