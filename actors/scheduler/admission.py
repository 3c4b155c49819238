"""Who may call a webhook, and how often."""

import hmac
from collections import deque
from collections.abc import Mapping

from config.triggers import Webhook

SIGNATURE_HEADERS = {"sha256": "X-Hub-Signature-256", "sha1": "X-Hub-Signature"}
WINDOW = 60.0


def has_token(hook: Webhook, headers: Mapping[str, str]) -> bool:
    scheme, _, token = headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and _same(token.strip(), hook.secret or "")


def is_signed(hook: Webhook, headers: Mapping[str, str], body: bytes) -> bool:
    algorithm = hook.auth.removeprefix("hmac-")
    given = headers.get(SIGNATURE_HEADERS[algorithm]) or headers.get("X-Signature", "")
    expected = hmac.new((hook.secret or "").encode(), body, algorithm).hexdigest()
    return _same(given.strip().lower().removeprefix(f"{algorithm}="), expected)


def passes_filter(hook: Webhook, headers: Mapping[str, str]) -> bool:
    event = headers.get("X-GitHub-Event") or headers.get("X-Event-Type")
    return not hook.event_filter or event == hook.event_filter


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="surrogateescape"), expected.encode())


class RateLimit:
    def __init__(self) -> None:
        self._admitted: deque[float] = deque()

    def wait(self, per_minute: int, now: float) -> float:
        """Seconds until there is room. If that is none, the request has been counted."""
        while self._admitted and self._admitted[0] <= now - WINDOW:
            self._admitted.popleft()
        if len(self._admitted) >= per_minute:
            return self._admitted[0] + WINDOW - now
        self._admitted.append(now)
        return 0
