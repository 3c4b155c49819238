import pytest

from actors.watchdog.sample import Sample
from actors.watchdog.verdict import judge
from config.runs import Watchdog
from messages.content import plain
from messages.watch import OpenTool, Silent, Warnings

BASH = OpenTool(kind="shell", name="Bash", age=600)
READ = OpenTool(kind="read", name="Read", age=600)
MCP = OpenTool(kind="mcp", name="github:search", age=600)
AGENT = OpenTool(kind="subagent", name="Agent", age=600)
IDLE, BUSY = Sample(), Sample(is_busy=True)
COMPUTING = Sample(is_busy=True, is_computing=True)


def verdict(seconds, sample=IDLE, settings=None, **facts):
    usual = {"seconds_without_output": seconds, "has_answered": True}
    silent = Silent(
        mark="m",
        engine="Claude Code",
        since=0,
        seconds=seconds,
        settings=Watchdog(**settings or {}),
        **usual | facts,
    )
    return judge(silent, sample)


def said(*given, **facts):
    return plain(verdict(*given, **facts).notice)


@pytest.mark.parametrize(
    ("seconds", "sample", "facts"),
    [
        (1800, IDLE, {"waits_for": "the compaction", "tool": MCP}),
        (900, IDLE, {"tool": MCP}),
        (120, Sample(children=2), {"tool": MCP, "settings": {"mcp_tool_timeout": 120}}),
        (900, Sample(children=2), {}),
        (900, Sample(children=2, is_busy=True), {"tool": BASH}),
        (900, Sample(connections=21), {}),
        (300, Sample(connections=20), {}),
        (120, Sample(children=1), {"settings": {"subagent_timeout": 120}}),
        (300, Sample(children=2, connections=30, is_stopped=True), {}),
        (600, Sample(children=2), {"tool": BASH}),
        (600, IDLE, {"tool": READ}),
        (120, IDLE, {"tool": READ, "settings": {"tool_timeout": 120}}),
        (300, IDLE, {}),
    ],
)
def test_each_context_has_its_threshold(seconds, sample, facts):
    assert not said(seconds - 1, sample, **facts)
    assert said(seconds, sample, **facts)


@pytest.mark.parametrize(
    ("seconds", "sample", "tool", "words"),
    [
        (1440, IDLE, MCP, "MCP tool may be hung: github (24 min, no new events)"),
        (840, COMPUTING, None, "No progress for 14 min (CPU active, no new events)"),
        (840, IDLE, None, "No progress for 14 min (CPU idle, no new events)"),
        (1140, BUSY, BASH, "Bash command still running (19 min)"),
        (900, Sample(is_stopped=True), MCP, "Engine process is stopped (state T, 15 min)"),
        (300, Sample(is_blocked=True), None, "Engine process is blocked on I/O (state D, 5 min)"),
        (900, Sample(children=1), MCP, "MCP tool running: github (15 min)"),
        (
            900,
            Sample(children=3, is_busy=True),
            BASH,
            "Waiting for child processes (3 children, 15 min)",
        ),
        (900, Sample(children=1), None, "Child processes idle (1 child, 15 min)"),
        (600, BUSY, BASH, "Bash command still running (10 min)"),
        (600, IDLE, BASH, "Bash tool may be stuck (10 min, no CPU activity)"),
        (300, BUSY, None, "Still working (5 min, CPU active)"),
        (300, IDLE, None, "No progress for 5 min — session may be stuck."),
    ],
)
def test_each_condition_has_its_words(seconds, sample, tool, words):
    assert said(seconds, sample, tool=tool).splitlines()[0] == f"⏳ {words}"


def test_a_repeat_waits_its_turn_and_says_what_the_processes_do():
    sample, before = Sample(connections=2, rss_mb=310), Warnings(count=1, latest=300)
    assert not said(479, sample, warnings=before)
    assert said(480, sample, warnings=before, last_action="make test").splitlines() == [
        "⏳ No progress for 8 min — session may be stuck. (warned 2x)",
        "CPU idle · 2 TCP connections · 310 MB RSS",
        "Last: make test",
        "/cancel to stop.",
    ]


