"""Does one slow thing, so that no other mailbox waits for it."""

from actors import jobs
from actors.jobs.table import perform
from actors.system.discovery import modules_of
from actors.system.shell import Shell
from messages.base import Message, Work

modules_of(jobs, but="actor")


class Job(Shell):
    linger = 2.0  # long enough to recognise a repeat of its work

    def handle(self, message: Message) -> None:
        if isinstance(message, Work):
            for result in perform(message, self.config, self.invocation):
                self.post(result)
                if not result.durable:
                    self.flush_signals()
