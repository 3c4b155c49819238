"""An engine that hangs, leaves, floods or talks nonsense."""

import pytest

from tests.support import stand_in
from tests.support.bridge import telegram


@pytest.fixture
def bridge(bare_bridge):
    stand_in.install(bare_bridge)
    bare_bridge.start({"watchdog": {"live_sessions": False}, "auto_continue": {"enabled": False}})
    yield bare_bridge
    bare_bridge.until(lambda: not bare_bridge.engine_processes(), "the end of every process")
    bare_bridge.until(lambda: not list(bare_bridge.state.glob("spools/*")), "no spool")
    assert "actor.failed" not in bare_bridge.log()


def test_cancel_ends_an_engine_that_is_deaf_and_what_it_has_detached(bridge):
    deaf = "signal.signal(signal.SIGTERM, signal.SIG_IGN)"
    detached = f"subprocess.run('setsid {bridge.gate.command} &', shell=True)"
    bridge.tg.say(f"{deaf}; {detached}; time.sleep(600)")
    bridge.until(bridge.gate.pids)
    bridge.tg.say("/cancel")
    bridge.tg.say("answer = 'next'")
    bridge.see("cancelled · ")
    bridge.see("\nnext\n")


def test_cancel_ends_a_flood(bridge):
    bridge.tg.say("[tool(n) for n in range(10**9)]")
    bridge.see("✓ step")
    bridge.tg.say("/cancel")
    bridge.see("cancelled · ")


def test_an_exit_without_a_result_shows_what_the_engine_said(bridge):
    bridge.tg.say("print('out of luck, token=abc123def', file=sys.stderr); sys.exit(3)")
    (error,) = bridge.see("error · ").marked("pre")
    assert "rc=3" in error and "out of luck" in error and "abc123def" not in error


@pytest.mark.parametrize("megabytes", [20, 70])
def test_a_huge_line_does_not_cost_the_answer(bridge, megabytes):
    bridge.tg.say(f"tool(1, 'x' * {megabytes} * 2**20); answer = 'still here'")
    assert "still here" in bridge.see("done · ").text


def test_nonsense_is_skipped_and_an_unknown_request_is_refused(bridge):
    noise = "print('banner'); print('[1]'); emit(type='assistant', message={'content': 5})"
    request = "emit(type='control_request', request_id='x', request={'subtype': 'novel'})"
    bridge.tg.say(f"{noise}; {request}; answer = sys.stdin.readline() + '\\ud83d'")
    assert "cannot handle this request" in bridge.see("done · ").text


def test_a_secret_that_the_config_gains_during_a_run_is_masked_in_its_error(bridge):
    complaint = "print('refused', 'plum' + 'cake-and-tea', file=sys.stderr); sys.exit(3)"
    bridge.tg.say(f"os.system({bridge.gate.command!r}); {complaint}")
    bridge.until(bridge.gate.pids)
    bridge.configure(telegram(voice_transcription_api_key="plumcake-and-tea"))
    bridge.see("Hot-reloaded")
    bridge.gate.open()
    (error,) = bridge.see("error · ").marked("pre")
    assert "refused" in error and "plumcake" not in error
