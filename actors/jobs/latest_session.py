"""A folder's latest session by id, which leads to the one runner that may have it open."""

from contextlib import suppress

from actors.jobs.past_sessions import READERS, UNREADABLE
from actors.jobs.table import perform
from config.settings import Config
from messages.base import Message
from messages.latest import FindLatest, LatestFound
from messages.system import Invocation


@perform.register
def find_latest(work: FindLatest, _config: Config, _invocation: Invocation) -> list[Message]:
    options, latest = work.prompt.options, None
    if read := READERS.get(options.engine):
        with suppress(*UNREADABLE):
            latest = next(read(options.folder.resolve()), None)
    return [LatestFound(place=work.said.place, asked=work, session_id=latest and latest.id)]
