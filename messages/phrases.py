"""Wording that several actors share."""

import re

TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\0")


def duration(seconds: float) -> str:
    minutes, seconds = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def amount(number: float) -> str:
    """A count of tokens or the like: 340, 1.2k, 52k, 3.4M."""
    for size, unit in ((1e6, "M"), (1e3, "k")):
        if (share := number / size) >= 0.9995:  # the smaller unit would round it to 1000
            return f"{share:.{1 if share < 9.95 else 0}f}{unit}"
    return f"{number:.0f}"


def dollars(cost: float) -> str:
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def clipped(words: str, limit: int) -> str:
    """On one line, and at most `limit` characters."""
    line = " ".join(words[: 4 * limit].split())
    return line if len(line) <= limit and len(words) <= 4 * limit else f"{line[: limit - 1]}…"


def dotted(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def uncoloured(output: str) -> str:
    return TERMINAL_CODES.sub("", output)
