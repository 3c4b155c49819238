"""The command line, as someone setting the bridge up meets it."""

import os
import pty
import select
import shutil
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import stand_in
from tests.support.bridge import COMMAND, Bridge, telegram
from tests.support.model import bash
from tests.support.scheduled import free_port, triggers, webhook
from tests.support.telegram import OWNER


class Terminal:
    def __init__(self, bridge, *args):
        self.bridge, self.unread = bridge, ""
        self.screen, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        env = bridge.env | {"TERM": "xterm"}
        self.process = subprocess.Popen(
            [COMMAND, *args], cwd=bridge.project, env=env, start_new_session=True, **streams
        )
        os.close(theirs)

    def expect(self, words, typed=None):
        def is_there():
            with suppress(OSError):
                while select.select([self.screen], [], [], 0)[0]:
                    self.unread += os.read(self.screen, 4096).decode(errors="replace")
            return words in self.unread

        self.bridge.until(is_there, repr(words))
        self.unread = self.unread.partition(words)[2]
        if typed is not None:
            os.write(self.screen, typed.encode())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (telegram(bot_token="1:wrong"), "rejected the bot token"),
        (telegram(allowed_user_ids=[]), "allowed_user_ids is empty"),
        (telegram(bot_token=None), "bot_token is missing"),
        ({"default_engine": "clod"}, "unknown engine"),
        ({"progres": {"max_actions": 1}}, "`progress`"),
    ],
)
def test_a_bad_start_is_one_line(bare_bridge, change, cause):
    stand_in.install(bare_bridge)
    bare_bridge.configure(change)
    done = bare_bridge.cli()
    assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1
    bare_bridge.until(lambda: not bare_bridge.processes())


def test_a_missing_engine_and_a_second_bridge_are_named(bare_bridge):
    assert "npm install -g @anthropic-ai/claude-code" in bare_bridge.cli().stderr
    stand_in.install(bare_bridge)
    bare_bridge.start()
    assert "already running" in bare_bridge.cli().stderr


def test_without_a_config_or_a_terminal_it_says_what_to_do(bare_bridge):
    bare_bridge.config_path.unlink()
    assert "untether chat" in bare_bridge.cli().stderr


@pytest.mark.parametrize("has_run_init", [False, True])
def test_the_wizard_leads_to_a_running_bridge(bare_bridge, has_run_init):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.config_path.unlink()
    if has_run_init:
        assert bridge.cli("init", "demo").returncode == 0
    bridge.env["UNTETHER__TRANSPORTS__TELEGRAM__API_BASE_URL"] = bridge.tg.url
    bridge.tg.say("an old message from a stranger", chat=7, user=7)
    terminal = Terminal(bridge)
    terminal.expect("Choose", "1\n")
    terminal.expect("Bot token: ", "oops\n")
    terminal.expect("is not a bot token")
    terminal.expect("Bot token: ", f"{bridge.tg.token} \n")
    terminal.expect("Choose", "\n")
    terminal.expect("Send any message to @double_bot")
    bridge.tg.say("hello")
    terminal.expect("Let them run code", "y\n")
    bridge.see("is ready")
    saved = tomllib.loads(bridge.config_path.read_text())["transports"]["telegram"]
    assert (saved["chat_id"], saved["allowed_user_ids"]) == (OWNER, [OWNER])
    assert bridge.config_path.stat().st_mode & 0o777 == 0o600


def test_config_commands(bare_bridge):
    cli, path = bare_bridge.cli, bare_bridge.config_path
    path.write_text(f"# Mine\n{path.read_text()}")
    assert cli("config", "path").stdout == f"{path}\n"
    assert cli("config", "set", "projects.demo.chat_id", "-100").returncode == 0
    assert cli("config", "set", "progress.verbosity", "verbose").returncode == 0
    assert cli("config", "get", "progress.verbosity").stdout == '"verbose"\n'
    before = path.read_text()
    assert cli("config", "set", "progress.max_actions", "99").returncode == 2
    assert cli("config", "set", "claude.permission_mode", "sure").returncode == 2
    assert path.read_text() == before and before.startswith("# Mine")
    assert cli("config", "unset", "progress.verbosity").returncode == 0
    assert "progress" not in path.read_text()
    assert [cli("config", verb, "progress.verbosity").returncode for verb in ("get", "unset")] == [
        1,
        1,
    ]
    listing = cli("config", "list").stdout
    assert "projects.demo.chat_id = -100" in listing and bare_bridge.tg.token not in listing


def test_init_registers_the_main_checkout_from_a_worktree(bare_bridge):
    bare_bridge.git("worktree", "add", "-q", "../side")
    done = bare_bridge.cli("init", "App", "--default", cwd=bare_bridge.home / "side")
    saved = tomllib.loads(bare_bridge.config_path.read_text())
    assert "saved project app" in done.stdout and saved["default_project"] == "app"
    assert saved["projects"]["app"]["path"] == str(bare_bridge.project)
    assert bare_bridge.cli("init", "cancel").returncode == 1
    assert bare_bridge.cli("init", "app", input="n\n").returncode == 1


def test_chat_id_binds_a_project(bare_bridge):
    terminal = Terminal(bare_bridge, "chat-id", "--project", "demo")
    terminal.expect("Send any message")
    bare_bridge.tg.say("hello", chat=-42)
    terminal.expect("saved to project demo")
    assert "chat_id = -42" in bare_bridge.config_path.read_text()


def test_doctor(bridge):
    healthy = bridge.cli("doctor")
    assert "- telegram token: ok (@double_bot)" in healthy.stdout
    assert "- engine claude: ok" in healthy.stdout and healthy.returncode == 0, healthy.stdout
    bridge.configure({"projects": {"demo": {"path": "nowhere"}}}, telegram(bot_token="1:wrong"))
    ill = bridge.cli("doctor")
    assert ill.returncode == 1 and "skipped (token invalid)" in ill.stdout
    assert "correct projects.demo.path" in ill.stdout


