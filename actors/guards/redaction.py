"""Takes secrets out of logs and of error text."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from config.file import SECRET_KEY

MASK = "[REDACTED]"
SHORTEST_SECRET = 6  # a shorter one would mask ordinary words
# In each, group 1 is what stays.
PATTERNS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)()\d{5,16}(?::|%3A)[\w-]{20,}",
        r"\b()(?:sk-|gh[pso]_|github_pat_)[\w-]{16,}",
        r"(?<![\w-])()eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*",
        r"(?i)\b(authorization['\"]?\s*[:=]\s*['\"]?)(?:(?:bearer|basic|token)\s+)?[^\s'\",]+",
        r"(?i)\b(bearer\s+)[\w.~+/=-]{6,}",
        r"(://)[^/\s\"]{1,512}(?=@)",
        r"(?i)((?:api[_-]?key|token|secret|passw(?:or)?d)['\"]?\s*[:=]\s*\")[^\"\n]+",
        r"(?i)((?:api[_-]?key|passw(?:or)?d):[ \t]*['\"]?)[^\s'\"&,]+",
        r"(?i)((?:api[_-]?key|token|secret|passw(?:or)?d)['\"]?\s*(?:=|['\"]\s*:)\s*['\"]?)"
        r"(?!(?:\d+|true|false|null|none)(?![\w:-]))[^\s'\"&,]+",
    )
)


def redact(text: str, secrets: Collection[str] = ()) -> str:
    for secret in sorted(secrets, key=len, reverse=True):  # one may hold another
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, MASK)
    for pattern in PATTERNS:
        text = pattern.sub(rf"\g<1>{MASK}", text)
    return text


def redact_all(value: Any, secrets: Collection[str] = ()) -> Any:
    match value:
        case None | bool() | int() | float():
            return value
        case Mapping():
            return {
                key: MASK
                if not isinstance(item, int | float | None) and SECRET_KEY.search(str(key))
                else redact_all(item, secrets)
                for key, item in value.items()
            }
        case list() | tuple() | set():
            return [redact_all(item, secrets) for item in value]
    return redact(str(value), secrets)
