"""Codex's command line, and its sandbox and approval policy for each of our modes."""

import argparse
import json

from actors.runner.engines.dialect import Json, Launch, UnsupportedError
from messages.runs import Options

QUIET = ("-c", "notify=[]")  # the user's desktop notifier has no desktop here
SANDBOXES = ("read-only", "workspace-write", "danger-full-access")  # the strictest first
POLICIES = {
    "read-only": ("read-only", "never"),
    "ask": ("workspace-write", "untrusted"),
    **dict.fromkeys(("edit", "plan", "plan-auto"), ("workspace-write", "on-request")),
    "full": ("danger-full-access", "never"),
}


def launch(options: Options) -> tuple[Launch, str | None]:
    """With the profile to apply."""
    # The app server takes these flags and ignores them, so they are restated as settings.
    flags = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    flags.add_argument("-p", "--profile", default=options.table.profile)
    flags.add_argument("-m", "--model")
    flags.add_argument("-s", "--sandbox", dest="sandbox_mode")
    flags.add_argument("--search", dest="web_search", action="store_const", const="live")
    flags.add_argument("--add-dir", dest="sandbox_workspace_write.writable_roots", action="append")
    try:
        known, others = flags.parse_known_args(options.table.extra_args or QUIET)
    except argparse.ArgumentError as error:
        raise UnsupportedError(f"engines.codex.extra_args: {error}") from None
    given = vars(known)
    profile = given.pop("profile")
    settings = (f"--config={key}={json.dumps(value)}" for key, value in given.items() if value)
    return Launch(command=(options.info.program, *others, *settings, "app-server")), profile


def policy(mode: str) -> tuple[str, str]:
    return POLICIES.get(mode, POLICIES["ask"])


def sandbox_for(mode: str, config: Json) -> str | None:
    """Never looser than Codex's own `config`. None leaves it to its permission profile."""
    ours, theirs = policy(mode)[0], config.get("sandbox_mode")
    profile = config.get("default_permissions")
    if profile and ours != "read-only" and not profile.startswith(":danger"):
        return None
    return min(ours, theirs if theirs in SANDBOXES else ours, key=SANDBOXES.index)
