"""The updates that Untether handled, but had not confirmed to Telegram when it stopped."""

import json
from pathlib import Path
from typing import NamedTuple

from telegram import Update

BATCH = 100  # the most that one poll brings, and so the most that can be unconfirmed


class LastUpdate(NamedTuple):
    id: int
    noted_at: float

    def covers(self, update: Update) -> bool:
        """The file names no bot, and numbering can start again, so the date must agree too."""
        message = update.message
        was_sent_before = message is not None and message.date.timestamp() <= self.noted_at
        return was_sent_before and self.id - BATCH < update.update_id <= self.id


def last_update(config: Path) -> LastUpdate | None:
    path = config.with_name("last_update_id.json")
    try:
        return LastUpdate(
            int(json.loads(path.read_bytes())["last_update_id"]), path.stat().st_mtime
        )
    except (OSError, ValueError, LookupError, TypeError):
        return None
