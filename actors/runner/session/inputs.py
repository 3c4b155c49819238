"""What the runner itself tells its session. Like mail, these are journalled."""

from messages.base import Message


class Tick(Message):
    stderr: str = ""
    written_at: float = 0  # when a background command last wrote output


class Exited(Message):
    code: int | None = None  # negative for a signal; None if it ended unseen, as in a reboot
    reason: str = ""  # if its keeper ended it: `unattended` or `flood`
    stderr: str = ""
