"""The bridge under systemd or launchd."""

import hashlib
import os
import plistlib
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from config.file import ConfigError
from config.paths import config_path

UNIT_NAME = "untether.service"
LABEL = "untether"
PLIST = f"~/Library/LaunchAgents/{LABEL}.plist"
MARK = "# Written by `untether service install`. Change it with `systemctl --user edit untether`."
UNIT = """\
[Unit]
Description=Untether, a Telegram bridge for coding agents
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={program}
ExecReload={program} restart
WorkingDirectory={folder}
Environment={path}
Environment={config}
EnvironmentFile=-{env_file}
Restart=on-failure
RestartSec=5
# Engines go on working through a restart, and one that runs out of memory ends alone.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"""
# launchd has no environment file, so a shell reads it.
WITH_ENV_FILE = 'set -a; [ ! -f "$1" ] || . "$1"; exec "$0"'


@dataclass(frozen=True)
class Installation:
    program: Path
    folder: Path
    config: Path
    search_path: str

    @classmethod
    def current(cls) -> "Installation":
        """A service gets no login shell, so it keeps this one's PATH, which finds the engines."""
        folders = dict.fromkeys(filter(os.path.isabs, os.get_exec_path()))
        return cls(Path(sys.argv[0]).absolute(), Path.cwd(), config_path(), ":".join(folders))

    @property
    def env_file(self) -> Path:
        return self.config.with_name(".env")

    def unit(self) -> str:
        return _signed(
            UNIT.format(
                program=_quoted(self.program),
                folder=_literal(self.folder),
                path=_quoted(f"PATH={self.search_path}"),
                config=_quoted(f"UNTETHER_CONFIG_PATH={self.config}"),
                env_file=_literal(self.env_file),
            )
        )

    def plist(self) -> str:
        log_file = str(self.config.with_suffix(".log"))
        job = {
            "Label": LABEL,
            "ProgramArguments": [
                *("/bin/sh", "-c", WITH_ENV_FILE),
                *(str(self.program), str(self.env_file)),
            ],
            "WorkingDirectory": str(self.folder),
            "EnvironmentVariables": {
                "PATH": self.search_path,
                "UNTETHER_CONFIG_PATH": str(self.config),
            },
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "AbandonProcessGroup": True,
            "StandardOutPath": log_file,
            "StandardErrorPath": log_file,
        }
        return plistlib.dumps(job).decode()


def install(*, force: bool) -> None:
    installation = Installation.current()
    if sys.platform == "darwin":
        print(installation.plist(), end="")
        start = f"launchctl bootstrap gui/{os.getuid()} {PLIST}"
        print(f"Save this as {PLIST}, then run: {start}", file=sys.stderr)
        return
    text, path = installation.unit(), _unit_path()
    _make_way(path, force=force)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    print(f"wrote {path}\nVariables such as API keys go into {installation.env_file}.")
    if not installation.config.exists():
        print("There is no config yet; create it first with `untether --onboard`.")
    print("\nStart it, now and at each boot:")
    print("  systemctl --user daemon-reload\n  systemctl --user enable --now untether")
    print("  loginctl enable-linger")


def uninstall(*, force: bool) -> None:
    if sys.platform == "darwin":
        print(f"Run: launchctl bootout gui/{os.getuid()}/{LABEL}; rm {PLIST}")
        return
    if not (path := _unit_path()).exists():
        print(f"nothing to remove: there is no {path}")
        return
    _make_way(path, force=force)
    (path.parent / "default.target.wants" / UNIT_NAME).unlink(missing_ok=True)
    print(f"removed {path}\n\nIf it is still running, stop it:")
    print("  untether stop\n  systemctl --user daemon-reload")


def _unit_path() -> Path:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return home / "systemd" / "user" / UNIT_NAME


def _make_way(path: Path, *, force: bool) -> None:
    """Only a unit that is still as we wrote it is simply removed."""
    if not path.exists():
        return
    text = path.read_text(errors="replace")
    if text == _signed(text.partition("\n\n")[2]):
        path.unlink()
    elif force:
        print(f"kept the old one as {path.rename(f'{path}.{int(time.time())}.bak')}")
    else:
        raise ConfigError(f"{path} was written or edited by someone else; --force moves it aside")


def _signed(unit: str) -> str:
    return f"{MARK}\n# {hashlib.sha256(unit.encode()).hexdigest()[:16]}\n\n{unit}"


def _literal(value: object) -> str:
    if not (text := str(value)).isprintable() or text.endswith("\\"):
        raise ConfigError(f"{text!r} has a character that a unit file cannot hold")
    return text.replace("%", "%%")


def _quoted(value: object) -> str:
    escaped = _literal(value).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
