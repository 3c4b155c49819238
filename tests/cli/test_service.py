import plistlib
import shutil
import subprocess

import pytest

from actors.cli.service import Installation
from tests.support.bridge import COMMAND


def unit_of(bridge):
    return bridge.home / ".config/systemd/user/untether.service"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit_whatever_its_paths_hold(bare_bridge):
    (folder := bare_bridge.home / "my 100% $bin").mkdir()
    (folder / "untether").symlink_to(COMMAND)
    bare_bridge.command = [str(folder / "untether")]
    bare_bridge.env["PATH"] += f":{folder}:."
    assert bare_bridge.cli("service", "install", cwd=folder).returncode == 0
    text = unit_of(bare_bridge).read_text()
    for line in ("Type=notify", "KillMode=process", '/my 100%% $bin"', ".untether/.env"):
        assert f"{line}\n" in text
    verified = subprocess.run(
        ["systemd-analyze", "--user", "verify", unit_of(bare_bridge)],
        env=bare_bridge.env | {"XDG_RUNTIME_DIR": str(bare_bridge.home / "tmp")},
        capture_output=True,
        text=True,
    )
    assert verified.returncode == 0 and "untether" not in verified.stderr, verified.stderr


def test_only_its_own_unit_is_replaced_or_removed(bare_bridge):
    unit = unit_of(bare_bridge)
    for action in ("install", "install", "uninstall", "uninstall", "install"):
        assert bare_bridge.cli("service", action).returncode == 0
        assert unit.exists() is (action == "install")
    unit.write_text(edited := unit.read_text() + "# mine\n")
    assert "--force" in bare_bridge.cli("service", "install").stderr
    assert bare_bridge.cli("service", "uninstall", "--force").returncode == 0
    assert [path.read_text() for path in unit.parent.iterdir()] == [edited]


def test_the_plist_starts_the_bridge_with_its_environment_file(tmp_path):
    (tmp_path / ".env").write_text("KEY=value\n")
    installation = Installation(shutil.which("env"), tmp_path, tmp_path / "u.toml", "/opt/bin")
    job = plistlib.loads(installation.plist().encode())
    printed = subprocess.check_output(job["ProgramArguments"], env=job["EnvironmentVariables"])
    assert {b"KEY=value", b"PATH=/opt/bin"} <= set(printed.splitlines())


def test_shell_completion(bare_bridge):
    script = 'eval "$("$0" --show-completion)"; COMP_WORDS=(untether triggers pa); COMP_CWORD=2; '
    script += '_untether_completion "$0"; echo "${COMPREPLY[@]}"'
    completed = subprocess.check_output(["bash", "-c", script, COMMAND], env=bare_bridge.env)
    assert completed == b"pause\n"
