"""The lines of Claude Code's output that need no memory of earlier ones."""

import re
from collections.abc import Iterator
from typing import Any

from actors.runner.engines import shapes
from actors.runner.engines.dialect import Json
from actors.runner.engines.events import (
    ActionEnded,
    Compacted,
    Compacting,
    Described,
    Event,
    Warned,
)
from messages.runs import Catalogue, ModelChoice, Usage

INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def system_events(line: Json) -> Iterator[Event]:
    match line:
        case {"subtype": "init"}:
            yield Described(session_id=line.get("session_id"), model=line.get("model"))
        case {"subtype": "status", "status": "compacting"}:
            yield Compacting()
        case {"subtype": "status", "compact_result": "failed"}:
            yield Compacted(error=line.get("compact_error") or "unknown reason")
        case {"subtype": "compact_boundary", "compact_metadata": facts}:
            before, after = facts.get("pre_tokens"), facts.get("post_tokens")
            yield Compacted(before=before, after=after, is_manual=facts.get("trigger") == "manual")
        case {"subtype": "informational", "content": words} if "safeguards stopped" in words:
            pass  # it has a row of its own
        case {"subtype": "informational", "content": words}:
            yield Warned(text=words, is_mild=line.get("level") != "warning")


def tool_result(block: Json) -> ActionEnded:
    content, failed = block.get("content"), bool(block.get("is_error"))
    words = content if isinstance(content, str) else ""
    code = re.match(r"Exit code (\d{1,3})\b", words) if failed else None
    return ActionEnded(
        id=block["tool_use_id"],
        ok=not failed,
        exit_code=int(code[1]) if code else None,
        output_size=len(words) or None,
    )


def last_line(block: Json) -> str:
    """Of a background command's output, which comes wrapped in tags."""
    content = block.get("content")
    words = content if isinstance(content, str) else ""
    body = re.search(r"<(output|stdout)>(.*)</\1>", words, re.DOTALL)
    return (body[2] if body else words).strip().rpartition("\n")[2]


def is_hollow(result: Json) -> bool:
    """A success for which nothing was done, not even a local command or a hook's refusal."""
    signs = ("is_error", "result", "local_command", "duration_api_ms")
    return result.get("num_turns") == 0 and not any(map(result.get, signs))


def usage(counts: Json) -> Usage:
    return Usage(
        input_tokens=sum(counts.get(count) or 0 for count in INPUT_COUNTS),
        output_tokens=counts.get("output_tokens") or 0,
        cached_tokens=counts.get("cache_read_input_tokens") or 0,
    )


def turn_usage(result: Json) -> Usage:
    """`total_cost_usd` runs on through turns and resumes, so it is not this turn's cost."""
    by_model = result.get("model_usage_since_last_result")
    cost = sum(model.get("costUSD", 0) for model in by_model.values()) if by_model else None
    return usage(result.get("usage") or {}) + Usage(cost=cost, model_calls=result.get("num_turns"))


def catalogue(models: Any, commands: Any) -> Catalogue:
    return Catalogue(
        models=tuple(
            ModelChoice(
                id=model["value"],
                label=model.get("displayName", ""),
                reasoning_levels=model.get("supportedEffortLevels") or (),
            )
            for model in models
        ),
        commands=tuple(map(shapes.command, commands)),
    )
