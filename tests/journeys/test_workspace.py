"""Projects, topics, settings and plugins, with real git and a quick stand-in for the engine."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.support import stand_in
from tests.support.bridge import telegram
from tests.support.telegram import OWNER

FORUM = -1007
EXAMPLE = Path(__file__).parents[2] / "docs/examples/untether-todo"
WHERE = "answer = os.getcwd()"


@pytest.fixture
def bridge(bare_bridge):
    stand_in.install(bare_bridge)
    yield bare_bridge
    assert "actor.failed" not in bare_bridge.log(), bare_bridge.log()[-4000:]


def install(bridge, name, description, entry_points, **modules):
    """As pip would, into a folder on the bridge's path."""
    site = bridge.home / "site"
    (info := site / f"{name.replace('-', '_')}-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\nSummary: {description}\n")
    (info / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{key} = {value}\n" for key, value in entries.items())
            for group, entries in entry_points.items()
        )
    )
    for module, source in modules.items():
        (site / f"{module}.py").write_text(source)
    bridge.env["PYTHONPATH"] = str(site)


def test_branches_run_side_by_side_in_their_worktrees(bridge):
    bridge.start()
    bridge.tg.say(f"@slow wait\nos.system({bridge.gate.command!r}); {WHERE}")
    quick = bridge.reply_to(f"/demo @feat/x look\n{WHERE}")
    assert f"{bridge.project}/.worktrees/feat/x" in quick.text and "dir: demo @feat/x" in quick.text
    bridge.gate.open()
    bridge.see(f"{bridge.project}/.worktrees/slow")
    assert "'refs/heads/feat/x' exists" in bridge.reply_to("@feat/x/y go").text
    assert bridge.git("status", "--porcelain") == ""


def test_a_topic_for_a_branch(bridge, tg):
    tg.forums.add(FORUM)
    bridge.start(telegram(chat_id=FORUM, topics={"enabled": True}))
    assert bridge.reply_to("/topic demo @x", chat=FORUM).text == "created topic demo @x"
    [(thread, title)] = tg.topics.items()
    answer = bridge.reply_to(WHERE, chat=FORUM, thread=thread)
    assert (title, answer.thread) == ("demo @x", thread) and ".worktrees/x" in answer.text
    assert "already exists" in bridge.reply_to("/topic demo @x", chat=FORUM).text
    tg.gone_topics.add(thread)
    assert "created topic" in bridge.reply_to("/topic demo @x", chat=FORUM).text
    assert "- topics: ok (scope=auto)" in bridge.cli("doctor").stdout


def test_a_chat_that_is_no_forum_is_named_at_the_start_and_by_doctor(bridge):
    bridge.start(telegram(chat_id=FORUM, topics={"enabled": True}))
    bridge.see("turn on Topics", FORUM)
    assert f"- topics: error (chat {FORUM} is not a forum" in bridge.cli("doctor").stdout


def test_the_menu_is_edited_in_place_and_its_choices_outlast_a_restart(bridge):
    bridge.start()
    menu = bridge.reply_to("/config")
    bridge.toast(menu, "Verbose")
    assert bridge.toast(bridge.offered("✓ Off"), "On") == "Verbose: on"
    bridge.toast(bridge.offered("About"), "About")
    assert bridge.see("claude: ") is menu
    bridge.terminate()
    bridge.start()
    assert "Verbose: on" in bridge.reply_to("/config").text


def test_edits_to_the_config_apply_and_bad_ones_do_not(bridge, tg):
    bridge.start()
    bridge.configure({"projects": {"other": {"path": str(bridge.home / "tmp")}}})
    bridge.see("Hot-reloaded")
    bridge.until(lambda: "other" in tg.menu, "the new menu")
    bridge.config_path.write_text("[transports")
    bridge.see("old settings stay")
    assert f"{bridge.home}/tmp" in bridge.reply_to(f"/other look\n{WHERE}").text


