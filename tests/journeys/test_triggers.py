"""Triggers, loops and control from the command line, through the whole program."""

import json
import socket
import subprocess
from contextlib import suppress

import httpx

from tests.support import stand_in
from tests.support.bridge import kill
from tests.support.model import Tool, bash
from tests.support.scheduled import cron, free_port, triggers, webhook


def post(bridge, port, payload, **headers):
    def attempt():
        with suppress(httpx.ConnectError):
            return httpx.post(url, json=payload, headers=headers, trust_env=False).status_code

    url, headers["Authorization"] = f"http://127.0.0.1:{port}/ci", "Bearer s3cret"
    return bridge.until(attempt, "the webhook server")


def listed(bridge):
    return json.loads(bridge.cli("triggers", "list", "--json").stdout)["triggers"]


def test_a_cron_fires_unattended_and_a_reply_continues_it_attended(bridge):
    effect = bash("curl --version > effect.txt")
    script = bridge.model.script(effect)
    once = cron(schedule="* * * * *", prompt=script.key, run_once=True)
    bridge.start(triggers([once, cron("bad", "soon")]))
    assert "triggers.crons.bad.schedule" in bridge.see("is ready").text
    final = bridge.see(lambda m: script.answer in m.text and "💡" in m.text)
    assert final.reply_to == bridge.see("⏰ Scheduled: cron:nightly").id
    assert "denied Bash — nobody to approve" in final.text and not bridge.lines("effect.txt")
    asked = bridge.ask(effect, reply_to=final)
    bridge.tg.tap(bridge.offered("Approve"), "Approve")
    bridge.final(asked)
    assert asked.script.saw(script.key) and bridge.lines("effect.txt")
    bridge.until(lambda: "scheduler" not in str(bridge.status()["actors"]), "its retirement")
    assert listed(bridge)[0]["is_spent"] and script.runs == 1


def test_a_delivery_survives_a_kill_and_a_busy_port_is_waited_for(bare_bridge):
    bridge, port = bare_bridge, free_port()
    stand_in.install(bridge)
    hook = webhook(prompt_template="open('runs', 'a').write('x\\n'); answer = 'build {{n}}'")
    with socket.create_server(("127.0.0.1", port)):
        bridge.start(triggers([], [hook], server={"port": port}))
        bridge.see(f"cannot listen on 127.0.0.1:{port}")
        assert "pong" in bridge.reply_to("/ping").text
    bridge.until(lambda: "triggers.server.started" in bridge.log(), "the second try")
    bridge.actor("supervisor").suspend()  # so that the delivery gets no further
    assert post(bridge, port, {"n": 7}, **{"X-GitHub-Delivery": "d1"}) == 202
    bridge.kill()
    bridge.start()
    bridge.see("build 7")
    assert post(bridge, port, {"n": 7}, **{"X-GitHub-Delivery": "d1"}) == 202
    notice = webhook(action="file_write", file_path="in/{{n}}.json", notify_on_success=True)
    bridge.configure(
        triggers([cron(timezone="Nope")], [notice], server={"port": (port := free_port())})
    )
    assert post(bridge, port, {"n": 8}) == 202
    bridge.see("✅ webhook:ci (file_write)")
    bridge.see("triggers.crons.nightly.timezone")
    assert bridge.lines("runs") == ["x"] and bridge.lines("in/8.json") == ['{"n":8}']
    assert "actor.failed" not in bridge.log()


def test_the_bridge_takes_over_an_agents_loop(bridge):
    bridge.start({"loop": {"enabled": True}})
    arguments = {"cron": "0 * * * *", "prompt": "look at the build"}
    first = bridge.exchange(Tool("CronCreate", arguments))
    (loop,) = listed(bridge)
    assert first.script.saw(f"Scheduled as {loop['id']}")
    bridge.tg.tap(bridge.reply_to("/schedules"), "Run now")
    heading = bridge.see("⏰ /loop · iter 1/20")
    bridge.see(lambda m: m.reply_to == heading.id and m.text.startswith("done"))
    assert "Loop iteration 1: look at the build" in bridge.model.requests[-1]
    assert first.script.key in bridge.model.requests[-1]
    bridge.exchange(Tool("CronDelete", {"id": loop["id"]}))
    bridge.see("Loop ended after 1 iteration (stopped by the agent)")
    assert not listed(bridge)


