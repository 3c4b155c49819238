import json
import subprocess
import urllib.error
import urllib.request

import pytest

from actors.runner.engines.events import ActionEnded, ApprovalAsked, Described, Retrying, TurnEnded
from messages.runs import CatalogueSeen
from tests.support.engines import save
from tests.support.model import Fail, Tool, bash, write


def configure(bridge, **settings):
    (bridge.project / "opencode.json").write_text(json.dumps(settings))


def spare(live):
    run = live("opencode")
    run.warm()
    run.until(lambda: run.events(Described))
    return run


def test_a_spare_adds_nothing_to_the_history_and_continues_the_latest_session(live, bridge):
    earlier = live("opencode")
    first = earlier.exchange()
    ref = earlier.close()
    spare(live).close()
    run = spare(live)
    assert run.session.dialect.adopt(run.ref.but(start="latest"))
    assert run.exchange().saw(first.answer) and len(bridge.model.requests) == 2
    command = ["opencode", "session", "list", "--format", "json"]
    listed = subprocess.check_output(command, cwd=bridge.project, env=bridge.env)
    assert [session["id"] for session in json.loads(listed)] == [ref["id"]]


def test_a_spare_knows_the_commands_and_takes_another_model(live, bridge):
    configure(bridge, command={"ship": {"template": "Ship it.", "description": "release"}})
    skill = "---\nname: tidy\ndescription: clean up\n---\nTidy."
    save(bridge.project / ".claude/skills/tidy/SKILL.md", skill)
    run = spare(live)
    offered = {command.name for command in run.events(Described)[0].catalogue.commands}
    assert {"compact", "ship", "tidy"} <= offered
    assert run.exchange(options=run.options.but(model="test/scripted-mini")).saw("scripted-mini")
    assert offered == {command.name for command in run.sent(CatalogueSeen)[-1].catalogue.commands}


def test_a_subagents_requests_reach_the_user(live, bridge):
    inner = bridge.model.script(
        bash("echo yes > a.txt"), write(bridge.project / "b.txt", "b"), bash("echo no > c.txt")
    )
    task = {"description": "help", "prompt": f"do {inner.key}", "subagent_type": "general"}
    run = live("opencode", mode="ask")
    run.ask(Tool("task", task))
    assert "echo yes > a.txt" in run.choose("Approve")
    assert "+b" in run.choose("Approve")
    assert "echo no > c.txt" in run.choose("Deny")
    assert run.finish().outcome == "done"
    assert (bridge.lines("a.txt"), bridge.lines("b.txt")) == (["yes"], ["b"])
    assert not bridge.lines("c.txt") and run.events(ApprovalAsked)[0].agent
    assert run.events(TurnEnded)[0].usage.model_calls == 6


def test_its_port_is_locked_and_commands_do_not_get_the_password(live, bridge):
    run = live("opencode", mode="full")
    run.exchange(bash('echo "[$OPENCODE_SERVER_PASSWORD]" > seen.txt; exit 3'))
    assert bridge.lines("seen.txt") == ["[]"] and run.events(ActionEnded)[0].exit_code == 3
    sockets = (each for process in bridge.engine_processes() for each in process.net_connections())
    (address,) = {each.laddr for each in sockets if each.status == "LISTEN"}
    assert address.ip == "127.0.0.1"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        direct.open(f"http://127.0.0.1:{address.port}/session")


def test_the_users_rules_are_kept_but_an_agents_blanket_allowance_is_not(live, bridge):
    rules = {"bash": {"touch *": "allow", "mkdir *": "deny"}}
    configure(bridge, agent={"build": {"permission": {"bash": "allow"}}})
    bridge.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"permission": rules})
    run = live("opencode")
    run.ask(bash("touch allowed"), bash("mkdir denied"), bash("echo x > asked"))
    assert "echo x > asked" in run.choose("Deny")
    run.finish()
    assert run.session.facts.model == "test/scripted"
    assert (bridge.project / "allowed").exists() and not (bridge.project / "denied").exists()


def test_without_the_plugin_it_does_not_run(live, bridge):
    bridge.env["OPENCODE_PURE"] = "1"
    run = live("opencode")
    script = run.ask()
    assert run.finish().outcome == "error" and "OPENCODE_PURE" in run.text("final")
    assert not script.requests


def test_the_users_model_is_kept_and_a_bad_key_is_named(live, bridge):
    configure(bridge, mcp={"my.db": {"type": "local", "command": ["true"], "enabled": False}})
    run = live("opencode")
    assert run.exchange().requests[-1].startswith('{"model": "scripted"')
    run.ask(Fail(401))
    run.finish()
    assert "opencode auth login" in run.text("final")


def test_its_silent_retries_are_shown(live):
    run = live("opencode")
    run.exchange(Fail(429, times=1))
    assert run.events(Retrying)[0].attempt == 1


def test_plan_mode_edits_nothing_and_asks_before_commands(live, bridge):
    run = live("opencode", mode="plan")
    run.ask(write(bridge.project / "a.txt", "a"), bash("echo x > b.txt"))
    assert "echo x" in run.choose("Deny")
    run.finish()
    assert not bridge.lines("a.txt")
    live("opencode", ref=run.close()).exchange(write(bridge.project / "a.txt", "a"))
    assert bridge.lines("a.txt") == ["a"]
