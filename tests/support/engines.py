"""The pinned engine CLIs, and a throwaway home that points them at the scripted model."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "untether-actors"
PACKAGES = ("@anthropic-ai/claude-code@2.1.358",)


def install():
    """The folder that holds the commands, or None without npm."""
    if not shutil.which("npm"):
        return None
    folder = CACHE / f"engines-{hashlib.sha256(repr(PACKAGES).encode()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            subprocess.run(
                ["npm", "install", "--silent", "--prefix", folder, *PACKAGES], check=True
            )
            (folder / "ready").touch()
    return folder / "node_modules" / ".bin"


def prepare(home, model_url):
    """Write each engine's own config. Returns the variables to add."""
    claude = {
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
    save(home / ".claude" / "settings.json", {"env": claude})
    save(home / ".claude.json", {"hasCompletedOnboarding": True})
    return {}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
