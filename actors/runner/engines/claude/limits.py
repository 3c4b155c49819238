"""What the provider does to a request: retries, quotas, safeguards and changes of model."""

import re
from collections.abc import Iterator
from typing import Literal

from actors.runner.engines.dialect import Json
from actors.runner.engines.events import (
    CapReached,
    Described,
    Event,
    ModelSwitched,
    QuotaReported,
    Retrying,
    Safeguarded,
)

WINDOWS = {
    "five_hour": "5h",
    "seven_day": "7-day",
    "seven_day_opus": "7-day Opus",
    "seven_day_sonnet": "7-day Sonnet",
}
STATUSES: dict[str, Literal["warning", "rejected"]] = {
    "allowed_warning": "warning",
    "rejected": "rejected",
}
# Claude Code names these only in the text of its error.
CAPS = {
    r"out of (?:usage credits|extra usage)": "Usage credits used up",
    r"monthly spend limit": "Monthly spend limit reached",
    r"team(?:'s)? (?:shared )?budget": "Team budget reached",
    r"reached your ([A-Z][\w. ]{0,30}?) limit": r"\1 limit reached",
}
GUIDANCE = "https://support.claude.com/en/articles/8106465"


def events(line: Json) -> Iterator[Event]:
    match line:
        case {"type": "rate_limit_event", "rate_limit_info": dict(info)}:
            yield from _quotas(info)
        case {"type": "system", "subtype": "api_retry"}:
            yield _retry(line)
        case {"type": "user", "refusal_retry": True}:
            yield Safeguarded(outcome="retried", guidance=GUIDANCE)
        case {"subtype": "model_refusal_no_fallback"}:
            model = line.get("original_model") or ""
            yield Safeguarded(outcome="stopped", model=model, guidance=GUIDANCE)
        case {"subtype": "model_refusal_fallback"}:
            model, new = line.get("original_model") or "", line.get("fallback_model") or ""
            yield Safeguarded(outcome="switched", model=model, fallback=new, guidance=GUIDANCE)
            if line.get("scope") != "local":
                yield Described(model=new)
        case {"subtype": "model_fallback", "fallback_model": new}:
            reason = (line.get("trigger") or "").replace("_", " ")
            yield ModelSwitched(old=line.get("original_model") or "", new=new, reason=reason)
            yield Described(model=new)
        case {"type": "result", "is_error": True, "result": str(error)}:
            found = (m.expand(name) for sign, name in CAPS.items() if (m := re.search(sign, error)))
            if name := next(found, None):
                yield CapReached(name=name)


def idle_stream(result: Json, error: str) -> Literal["stalled", "unanswered"] | None:
    if "Stream idle timeout" not in error:
        return None
    return "stalled" if result.get("num_turns") and result.get("duration_api_ms") else "unanswered"


def _quotas(info: Json) -> Iterator[QuotaReported]:
    """The status is that of the window that it names. Any others only have figures."""
    named, windows = info.get("rateLimitType") or "", info.get("unifiedWindows") or {}
    yield from (_quota(name, figures) for name, figures in windows.items() if name != named)
    status = None if info.get("isUsingOverage") else STATUSES.get(info.get("status", ""))
    yield _quota(named, windows.get(named, {}) | info).but(status=status or "fine")


def _quota(name: str, figures: Json) -> QuotaReported:
    share = figures.get("utilization")
    return QuotaReported(
        window=WINDOWS.get(name) or name.replace("_", " "),
        percent=None if share is None else 100 * share,
        resets_at=figures.get("resetsAt"),
    )


def _retry(line: Json) -> Event:
    if limit := line.get("usage_limit"):
        quota = _quota(limit.get("rate_limit_type") or "", {"resetsAt": limit.get("resets_at")})
        return quota.but(status="rejected")
    waited = (line.get("no_response") or {}).get("waited_ms")
    return Retrying(
        attempt=line.get("attempt"),
        attempts=line.get("max_retries"),
        delay=(line.get("retry_delay_ms") or 0) / 1000,
        status=line.get("error_status"),
        error=line.get("error") or "",
        unanswered_for=waited and waited / 1000,
    )
