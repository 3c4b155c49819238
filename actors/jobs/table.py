"""The kinds of slow work. A module in this package adds one with `@perform.register`."""

from collections.abc import Iterable
from functools import singledispatch

from config.settings import Config
from messages.base import Message, Work
from messages.system import Invocation


@singledispatch
def perform(work: Work, config: Config, invocation: Invocation) -> Iterable[Message]:
    """Do it, and give the messages that come of it. It may block, and may be run again."""
    raise NotImplementedError(work)
