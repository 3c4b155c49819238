"""A bridge between the doubles, with a network's delay."""

from contextlib import contextmanager, suppress

import psutil

from tests.support import engines
from tests.support.bridge import COMMAND, Bridge
from tests.support.model import Model
from tests.support.telegram import Telegram

LATENCY = 0.05  # of one call to Telegram, there and back
PAUSE = 3.0  # between an answer and the next prompt, so that the chat's allowance is back


@contextmanager
def staged(command=(COMMAND,)):
    with (
        Telegram(LATENCY) as tg,
        Model() as model,
        Bridge(tg, model, engines.install(), command) as bridge,
    ):
        yield bridge


def memory_mb(bridge):
    """Of the bridge's own processes, with shared pages divided among them."""
    total = 0
    for process in bridge.processes():
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20
