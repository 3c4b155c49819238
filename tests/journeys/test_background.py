"""Work that outlasts its answer, and trouble with the provider, with the real Claude Code."""

import json
import re
import time

import pytest

from tests.support.bridge import UNASKED, Gate, is_alive, is_progress
from tests.support.model import UNPROMPTED, Fail, Tool, bash


def in_background(gate, label):
    return bash(gate.command, description=label, run_in_background=True)


def change_claude_settings(bridge, change):
    path = bridge.home / ".claude" / "settings.json"
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


def test_shells_are_listed_stopped_and_reported_across_a_restart(bridge):
    bridge.start(UNASKED)
    gates = {label: Gate(bridge.home, label) for label in ("lint", "serve", "build")}
    asked = bridge.exchange(*(in_background(gate, label) for label, gate in gates.items()))
    status = bridge.see("⏳ background (3)\n🐚 lint")
    assert status.silent and status.reply_to == asked.message.id
    assert "⏳ background: 3 tasks running" in bridge.reply_to("/ping").text
    gates["lint"].open()
    bridge.see(f"   ↳ {UNPROMPTED}")
    bridge.terminate()
    bridge.start()
    assert bridge.toast(status, "⏹ Stop serve") == "Stopping…"
    bridge.see("⏹️ serve stopped")
    bridge.until(lambda: not is_alive(gates["serve"].pids()[0]), "the command's end")
    gates["build"].open()
    report = bridge.see("🔔 Background task finished — build")
    assert not report.silent and report.reply_to == asked.message.id
    ended = bridge.see("⏹️ background tasks ended · 2 done · 1 stopped")
    assert ended.id == status.id and not ended.buttons


def test_an_agent_shows_its_step_and_reports_back(bridge):
    bridge.start(UNASKED)
    job = bridge.model.script(bridge.gate.step)

    def arguments(request):  # the model plays the key that comes last, so repeat the main one
        return {
            "prompt": job.key,
            "description": f"survey {re.findall(r'task[0-9a-f]{8}', request)[-1]}",
        }

    bridge.exchange(Tool("Agent", arguments))
    bridge.see("🤖 survey")
    bridge.until(bridge.gate.pids, "the agent's command")
    bridge.gate.open()
    assert "incl. 1 bg agent" in bridge.see("🔔 Background task finished — survey").text
    assert " tok" in bridge.see("✅ background task done").text


def test_a_session_killed_from_outside_says_what_it_took_with_it(bridge):
    bridge.start(UNASKED)
    first = bridge.exchange(in_background(bridge.gate, "build"))
    bridge.see("⏳ background (1)")
    next(each for each in bridge.engine_processes() if each.name().startswith("claude")).terminate()
    notice = bridge.see("ended unexpectedly (terminated by SIGTERM / exit 143)")
    assert "1 background task was stopped: build" in notice.text
    bridge.see("1 stopped (session ended unexpectedly)")
    assert bridge.exchange(reply_to=notice).script.saw(first.script.key)


def test_a_background_hook_wakes_the_agent(bridge):
    command = f"[ -e seen ] || {{ touch seen; {bridge.gate.command}; echo fix >&2; exit 2; }}"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command, "asyncRewake": True}]}]}
    change_claude_settings(bridge, lambda settings: settings.update(hooks=hooks))
    bridge.start({"watchdog": {"post_result_limbo_grace": 0}})
    bridge.exchange()
    bridge.gate.open()
    assert not bridge.see("🪝 Hook feedback — Stop").silent


def test_retries_show_a_bad_key_fails_quickly_and_compact_answers(bridge):
    bridge.start({"progress": {"min_render_interval": 0}})
    asked = bridge.ask(Fail(503, times=3))
    bridge.see(lambda m: is_progress(m) and "🔁 API error 503" in m.text)
    bridge.final(asked)
    assert "tokens (manual)" in bridge.reply_to("/compact").text
    asked = bridge.ask(Fail(401))
    bridge.see("The provider rejected the credentials")
    assert len(asked.script.requests) < 6


@pytest.mark.usefixtures("subscription")
def test_a_usage_limit_is_waited_out_across_a_restart(bridge):
    bridge.start()
    first, serve, resets_at = bridge.exchange(), bridge.model.serve, int(time.time()) + 5

    def refuse(request):
        request.send_response(429)
        limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
        for name, value in limit.items():
            request.send_header(f"anthropic-ratelimit-unified-{name}", str(value))
        request.send_header("Content-Length", "0")
        request.end_headers()

    bridge.model.serve = refuse
    second = bridge.ask()
    assert bridge.toast(bridge.offered("⏰ Continue at"), "⏰ Continue at").startswith("Will")
    bridge.model.serve = serve
    bridge.see("⏰ Will continue at")
    bridge.terminate()
    bridge.start()
    bridge.final(second)
    assert time.time() > resets_at and second.script.saw(first.script.key)


@pytest.fixture
def subscription(bridge):
    def sign_in(settings):
        settings["env"]["CLAUDE_CODE_OAUTH_TOKEN"] = settings["env"].pop("ANTHROPIC_API_KEY")

    change_claude_settings(bridge, sign_in)
