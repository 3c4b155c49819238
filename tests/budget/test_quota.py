import json
from datetime import UTC, datetime

import pytest

from actors.jobs.quota import fetch
from actors.runner.engines.events import QuotaReported
from config.runs import Footer
from messages.content import plain
from messages.meters import FetchQuota
from messages.screen import Amend
from tests.support.metered import Metered
from tests.support.plain import START, words
from tests.support.web import Server

SHOWN = Footer(show_subscription_usage=True)


def after(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat()


class Provider(Server):
    status = 200
    answer = {
        "five_hour": {"utilization": 45, "resets_at": after(7500)},
        "seven_day": {"utilization": 60, "resets_at": after(3 * 86400)},
        "seven_day_sonnet": {"utilization": 10, "resets_at": None},
        "seven_day_opus": None,
        "extra_usage": {"is_enabled": True, "used_credits": 1250, "monthly_limit": 5000},
    }

    def serve(self, request):
        self.headers = request.headers
        request.respond(self.answer, self.status)

    def work_for(self, world):
        """Do what the budget has asked for, but with this double."""
        fetched = fetch(world.sent(FetchQuota)[-1].but(url=self.url))
        world.receive(fetched.but(quota=fetched.quota.but(at=world.now)))


@pytest.fixture
def credentials(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    login = {"accessToken": "dummy", "expiresAt": (START + 3600) * 1000}
    (path := tmp_path / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    return path


@pytest.fixture
def provider(credentials):
    with Provider() as double:
        yield double


@pytest.fixture
def world(tmp_path, engines_on_path):
    return Metered(tmp_path)


def usage(world, provider, command="/usage"):
    world.chat.say(command)
    world.deliver()
    provider.work_for(world)
    return world.text("reply")


def test_usage_shows_bars_and_is_cached_for_a_minute(world, provider):
    assert usage(world, provider).splitlines()[2:] == [
        "5h window: ████░░░░░░ 45% · resets in 2h 05m",
        "Weekly: ██████░░░░ 60% · resets in 3d 0h",
        "Sonnet: █░░░░░░░░░ 10%",
        "Extra credits: $12.50 of $50.00 used",
    ]
    assert provider.headers["Authorization"] == "Bearer dummy"
    assert provider.headers["anthropic-beta"] == "oauth-2025-04-20"
    world.now += 59
    debug = words(world.command("/usage debug"))
    assert "cache age: 59s\nlast error: none\ntoken expiry: in 1h 00m" in debug
    assert len(world.sent(FetchQuota)) == 1
    world.now += 1
    provider.status = 503
    assert "45%" in (stale := usage(world, provider)) and "As of 1m 00s ago" in stale


@pytest.mark.parametrize(
    ("status", "answer", "expected"),
    [
        (401, {}, "login has expired"),
        (403, {}, "may not read its quota"),
        (429, {}, "rate limiting"),
        (500, {}, "unavailable (HTTP 500)"),
        (200, b"<html>", "makes no sense"),
        (200, {"five_hour": {"utilization": "lots"}}, "mismatches: seven_day, five_hour"),
    ],
)
def test_each_failure_has_its_reply(world, provider, status, answer, expected):
    provider.status, provider.answer = status, answer
    assert expected in usage(world, provider, "/usage debug")


def test_a_missing_login_and_a_dropped_connection_have_theirs(world, provider, credentials):
    provider.serve = lambda request: request.hang_up()
    assert "cannot be reached" in usage(world, provider)
    credentials.write_text("{}")
    assert "Run `claude auth login`" in usage(world, provider)


def test_what_the_engine_reports_spares_its_credentials(world):
    world.begin(run := world.session())
    run.tell(QuotaReported(window="5h", percent=20), QuotaReported(window="7-day", percent=90))
    assert "Weekly: █████████░ 90%" in words(world.command("/usage"))
    assert not world.sent(FetchQuota)


@pytest.mark.parametrize(
    ("percent", "line"),
    [
        (69, None),
        (70, "⚡ 5h: 70% (resets in 1h 00m)"),
        (90, "⚠️ 5h: 90% (resets in 1h 00m)"),
        (100, "🛑 5h limit hit — resets in 1h 00m"),
    ],
)
def test_unasked_the_footer_speaks_only_of_a_window_that_is_filling(world, percent, line):
    world.begin(run := world.session())
    run.tell(QuotaReported(window="5h", percent=percent, resets_at=START + 3600))
    final = world.end(run, 0.1)
    assert line in final if line else "5h" not in final
    assert not world.sent(FetchQuota)


def test_an_answer_does_not_wait_for_the_quota_which_is_added_later(world, provider):
    line = "⚡ 5h: 45% | 7d: 60% (resets in 3d 0h)"
    assert "⚡" not in world.turn(0.1, run := world.session(footer=SHOWN))
    provider.work_for(world)
    assert plain(run.sent(Amend)[0].line) == line
    assert line in world.turn(0.1, world.session(footer=SHOWN))
