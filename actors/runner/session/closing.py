"""Why a session's process ends, and what that cuts short."""

import signal
from dataclasses import dataclass

from actors.runner.engines.events import Task
from actors.runner.session.inputs import Exited
from actors.runner.session.part import Happening
from messages.runs import Options, Prompt

HOLD_LIMIT = "background hold limit reached"
TIME_LIMIT = "session time limit reached"
IDLE_LIMIT = "idle limit reached"
HOOK_LIMIT = "hook hold limit reached"
BUDGET = "cost budget reached"
SETTINGS_CHANGED = "chat settings changed"
NEW_SESSION = "new session started"
LOOP_DUE = "loop iteration due"
STOPPED = "the bridge was stopped"
UNEXPECTED = "session ended unexpectedly"
UNSEEN = "the engine was ended from outside, as by a reboot"
KEEPER_REASONS = {
    "unattended": "the bridge was away for 15 minutes, so the engine was ended",
    "flood": "the engine wrote more than 1 GB of output, so it was ended",
}


@dataclass
class Closing(Happening):
    reason: str


@dataclass
class WorkStopped(Happening):
    """The session's end takes background work with it. Told again once the process has gone."""

    prompt: Prompt
    reason: str
    tasks: list[Task]
    hooks: tuple[str, ...]
    exited: Exited | None


def longest_hold(options: Options) -> float:
    """Seconds for which background work that shows no progress keeps a session open."""
    watchdog = options.watchdog
    return max(watchdog.post_result_bg_max_hold, watchdog.post_result_limbo_grace, 1)


def signal_of(exited: Exited) -> signal.Signals | None:
    """The one that ended it, whether it died of it or exited as a shell would."""
    if exited.code is None:
        return None
    number = -exited.code if exited.code < 0 else exited.code - 128
    is_signal = number in signal.valid_signals() and number < signal.SIGSYS
    return signal.Signals(number) if is_signal else None
