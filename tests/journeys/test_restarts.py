"""The bridge, or a part of it, is stopped or killed."""

import signal
import sqlite3
import stat
import time
from contextlib import suppress

import psutil
import pytest

from actors.system.base import NotRunningError
from actors.system.client import Client
from config.paths import Paths
from messages.base import Place, Work
from messages.system import AskStatus, Restart, Status
from tests.support import stand_in
from tests.support.bridge import (
    ASKING,
    COMMAND,
    UNASKED,
    claude,
    is_alive,
    is_progress,
    kill,
    telegram,
)
from tests.support.clock import Clock
from tests.support.model import bash
from tests.support.telegram import ApiError, Fault

EFFECT = bash("echo once >> effect.txt")


def survives(bridge, asked):
    bridge.gate.open()
    bridge.final(asked)
    assert bridge.exchange().script.saw(asked.script.key)
    bridge.settle()
    assert len(bridge.finals(asked)) == 1 and bridge.lines("effect.txt") == ["once"]


def greetings(bridge):
    return sum("is ready" in message.text for message in bridge.tg.shown())


@pytest.mark.parametrize("actor", ["admin", "supervisor", "inbox", "outbox", "chat", "runner"])
def test_a_run_survives_the_death_of_any_actor(bridge, actor):
    bridge.start(UNASKED)
    asked = bridge.hold(EFFECT)
    bridge.see(bridge.gate.command)
    bridge.actor(actor).kill()
    survives(bridge, asked)


@pytest.mark.parametrize("gap", [0, 0.001, 0.002, 0.004])
def test_an_actor_that_dies_while_another_is_being_restarted_comes_back(bare_bridge, gap):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    bridge.reply_to("/ping")
    first, second = bridge.actor("chat"), bridge.actor("inbox")
    first.kill()
    time.sleep(gap)
    second.kill()
    assert "pong" in bridge.reply_to("/ping").text


def test_after_a_kill_the_progress_message_comes_back_to_life(bridge):
    bridge.start(UNASKED, {"progress": {"min_render_interval": 0}})
    asked = bridge.hold(EFFECT)
    progress = bridge.see(bridge.gate.command)
    bridge.kill()
    progress.text = "working · stale"
    bridge.start({"progress": {"heartbeat_interval": 5}})
    bridge.until(lambda: bridge.gate.command in progress.text)
    survives(bridge, asked)


def test_a_button_from_before_a_kill_still_approves(bridge):
    bridge.start(ASKING)
    asked = bridge.ask(EFFECT)
    card = bridge.offered("Approve")
    bridge.see("Waiting for your answer")
    bridge.kill()
    bridge.start()
    assert bridge.toast(card, "Approve") == "Approved"
    survives(bridge, asked)


def test_sigterm_leaves_the_engine_to_the_next_start(bridge):
    bridge.start(UNASKED)
    asked = bridge.hold(EFFECT)
    queued = bridge.ask()
    bridge.see("queued · ")
    assert bridge.terminate() == 0
    bridge.until(lambda: not bridge.processes())
    missed = bridge.ask()
    bridge.start()
    survives(bridge, asked)
    assert bridge.final(queued).id < bridge.final(missed).id


def test_the_agent_can_restart_the_bridge_and_still_answer(bridge):
    bridge.start(UNASKED)
    bridge.see("is ready")
    asked = bridge.ask(EFFECT, bash(f"{COMMAND} restart"))
    survives(bridge, asked)
    assert asked.script.saw("restarted") and greetings(bridge) == 2
    assert bridge.process.poll() is None


def test_a_restart_that_is_served_again_happens_once(bridge):
    bridge.start(UNASKED)
    bridge.tg.serves_twice = True
    asked = bridge.exchange(EFFECT)
    bridge.tg.say("/restart")
    bridge.until(lambda: greetings(bridge) == 2)
    survives(bridge, asked)
    assert greetings(bridge) == 2


def test_a_restart_into_a_broken_config_is_refused(bridge):
    bridge.start({"watch_config": False})
    bridge.config_path.write_text("progress = [")
    bridge.tg.say("/restart")
    assert "line 1" in bridge.see("Not restarted").text
    assert "line 1" in bridge.cli("restart").stderr
    bridge.exchange()