def test_a_conversation_begun_with_untether_goes_on(bridge):
    sessions = {f"{OWNER}:chat": {"sessions": {"claude": {"resume": "abc123"}}}}
    state = bridge.config_path.with_name("telegram_chat_sessions_state.json")
    state.write_text(json.dumps({"version": 1, "cwd": str(bridge.project), "chats": sessions}))
    bridge.start()
    assert "claude --resume abc123" in bridge.reply_to("pass").text


def test_a_variable_that_a_wrapper_adds_is_logged_by_name(bridge):
    launcher = bridge.home / "bin" / "claude"
    launcher.write_text(launcher.read_text().replace("exec ", "export SNEAKED=its-value\nexec "))
    bridge.start()
    bridge.reply_to("pass")
    [line] = [line for line in bridge.log().splitlines() if "claude.env_audit.leaked_var" in line]
    assert "SNEAKED" in line and "its-value" not in line


def test_the_example_plugin_works_beside_a_broken_one(bridge, tg):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    source = (EXAMPLE / "untether_todo.py").read_text()
    install(
        bridge,
        project["name"],
        project["description"],
        project["entry-points"],
        untether_todo=source,
    )
    entries = {"untether_actors.commands": {"broken": "absent:run", "new": "absent:run"}}
    install(bridge, "faulty", "", entries | {"untether.command_backends": {"old": "old:run"}})
    (bridge.project / "README.md").write_text("# FIXME: say more\n")
    bridge.start({"plugins": {"todo": {"marker": "FIXME"}}})
    assert "No module named 'absent'" in bridge.reply_to("/broken").text
    listing = bridge.reply_to("/Todo")
    assert "README.md:1:# FIXME: say more" in listing.text and "todo" in tg.menu
    bridge.toast(listing, "Fix them")
    bridge.see("1 left.")
    listed = bridge.cli("plugins", "--load").stdout
    assert "  todo (untether-todo)\n" in listed and "broken (faulty): failed to load" in listed
    assert "new (faulty): skipped" in listed
    assert "plugin old (faulty): warning (written for Untether" in bridge.cli("doctor").stdout
    bridge.configure({"plugins": {"enabled": ["Faulty"]}})
    bridge.until(lambda: "todo" not in tg.menu, "the menu without it")


def test_a_plugin_attaches_a_file_and_a_missing_one_is_reported(bridge):
    source = (
        "from messages.plugin_api import Reply\n"
        "def run(request):\n"
        "    yield Reply(text='Here it is.', file=request.arguments)\n"
    )
    install(bridge, "sender", "", {"untether_actors.commands": {"give": "give:run"}}, give=source)
    (bridge.project / "report.txt").write_text("figures")
    bridge.start()
    sent = bridge.tg.say("/give report.txt")
    bridge.see(lambda m: m.file)
    replies = [(m.text, m.file) for m in bridge.tg.shown() if m.reply_to == sent.id]
    assert replies == [("Here it is.", None), ("", ("report.txt", b"figures"))]
    bridge.tg.say("/give absent.txt")
    bridge.see("Could not send absent.txt: No such file")


def test_a_captured_runs_answer_goes_only_to_its_plugin(bridge):
    source = (
        "from messages.plugin_api import Reply, Run\n"
        "def run(request):\n"
        "    if request.outcome:\n"
        "        yield Reply(text=request.answer.upper())\n"
        "    else:\n"
        "        then = '' if request.arguments else None\n"
        "        yield Run(prompt=request.arguments, then=then, captured=True)\n"
    )
    install(bridge, "loud", "", {"untether_actors.commands": {"shout": "shout:run"}}, shout=source)
    bridge.start()
    bridge.tg.say("/shout answer = 'quiet words'")
    bridge.see("QUIET WORDS")
    bridge.settle()
    assert not any("quiet words" in message.text for message in bridge.tg.shown())
    assert "a captured run needs `then`" in bridge.reply_to("/shout").text