def test_terminal_chat_needs_no_config_and_no_engine(bare_bridge):
    bare_bridge.config_path.unlink()
    terminal = Terminal(bare_bridge, "chat")
    terminal.expect("›", "echo $((6 * 7))\n")
    terminal.expect("[1] ✅ Approve", "y\n")
    terminal.expect("42")
    terminal.expect("›", "\x04")
    assert terminal.process.wait(20) == 0
    bare_bridge.until(lambda: not bare_bridge.processes() and not bare_bridge.engine_processes())


@pytest.mark.parametrize(("typed", "status"), [("1\n", 0), ("", 1)])
@pytest.mark.parametrize("has_daemon", [True, False])
def test_terminal_chat_with_a_prompt_runs_it_and_exits(bridge, has_daemon, typed, status):
    if has_daemon:
        bridge.start()
    script = bridge.model.script(bash("sh -c 'echo ran > effect.txt'"))
    done = bridge.cli("chat", "please", script.key, input=typed)
    assert done.returncode == status, done.stdout + done.stderr
    assert (script.answer in done.stdout) == bool(bridge.lines("effect.txt")) == bool(typed)


def test_a_run_ends_with_its_terminal(bare_bridge):
    stand_in.install(bare_bridge)
    bare_bridge.start({"watchdog": {"live_sessions": False}})
    terminal = Terminal(bare_bridge, "chat", "time.sleep(600)")
    terminal.expect("working")
    terminal.process.kill()
    bare_bridge.until(lambda: not bare_bridge.engine_processes())


def test_installed_from_a_wheel_it_works_beside_packages_of_the_same_names(tg, model, tmp_path):
    uv = shutil.which("uv") or os.environ.get("UV") or pytest.skip("uv is missing")
    root, target = Path(__file__).parents[2], tmp_path / "site"
    subprocess.run([uv, "build", "-q", "--wheel", "-o", tmp_path, root], check=True)
    wheel = next(tmp_path.glob("*.whl"))
    python = Path(COMMAND).with_name("python")
    subprocess.run(
        [uv, "pip", "install", "-q", "--no-deps", "-p", python, "--target", target, wheel],
        check=True,
    )
    launch = (
        f"import sys; sys.path.insert(1, {str(target)!r}); from untether_actors import main; main()"
    )
    with Bridge(tg, model, command=[python, "-P", "-c", launch]) as bridge:
        stand_in.install(bridge)
        for name in ("config", "messages", "actors"):
            (bridge.project / name).mkdir()
            (bridge.project / name / "__init__.py").write_text(
                "raise SystemExit('the wrong package')"
            )
        bridge.env["PYTHONPATH"] = "."
        bridge.start()
        tg.say("answer = 'from the wheel'")
        bridge.see("from the wheel")
        assert any(str(target) in " ".join(p.cmdline()) for p in bridge.engine_processes())


def test_init_registers_a_checkout_and_its_own_branch_wherever_git_keeps_its_files(bare_bridge):
    git, home = bare_bridge.git, bare_bridge.home
    git("clone", "-q", "--bare", ".", "../bare.git")
    git("worktree", "add", "-q", "../of-bare", "main", cwd=home / "bare.git")
    git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../bare.git", "lib")
    git("worktree", "add", "-q", "../side")
    for alias, folder in {"bare": "of-bare", "sub": "project/lib", "side": "side"}.items():
        bare_bridge.cli("init", alias, cwd=home / folder)
    saved = tomllib.loads(bare_bridge.config_path.read_text())["projects"]
    assert saved["bare"]["path"] == str(home / "of-bare")
    assert saved["sub"]["path"] == str(home / "project/lib")
    assert saved["side"]["worktree_base"] == "main"


def test_chat_id_leaves_the_bridge_its_messages(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.tg.say("answer = 'sent while it was down'")
    terminal = Terminal(bridge, "chat-id")
    terminal.expect("Send any message")
    bridge.tg.say("hello", chat=-42)
    terminal.expect("chat_id = -42")
    assert terminal.process.wait(20) == 0
    bridge.start()
    bridge.see("sent while it was down")
    assert "already running" in bridge.cli("chat-id").stderr


@pytest.mark.parametrize("args", [["codex", "--no-debug"], ["--transport", "telegram", "codex"]])
def test_the_engine_may_stand_before_or_after_the_options(bare_bridge, args):
    assert "Codex is not installed" in bare_bridge.cli(*args).stderr


def test_a_locale_that_lacks_a_character_prints_its_code(bare_bridge):
    bare_bridge.configure({"preamble": {"text": "é"}})
    bare_bridge.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert bare_bridge.cli("config", "get", "preamble.text").stdout == '"\\xe9"\n'


def test_arguments_that_are_not_utf_8_reach_the_bridge_as_text(bare_bridge):
    stand_in.install(bare_bridge)
    hook = webhook(action="notify_only", message_template="got {{a}}")
    bare_bridge.start(triggers([], [hook], server={"port": free_port()}))
    cli = bare_bridge.cli
    assert "caf\ufffd" in cli("chat", b"answer = 'caf\xe9'").stdout
    assert "unknown project `\ufffd`" in cli("send", "hi", "--project", b"\xff").stderr
    assert cli("send", b"answer = '\xe9'", "--engine", "Claude", "--wait").stdout == "\ufffd\n"
    cli("triggers", "fire", "ci", "--payload", b'{"a": "\xff"}')
    bare_bridge.see("got \ufffd")