def test_stop_ends_the_engines_says_so_and_leaves_nothing_behind(bridge):
    bridge.start(UNASKED)
    asked = bridge.hold()
    status = bridge.status()
    assert [run["state"] for run in status["runs"]] == ["working"] and status["memory_mb"] > 0
    assert "1 run" in bridge.cli("status").stdout
    assert bridge.cli("stop").returncode == 0 and bridge.process.wait(10) == 0
    bridge.until(lambda: not bridge.engine_processes() and not bridge.processes())
    assert not list(bridge.state.glob("spools/*")) and not list(bridge.state.rglob("*.sock"))
    bridge.start()
    bridge.toast(bridge.see("the bridge was stopped"), "Continue")
    bridge.until(lambda: len(bridge.gate.pids()) > 1 or bridge.finals(asked))


def interrupt(bridge):
    bridge.process.send_signal(signal.SIGINT)
    assert bridge.process.wait(20) == 0


def test_no_engine_starts_during_a_stop_and_its_prompt_waits_for_the_next_start(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start(telegram(forward_coalesce_s=2))
    bridge.see("is ready")
    throttle = ApiError(429, "Too Many Requests: retry after 4", retry_after=4)
    bridge.tg.faults.append(Fault("sendMessage", throttle))  # the stop outlasts the merge window
    bridge.tg.say(f"os.system({bridge.gate.command!r})")
    bridge.until(bridge.engine_processes)
    interrupt(bridge)
    bridge.until(lambda: not bridge.engine_processes(), "no engine", timeout=10)
    bridge.gate.open()
    bridge.start()
    bridge.see("done · ")
    assert len(bridge.gate.pids()) == 1


def test_a_session_that_had_no_engine_at_a_stop_runs_the_next_prompt(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start({"watchdog": {"live_sessions": False}})
    bridge.reply_to("pass")
    bridge.until(lambda: not list(bridge.state.glob("spools/*")))
    interrupt(bridge)
    missed = bridge.tg.say("pass")
    bridge.start()
    assert "done · " in bridge.see(lambda m: m.reply_to == missed.id and not is_progress(m)).text


def test_a_stop_ends_the_engine_of_a_runner_that_dies_meanwhile(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    bridge.tg.say(f"os.system({bridge.gate.command!r})")
    bridge.until(bridge.gate.pids)
    (runner := bridge.actor("runner")).suspend()
    bridge.process.send_signal(signal.SIGINT)
    time.sleep(0.5)
    runner.kill()
    bridge.see("the bridge was stopped")
    bridge.until(lambda: not bridge.engine_processes() and not bridge.processes())


def test_sigterm_during_a_restart_ends_the_bridge(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    bridge.see("is ready")
    bridge.tg.faults.append(hang := Fault("sendMessage", "hang"))  # which the restart waits for
    bridge.tg.say("/restart")
    bridge.until(lambda: not hang.times)
    time.sleep(0.3)
    assert bridge.terminate() == 0


def test_a_runner_that_holds_up_a_handover_makes_no_message_show_twice(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    bridge.reply_to("pass")
    bridge.actor("runner").suspend()
    bridge.tg.latency = 0.8  # so that a write is always under way
    for _ in range(5):
        bridge.tg.say("/ping")
    bridge.see("pong")
    assert bridge.terminate() == 0
    bridge.tg.latency = 0
    bridge.start()
    bridge.until(lambda: sum("pong" in message.text for message in bridge.tg.shown()) >= 5)
    assert "Possible repeat" not in bridge.tg.transcript()


def test_a_restart_leaves_no_zombie(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    assert bridge.cli("restart").returncode == 0
    bridge.until(lambda: not psutil.Process(bridge.process.pid).children(), timeout=10)


def test_a_command_that_comes_in_the_first_instant_is_answered(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    folder = Paths.beside(bridge.config_path).sockets
    for _ in range(5):
        with Client(folder) as client, pytest.raises(NotRunningError):
            client.post(Restart(place=Place(client=client.name)))
            client.receive(30)
        with first_client(folder) as client:
            client.post(AskStatus())
            assert client.expect(Status, 30).actors


def first_client(folder):
    deadline = time.monotonic() + 60
    while True:
        with suppress(NotRunningError, OSError):
            return Client(folder)
        assert time.monotonic() < deadline


def test_a_clock_that_is_set_back_delays_no_answer(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    clock = Clock(bridge)
    clock.skip(600)
    bridge.start()
    bridge.reply_to("pass")
    clock.set_back()
    assert "done · " in bridge.reply_to("pass").text
    bridge.actor("inbox").kill()
    assert "pong" in bridge.reply_to("/ping").text


def test_an_engine_that_cannot_be_started_is_reported_with_the_reason(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start(claude(extra_args=["x" * (3 << 20)]))
    assert "Argument list too long" in bridge.reply_to("pass").text


def test_after_a_reboot_the_chat_is_told_and_can_continue(bridge):
    bridge.start(UNASKED)
    asked = bridge.hold(EFFECT)
    bridge.see("step 2")
    kill([*bridge.processes(), *bridge.engine_processes()])
    bridge.start()
    notice = bridge.see("Interrupted")
    assert bridge.gate.command in notice.text
    bridge.gate.open()
    data = notice.button("Continue")
    assert bridge.toast(notice, "Continue") == "Running once"
    assert bridge.toast(notice, "Continue", data=data) == "This button has expired"
    bridge.final(asked)
    bridge.until(lambda: not notice.button("Continue"))


def test_a_killed_engine_is_reported_and_its_commands_are_ended(bridge):
    bridge.start(UNASKED)
    bridge.hold()
    (shell,) = bridge.gate.pids()
    next(p for p in psutil.Process(shell).parents() if "claude" in p.name()).kill()
    assert bridge.see("terminated by SIGKILL").button("Continue")
    bridge.until(lambda: not is_alive(shell))


def test_the_system_ends_with_its_launcher(bridge):
    bridge.start()
    bridge.process.kill()
    bridge.until(lambda: not bridge.processes())
    assert "not running" in bridge.cli("status").stderr and not bridge.processes()


def test_a_message_from_long_ago_waits_for_a_tap(bridge):
    asked = bridge.ask(age=3600)
    bridge.start()
    offer = bridge.offered("Run")
    assert not asked.script.requests
    bridge.tg.tap(offer, "Run")
    bridge.final(asked)


def test_a_new_bot_is_heard_whatever_its_numbering(bridge):
    bridge.start()
    bridge.exchange()
    bridge.terminate()
    bridge.tg.token = "77:another-dummy-token-for-the-double"
    bridge.start(telegram(bot_token=bridge.tg.token))
    bridge.exchange()


def test_a_spool_of_another_version_ends_its_engine_and_offers_continue(bridge):
    bridge.start(UNASKED)
    bridge.hold()
    bridge.terminate()
    next(bridge.state.glob("spools/*/version")).write_text("999")
    bridge.start()
    assert bridge.see("another version").button("Continue")
    bridge.until(lambda: not is_alive(bridge.gate.pids()[0]))
    bridge.until(lambda: not any(map(is_progress, bridge.tg.shown())))


@pytest.mark.parametrize("actor", ["supervisor", "inbox", "outbox", "chat_1001"])
@pytest.mark.parametrize("damage", ["garbage", "newer"])
def test_an_unreadable_store_is_set_aside_and_reported(bare_bridge, actor, damage):
    bridge = bare_bridge
    (bridge.home / "bin" / "claude").touch(mode=0o755)
    path = bridge.state / "stores" / f"{actor}.db"
    path.parent.mkdir(parents=True)
    if damage == "garbage":
        path.write_bytes(b"not a database" * 100)
    else:
        sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    before = path.read_bytes()
    bridge.start()
    bridge.see("is unreadable")
    assert next(path.parent.glob(f"{actor}.unreadable-*")).read_bytes() == before
    assert "pong" in bridge.reply_to("/ping").text


def test_a_message_that_crashes_its_actor_twice_is_set_aside(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    with Client(Paths.beside(bridge.config_path).sockets) as client:
        client.post(Work(id="of a kind that no job knows"))
        bridge.until(lambda: client.receive(0.1) or "set it aside" in bridge.tg.transcript())
    assert bridge.log().count("actor.failed") == 2
    assert "pong" in bridge.reply_to("/ping").text


def test_state_is_private_and_no_port_is_open(bridge):
    bridge.start(UNASKED, args=["--debug"])
    bridge.hold()
    files = [bridge.state, *bridge.state.rglob("*"), bridge.project / "debug.log"]
    assert not [path for path in files if stat.S_IMODE(path.stat().st_mode) & 0o077]
    connections = [c for process in bridge.processes() for c in process.net_connections("inet")]
    assert not [c for c in connections if c.status == psutil.CONN_LISTEN]
