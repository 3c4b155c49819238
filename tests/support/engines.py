"""The pinned engine CLIs, and a throwaway home that points them at the scripted model."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import tomlkit

from config.engines import BUILT_IN

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "untether-actors"
NPM_NAMES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "opencode": "opencode-ai",
    "pi": "@mariozechner/pi-coding-agent",
    "gemini": "@google/gemini-cli",
}
PACKAGES = tuple(f"{npm}@{BUILT_IN[name].tested_version}" for name, npm in NPM_NAMES.items())
MODELS = ("scripted", "scripted-mini")
PRICE = {"input": 3, "output": 15}  # dollars per million tokens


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
    for configure in (_claude, _codex, _opencode, _pi, _gemini):
        configure(home, model_url)
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "PI_OFFLINE": "1"}


def _claude(home, model_url):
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


def _codex(home, model_url):
    provider = {"name": "test", "base_url": f"{model_url}/v1", "wire_api": "responses"}
    provider |= {"experimental_bearer_token": "dummy"}
    provider |= {"request_max_retries": 0, "stream_max_retries": 0}
    config = {
        "model": "gpt-5.5",  # one that it does not know would add a warning
        "model_provider": "test",
        "check_for_update_on_startup": False,
        "web_search": "disabled",
        "model_providers": {"test": provider},
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": dict.fromkeys(("apps", "plugins", "daemon_auto_start"), False),
    }
    save(home / ".codex" / "config.toml", tomlkit.dumps(config))


def _opencode(home, model_url):
    folder = home / ".config" / "opencode"
    model = {"tool_call": True, "reasoning": True, "attachment": True, "cost": PRICE}
    model["modalities"] = {"input": ["text", "image"], "output": ["text"]}
    model["limit"] = {"context": 200_000, "output": 32_000}
    provider = {"npm": "@ai-sdk/openai-compatible", "models": dict.fromkeys(MODELS, model)}
    provider["options"] = {"baseURL": f"{model_url}/v1", "apiKey": "dummy"}
    config = {"model": f"test/{MODELS[0]}", "enabled_providers": ["test"], "share": "disabled"}
    config |= dict.fromkeys(("autoupdate", "lsp", "formatter"), False)
    save(folder / "opencode.json", config | {"provider": {"test": provider}})
    # Or it would fetch its plugin package.
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    save(folder / "package-lock.json", lock)
    (folder / "node_modules").mkdir(exist_ok=True)


def _pi(home, model_url):
    folder = home / ".pi" / "agent"
    model = {"reasoning": True, "input": ["text", "image"], "contextWindow": 200_000}
    model["cost"] = PRICE | {"cacheRead": 0, "cacheWrite": 0}
    provider = {"baseUrl": f"{model_url}/v1", "api": "openai-completions", "apiKey": "dummy"}
    provider["models"] = [{"id": name, **model} for name in MODELS]
    save(folder / "models.json", {"providers": {"test": provider}})
    settings = {"defaultProvider": "test", "defaultModel": MODELS[0]}
    settings["retry"] = {"baseDelayMs": 50, "provider": {"maxRetries": 0}}
    save(folder / "settings.json", settings | {"enableInstallTelemetry": False})


def _gemini(home, model_url):
    general = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1}
    settings = {
        "general": general,
        "model": {"name": "gemini-2.5-pro", "disableLoopDetection": True},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "tools": {"useRipgrep": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    }
    save(home / ".gemini" / "settings.json", settings)
    save(home / ".gemini" / ".env", f"GEMINI_API_KEY=dummy\nGOOGLE_GEMINI_BASE_URL={model_url}\n")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
