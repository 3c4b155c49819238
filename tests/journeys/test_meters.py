"""The watchdog and the budget, in a whole bridge."""

import json
import re
from datetime import UTC, datetime

import psutil

from tests.support import stand_in
from tests.support.bridge import UNASKED, is_alive, telegram
from tests.support.clock import Clock

BUDGET = {"cost_budget": {"enabled": True, "max_cost_per_day": 1.05, "auto_cancel": True}}


def names(bridge):
    return [actor["name"] for actor in bridge.status()["actors"]]


def test_a_stopped_engine_and_a_mute_one_are_reported_and_can_be_cancelled(bridge):
    mute = bridge.home / "bin" / "pi"
    mute.write_text(f"#!/bin/sh\necho 'sign in first {bridge.tg.token}' >&2\nexec sleep 600\n")
    mute.chmod(0o755)
    clock = Clock(bridge)
    bridge.start(UNASKED, {"watchdog": {"tool_timeout": 60}})
    bridge.hold()
    bridge.see("▸ ")
    *_, engine, _keeper = (
        each
        for each in psutil.Process(bridge.gate.pids()[0]).parents()
        if each in bridge.engine_processes()
    )
    engine.suspend()
    bridge.tg.say("/pi hello")
    bridge.until(lambda: len(bridge.status()["runs"]) == 2, "both turns")
    assert "watchdog" not in names(bridge)
    clock.skip(30)
    for name in ("claude", "pi"):  # each is repainted as it reports its silence
        bridge.see(lambda m, name=name: re.search(rf"· {name} · [345]\ds", m.text))
    assert "watchdog" in names(bridge) and not any("⏳" in m.text for m in bridge.tg.shown())
    clock.skip(30)
    words = bridge.see("⏳ Pi has said nothing").text
    assert "sign in first" in words and bridge.tg.token not in words
    bridge.toast(bridge.see("Engine process is stopped (state T, 1 min)"), "Cancel")
    bridge.see("cancelled · claude")
    bridge.until(lambda: not is_alive(engine.pid), "the end of the engine")
    bridge.until(lambda: not any("is stopped" in m.text for m in bridge.tg.shown()))
    bridge.until(lambda: "session.summary" in bridge.log(), "the summary")


def test_the_days_budget_holds_through_a_crash_and_is_looked_back_on(bridge):
    theirs = {"date": f"{datetime.now(UTC):%F}", "total_usd": 1}
    bridge.config_path.with_name("daily_cost.json").write_text(json.dumps(theirs))
    bridge.start(BUDGET)
    first = bridge.exchange(words="spend", tokens=(50_000, 5000))
    assert "🛑 budget" in bridge.final(first).text
    cost = bridge.reply_to("/health").text.partition("today's API cost: ")[2].split()[0]
    bridge.kill()
    bridge.start()
    second = bridge.ask()
    refusal = bridge.offered("Run anyway")
    assert f"Daily budget reached ({cost} of $1.05)" in refusal.text
    assert not bridge.finals(second)
    assert bridge.toast(refusal, "Run anyway") == "Running once"
    bridge.final(second)
    assert "claude: 2 runs" in bridge.reply_to("/stats").text
    assert "claude: ✅" in bridge.reply_to("/stats auth").text
    assert "Last run: $" in bridge.reply_to("/usage").text
    name, content = bridge.reply_to("/export").file
    assert name.startswith("untether-export-claude-")
    assert first.script.answer.encode() in content and second.script.answer.encode() in content
    bridge.until(lambda: not {"budget", "watchdog"} & set(names(bridge)), "them retire", 120)


def test_at_the_limit_a_prompt_waits_for_a_run_and_an_idle_session_makes_way(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start(
        telegram(session_mode="stateless"), {"watchdog": {"max_concurrent_engine_runs": 1}}
    )
    bridge.tg.say(f"os.system({bridge.gate.command!r}); answer = 'first'")
    bridge.until(bridge.gate.pids)
    bridge.tg.say("answer = 'second'")
    bridge.see("Too many engine runs in flight (1/1)")
    bridge.gate.open()
    bridge.see("\nfirst\n")
    bridge.until(lambda: any("\nsecond\n" in m.text for m in bridge.tg.shown()), timeout=40)
    assert "actor.failed" not in bridge.log()


def test_the_tokens_of_an_engine_without_costs_spend_the_budget_too(bridge):
    bridge.start(BUDGET, {"default_engine": "codex"})
    bridge.exchange(tokens=(100_000, 50_000))
    bridge.see("💰≈$")
    bridge.ask()
    bridge.offered("Run anyway")
