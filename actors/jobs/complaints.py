"""Why an engine's program failed, in words that may go to a chat."""

from actors.guards.redaction import redact
from config.settings import Config

MAX_ERROR = 500


def last_words(said: str, config: Config) -> str:
    lines = redact(said, config.secrets()).strip().splitlines()
    return lines[-1][:MAX_ERROR] if lines else "it gave no reason"
