"""The installed `untether` command as a black box, between the two doubles."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import tomlkit

from tests.support import engines
from tests.support.model import Script, bash
from tests.support.telegram import OWNER, Message

COMMAND = str(Path(sys.executable).with_name("untether"))
PATIENCE = 60
STATES = ("queued", "starting", "working")
GIT_CONFIG = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"


def telegram(**settings):
    return {"transports": {"telegram": settings}}


def claude(**settings):
    return {"engines": {"claude": settings}}


UNASKED = claude(allowed_tools=["Bash"])
ASKING = claude(permission_mode="default")


def is_progress(message):
    return message.text.partition(" · ")[0] in STATES


def merged(base, changes):
    """Table by table. None removes a key."""
    result = dict(base)
    for key, value in changes.items():
        result[key] = merged(base.get(key, {}), value) if isinstance(value, dict) else value
    return {key: value for key, value in result.items() if value is not None}


@dataclass
class Asked:
    script: Script
    message: Message


class Gate:
    """A command that holds a run until the test lets it go."""

    def __init__(self, folder, name="gate"):
        self._reached, self._opened = folder / f"{name}.reached", folder / f"{name}.open"
        script = folder / f"{name}.sh"
        script.write_text(
            f"echo $$ >> {self._reached}\nwhile [ ! -e {self._opened} ]; do sleep 0.1; done\n"
        )
        self.command = f"sh {script}"
        self.step = bash(self.command)

    def pids(self):
        return list(map(int, self._reached.read_text().split())) if self._reached.exists() else []

    def open(self):
        self._opened.touch()


class Bridge:
    def __init__(self, tg, model, engine_folder=None, command=(COMMAND,)):
        self.tg, self.model, self.command = tg, model, list(command)
        (engines.CACHE / "homes").mkdir(parents=True, exist_ok=True)
        self.home = Path(tempfile.mkdtemp(dir=engines.CACHE / "homes")).resolve()
        self.project = self.home / "project"
        self.config_path = self.home / ".untether" / "untether.toml"
        self.state = self.config_path.with_suffix(".state")
        self.process = None
        for name in ("project", "tmp", "bin", ".untether"):
            (self.home / name).mkdir()
        for tool in filter(None, map(shutil.which, ("node", "git"))):
            (self.home / "bin" / Path(tool).name).symlink_to(tool)
        path = [self.home / "bin", *filter(None, [engine_folder]), "/usr/bin", "/bin"]
        self.env = {
            "HOME": str(self.home),
            "PATH": ":".join(map(str, path)),
            "TMPDIR": str(self.home / "tmp"),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "SHELL": "/bin/bash",
            "HTTPS_PROXY": "http://127.0.0.1:9",  # nothing gets off this machine
            "NO_PROXY": "127.0.0.1,localhost",
            **engines.prepare(self.home, model.url),
        }
        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        (self.project / "README.md").write_text("# Demo\n")
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            self.git(*step)
        self.gate = Gate(self.home)
        self.config = {}
        self.configure(
            {"default_engine": "claude", "default_project": "demo"},
            {"projects": {"demo": {"path": str(self.project)}}},
            telegram(bot_token=tg.token, chat_id=OWNER, allowed_user_ids=[OWNER]),
            telegram(api_base_url=tg.url, session_mode="chat", forward_coalesce_s=0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while found := [*self.processes(), *self.engine_processes()]:
            kill(found)
        shutil.rmtree(self.home, ignore_errors=True)

    # Control

    def configure(self, *changes):
        for change in changes:
            self.config = merged(self.config, change)
        draft = self.config_path.with_suffix(".new")
        draft.write_text(tomlkit.dumps(self.config))
        draft.replace(self.config_path)

    def start(self, *changes, args=()):
        """Returns once it polls."""
        self.configure(*changes)
        seen = len(self.tg.calls)
        with (self.home / "bridge.log").open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, *args],
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.until(lambda: any(call[0] == "getUpdates" for call in self.tg.calls[seen:]), "a poll")

    def terminate(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        """SIGKILL all of the bridge at once. Engines are left as a crash leaves them."""
        while found := self.processes():
            kill(found)
        self.process.wait()

    def cli(self, *args, input="", cwd=None):
        return subprocess.run(
            [*self.command, *args],
            cwd=cwd or self.project,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def git(self, *args, cwd=None):
        command = ["git", *args]
        return subprocess.check_output(command, cwd=cwd or self.project, env=self.env, text=True)

    # Talking

    def ask(self, *steps, words="please", body="", tokens=(1000, 50), **how):
        """Send a prompt whose run plays `steps`. `how` is as for `Telegram.say`."""
        script = self.model.script(*steps, body=body, tokens=tokens)
        return Asked(script, self.tg.say(f"{words} {script.key}", **how))

    def exchange(self, *steps, **how):
        asked = self.ask(*steps, **how)
        self.final(asked)
        return asked

    def hold(self, *steps, **how):
        """Ask, and wait until the run stands at the gate."""
        reached = len(self.gate.pids())
        asked = self.ask(*steps, self.gate.step, **how)
        self.until(lambda: len(self.gate.pids()) > reached, "the gate")
        return asked

    def reply_to(self, text, **how):
        """Send `text`, and return the bot's reply to it."""
        sent = self.tg.say(text, **how)
        return self.see(lambda m: m.reply_to == sent.id and not is_progress(m), sent.chat)

    def toast(self, message, label, **how):
        """Tap a button, and return the toast."""
        tap = self.tg.tap(message, label, **how)
        self.until(lambda: tap in self.tg.toasts, "a toast")
        return self.tg.toasts[tap]

    # Looking

    def until(self, condition, what="it", timeout=PATIENCE):
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"never saw {what}\n{self.evidence()}"
            time.sleep(0.02)
        return value

    def see(self, wanted, chat=OWNER):
        """The bot's latest message that holds the text `wanted`, or for which it is true."""
        fits = wanted if callable(wanted) else lambda message: wanted in message.text
        return self.until(lambda: next(filter(fits, self.tg.shown(chat)[::-1]), None), repr(wanted))

    def offered(self, label, chat=OWNER):
        return self.see(lambda message: message.button(label), chat)

    def finals(self, asked, chat=None):
        shown = self.tg.shown(chat or asked.message.chat)
        return [m for m in shown if asked.script.answer in m.text and not is_progress(m)]

    def final(self, asked, chat=None):
        return self.until(lambda: self.finals(asked, chat), "the answer")[0]

    def settle(self, chat=OWNER):
        """Wait until no run is on show."""
        self.until(lambda: not any(map(is_progress, self.tg.shown(chat))), "the end of all runs")

    def lines(self, name):
        path = self.project / name
        return path.read_text().splitlines() if path.exists() else []

    def log(self):
        path = self.home / "bridge.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def evidence(self):
        return f"{self.tg.transcript()}\n{self.log()[-5000:]}"

    def status(self):
        return json.loads(self.cli("status", "--json").stdout)

    def actor(self, kind):
        """The process of the first actor whose name starts with `kind`."""
        found = (a["pid"] for a in self.status()["actors"] if a["name"].startswith(kind))
        return psutil.Process(next(filter(None, found)))

    def processes(self):
        return [process for process, env in self._ours() if "UNTETHER_SESSION" not in env]

    def engine_processes(self):
        return [process for process, env in self._ours() if "UNTETHER_SESSION" in env]

    def _ours(self):
        """Only what this test started has this home."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if (env := process.environ()).get("HOME") == str(self.home):
                    yield process, env


def kill(processes):
    for action in ("suspend", "kill"):  # so that none sees another die
        for process in processes:
            with suppress(psutil.Error):
                getattr(process, action)()


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
