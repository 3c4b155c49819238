"""The process that is kept ready for an engine that is slow to start."""

from messages.base import Place, ToChat
from messages.runs import Warm


class KeepSpare(Warm):
    place: Place
    is_spare: bool = True


class SpareEnded(ToChat):
    """It grew old or died, and was never used."""
