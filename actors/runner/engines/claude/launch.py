"""Claude Code's command line and environment."""

import json

from actors.runner.engines.dialect import Launch
from messages.runs import Options, SessionRef

PROTOCOL = (
    *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--permission-prompt-tool", "stdio", "--include-partial-messages", "--include-hook-events"),
)
VARIABLES = (
    "ANTHROPIC_*",
    "DISABLE_*",
    "BASH_DEFAULT_TIMEOUT_MS",
    "BASH_MAX_TIMEOUT_MS",
    "IS_SANDBOX",
)


def native_mode(options: Options) -> str:
    return {"plan-auto": "plan", "manual": "default"}.get(options.mode, options.mode)


def launch(options: Options, session: SessionRef) -> Launch:
    table = options.table
    # Joined by `=`, so that no value can be taken for another option.
    valued = {
        "--permission-mode": native_mode(options),
        "--model": options.model,
        "--effort": options.reasoning,
        "--allowedTools": ",".join(table.allowed_tools),
        "--resume": session.id,
        # Or commands in plan mode go to a classifier, and not to the user.
        "--settings": json.dumps({"useAutoModeDuringPlan": False}),
    }
    start = {"latest": ["--continue"], "fork": ["--fork-session"]}.get(session.start, [])
    flags = (f"{flag}={value}" for flag, value in valued.items() if value)
    return Launch(
        command=(options.info.program, *PROTOCOL, *flags, *start, *table.extra_args),
        # With the key set, Claude Code bills the API and not the subscription.
        environment={} if table.use_api_billing else {"ANTHROPIC_API_KEY": None},
        defaults={
            "CLAUDE_ENABLE_STREAM_WATCHDOG": "1",
            "CLAUDE_STREAM_IDLE_TIMEOUT_MS": str(options.watchdog.claude_stream_idle_timeout_ms),
        },
        variables=VARIABLES,
    )