def test_a_busy_tool_counts_as_one_warning():
    assert verdict(780, BUSY, tool=BASH, warnings=Warnings(count=1, latest=600)).warnings.count == 1


@pytest.mark.parametrize(
    ("sample", "facts"),
    [
        (IDLE, {"expects_wake": True, "tool": READ}),
        (IDLE, {"tool": BASH.but(age=59)}),
        (COMPUTING, {"tool": READ}),
    ],
)
def test_an_excuse_holds_until_the_run_is_frozen(sample, facts):
    assert not said(600 + 539, sample, **facts)
    assert said(600 + 540, sample, **facts)


def test_fresh_output_is_work_unless_it_is_a_heartbeat():
    assert not said(7200, tool=AGENT, seconds_without_output=0)
    assert not said(7200, seconds_without_output=0)
    assert "may be stuck" in said(600, tool=BASH, seconds_without_output=0)


def test_nothing_excuses_a_stopped_process():
    assert "is stopped" in said(300, Sample(is_stopped=True), expects_wake=True)


def test_an_expected_wait_is_not_counted_and_never_cancelled():
    facts = {"warnings": Warnings(count=9), "settings": {"stall_auto_kill": True}}
    waiting = verdict(7200, waits_for="the rate limit to reset", has_answered=False, **facts)
    assert "Still waiting for the rate limit to reset (120 min)" in plain(waiting.notice)
    assert (waiting.cancel, waiting.warnings.count) == ("", 9)


KILLING = {"settings": {"stall_auto_kill": True}}
BLIND = {"has_started": False}


@pytest.mark.parametrize(
    ("reason", "seconds", "sample", "facts"),
    [
        ("process_dead", 30, Sample(is_alive=False), {}),
        ("no_pid_no_events", 660, Sample(is_visible=False), BLIND | {"warnings": {"count": 2}}),
        (None, 480, Sample(is_visible=False), BLIND | {"warnings": {"count": 1}}),
        ("max_warnings", 1920, IDLE, {"warnings": {"count": 9}}),
        (None, 1740, IDLE, {"warnings": {"count": 8}}),
        (None, 1920, BUSY, {"warnings": {"count": 9}}),
        ("liveness_stall", 600, IDLE, KILLING),
        (None, 599, IDLE, KILLING),
        (None, 600, BUSY, KILLING),
        (None, 600, Sample(connections=1), KILLING),
        (None, 600, IDLE, {}),
        ("pre_result_silence", 3600, BUSY, {"has_answered": False}),
        (None, 3599, BUSY, {"has_answered": False}),
        (None, 3600, BUSY, {}),
        (None, 3600, BUSY, {"has_answered": False, "settings": {"pre_result_silence_timeout": 0}}),
    ],
)
def test_when_a_run_is_cancelled(reason, seconds, sample, facts):
    words = f"Auto-cancelled: session appears stuck ({reason})." if reason else ""
    assert verdict(seconds, sample, **facts).cancel == words


def test_a_hang_after_a_tool_result_gets_a_recovery_and_then_a_cancel():
    stuck = {"settings": {"detect_stuck_after_tool_result": True}, "follows_tool_result": True}
    for seconds, sample, facts in [
        (299, BUSY, stuck),
        (300, IDLE, stuck),
        (300, BUSY, stuck | {"has_tasks": True}),
        (300, BUSY, stuck | {"waits_for": "the compaction"}),
        (300, BUSY, stuck | {"settings": {}}),
    ]:
        assert verdict(seconds, sample, **facts).warnings.recovery_began is None
    warnings = verdict(300, BUSY, **stuck).warnings
    assert not verdict(359, BUSY, warnings=warnings, **stuck).cancel
    assert "stuck after tool_result" in verdict(360, BUSY, warnings=warnings, **stuck).cancel


def test_an_engine_that_says_nothing_is_shown_with_its_stderr():
    facts = {"has_started": False, "stderr": "Visit the link to sign in"}
    assert not said(59, **facts)
    assert "Claude Code has said nothing since it started (1 min).\nVisit" in said(60, **facts)
