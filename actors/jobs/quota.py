"""Asks Anthropic for a subscription's quota, with the login that Claude Code has stored."""

import os
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import httpx
from pydantic import BaseModel, Field, ValidationError

from actors.jobs.table import perform
from config.settings import Config
from messages.meters import FetchQuota, Quota, QuotaFetched, Window
from messages.system import Invocation

TIMEOUT = 10.0
KEYCHAIN = ("security", "find-generic-password", "-s", "Claude Code-credentials", "-w")
WINDOWS = {
    "five_hour": "5h",
    "seven_day": "7-day",
    "seven_day_sonnet": "7-day Sonnet",
    "seven_day_opus": "7-day Opus",
}
NO_LOGIN = "No subscription login was found. Run `claude auth login`; an API key has no quota."
REFUSALS = {
    401: "The login has expired (HTTP 401). Any prompt renews it, or run `claude auth login`.",
    403: "This login may not read its quota (HTTP 403). Run `claude auth login` again.",
    429: "The quota service is rate limiting us (HTTP 429). Try again in a minute.",
}


class Login(BaseModel):
    token: str = Field(alias="accessToken", pattern=r"^[!-~]+$")
    expires_at_ms: float | None = Field(None, alias="expiresAt")


class Credentials(BaseModel):
    login: Login = Field(alias="claudeAiOauth")


class Reported(BaseModel):
    utilization: float = Field(allow_inf_nan=False)
    resets_at: datetime | None = None


class Extra(BaseModel):
    is_enabled: bool = False
    used_credits: float | None = None  # in cents
    monthly_limit: float | None = None


@perform.register
def fetch_quota(work: FetchQuota, _config: Config, _invocation: Invocation) -> list[QuotaFetched]:
    return [fetch(work)]


def fetch(work: FetchQuota) -> QuotaFetched:
    result = QuotaFetched(quota=Quota(engine=work.id, at=time.time()))
    if not (login := _login()):
        return result.but(error=NO_LOGIN)
    result = result.but(token_expires_at=login.expires_at_ms and login.expires_at_ms / 1000)
    headers = {"Authorization": f"Bearer {login.token}", "anthropic-beta": "oauth-2025-04-20"}
    try:
        response = httpx.get(work.url, headers=headers, timeout=TIMEOUT)
    except httpx.HTTPError as error:
        return result.but(error=f"The quota service cannot be reached ({type(error).__name__}).")
    if (status := response.status_code) != 200:
        trouble = f"The quota service is unavailable (HTTP {status}). Try again later."
        return result.but(error=REFUSALS.get(status, trouble))
    try:
        return _decoded(dict(response.json()), result)
    except (ValueError, TypeError):
        return result.but(error="The quota service gave an answer that makes no sense.")


def _login() -> Login | None:
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    try:
        if (path := folder / ".credentials.json").exists() or sys.platform != "darwin":
            stored = path.read_bytes()
        else:
            stored = subprocess.check_output(KEYCHAIN, stderr=subprocess.DEVNULL, timeout=TIMEOUT)
        return Credentials.model_validate_json(stored).login
    except (OSError, subprocess.SubprocessError, ValidationError):
        return None


def _decoded(fields: dict[str, object], result: QuotaFetched) -> QuotaFetched:
    windows, extra = {}, ""
    mismatches = [name for name in ("five_hour", "seven_day") if name not in fields]
    for name in filter(fields.get, [*WINDOWS, "extra_usage"]):
        try:
            if name in WINDOWS:
                given = Reported.model_validate(fields[name])
                resets_at = given.resets_at.timestamp() if given.resets_at else None
                windows[WINDOWS[name]] = Window(percent=given.utilization, resets_at=resets_at)
            else:
                extra = _extra(Extra.model_validate(fields[name]))
        except ValidationError:
            mismatches.append(name)
    quota = result.quota.but(windows=windows, extra=extra)
    error = "" if windows else "The quota service named no limits."
    return result.but(quota=quota, mismatches=tuple(mismatches), error=error)


def _extra(extra: Extra) -> str:
    if not extra.is_enabled:
        return ""
    limit = f" of ${extra.monthly_limit / 100:.2f}" if extra.monthly_limit else ""
    return f"Extra credits: ${(extra.used_credits or 0) / 100:.2f}{limit} used"