def test_a_wake_up_is_taken_over_when_the_bridge_stops(bridge):
    bridge.start({"loop": {"enabled": True}})
    arguments = {"delaySeconds": 900, "reason": "wait", "prompt": "look again", "noop": False}
    bridge.exchange(Tool("ScheduleWakeup", arguments))
    assert not listed(bridge)
    bridge.cli("stop")
    bridge.process.wait()
    bridge.start()
    assert bridge.until(lambda: listed(bridge))[0]["text"] == "look again"


def test_control_from_the_command_line(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    for command in (["send", "x"], ["runs"], ["cancel", "x"], ["triggers", "list"]):
        refused = bridge.cli(*command)
        assert refused.returncode == 1 and "not running" in refused.stderr
    assert not bridge.processes() and not bridge.state.exists()

    bridge.start(triggers([cron(schedule="0 0 29 2 *", prompt="answer = 'Fired'")]))
    done = bridge.cli("send", "-", "--wait", "--project", "Demo", input="answer = 'Hello'")
    assert (done.returncode, done.stdout) == (0, "Hello\n")
    bridge.see(lambda m: m.text.startswith("done") and "Hello" in m.text)
    failed = bridge.cli("send", "sys.exit(3)", "--wait", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["outcome"]) == (1, "error")
    assert "unknown engine" in bridge.cli("send", "x", "--engine", "nope").stderr

    run_id = bridge.cli("send", "time.sleep(99)").stdout.strip()
    bridge.until(lambda: run_id in bridge.cli("runs").stdout, "the run")
    assert bridge.cli("cancel", run_id).returncode == 0
    assert bridge.cli("runs", "--json").stdout == "[]\n"
    assert bridge.cli("cancel", run_id).returncode == 1

    assert bridge.cli("triggers", "pause", "nightly").stdout == "paused cron:nightly\n"
    assert "paused" in bridge.cli("triggers", "list").stdout
    bridge.cli("triggers", "fire", "nightly")
    bridge.see("Fired")
    assert bridge.cli("triggers", "resume", "nope").returncode == 1


def test_a_restart_reports_to_systemd_and_keeps_waits_and_schedules(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        bridge.env["NOTIFY_SOCKET"] = str(bridge.home / "notify")
        manager.bind(bridge.env["NOTIFY_SOCKET"])
        manager.settimeout(60)
        bridge.start()
        assert manager.recv(99) == b"READY=1"
        bridge.reply_to("/at 2h later")
        prompt = f"os.system({bridge.gate.command!r}); answer = str('NOTIFY_SOCKET' in os.environ)"
        command = [*bridge.command, "send", "--wait", prompt]
        with subprocess.Popen(command, env=bridge.env, stdout=subprocess.PIPE) as waiting:
            bridge.until(bridge.gate.pids, "the gate")
            bridge.cli("restart")
            bridge.gate.open()
            assert waiting.communicate(timeout=60)[0] == b"False\n"
        assert [manager.recv(99), manager.recv(99)] == [b"RELOADING=1", b"READY=1"]
        assert listed(bridge)[0]["text"] == "later"
        bridge.terminate()
        assert manager.recv(99) == b"STOPPING=1"


def test_an_edit_starts_the_crons_and_kills_repeat_none(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    assert "scheduler" not in str(bridge.status()["actors"])
    note = "open('runs', 'a').write('{}\\n')"
    names = ["a", "b", "c"]
    once = [cron(name, "* * * * *", prompt=note.format(name), run_once=True) for name in names]
    bridge.configure(triggers(once))
    bridge.see("⏰ Scheduled: cron:")
    kill([bridge.actor("scheduler"), bridge.actor("chat")])
    bridge.until(lambda: len(bridge.lines("runs")) >= len(names), "the runs")
    assert all(each["is_spent"] for each in listed(bridge))
    bridge.settle()
    assert sorted(bridge.lines("runs")) == names
