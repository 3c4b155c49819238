"""Stands between an engine and its spool, and outlives the bridge: `keeper.py SPOOL COMMAND...`.

It feeds the file `in` to the engine and appends the engine's output to the file `out`. Each side
rings a FIFO after writing, so nobody polls. Our stdout is the runner's bell, and the runner knows
that we have ended when it closes. One of these runs per engine, so it imports next to nothing.
"""

import os
import select
import signal
import sys
import time

UNATTENDED_SECONDS = 15 * 60  # a runner rings every minute
MAX_OUTPUT = 1 << 30
MAX_STDERR = 1 << 20
GRACE_SECONDS = 5
CHUNK = 1 << 16
APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT


def ring(bell: int) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        os.write(bell, b".")
    except BlockingIOError:
        pass  # it is ringing already


def append(file: int, data: bytes) -> None:
    """On a full disk this waits, and so does the engine."""
    while data:
        try:
            data = data[os.write(file, data) :]
        except OSError:
            time.sleep(1)


class Keeper:
    def __init__(self, spool: str, command: list[str]) -> None:
        self.spool = spool
        self.source = self.open("in", os.O_RDONLY)
        self.bell = self.open("in.bell", os.O_RDWR | os.O_NONBLOCK)
        self.out, self.err = self.open("out", APPEND), self.open("err", APPEND)
        (stdin, feed), (output, stdout), (errors, stderr) = os.pipe(), os.pipe(), os.pipe()
        self.feed: int | None = feed
        self.sinks = {output: self.out, errors: self.err}
        for ours in (1, feed, output, errors):
            os.set_blocking(ours, False)
        signal.set_wakeup_fd(self.bell, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.pid = os.posix_spawnp(
            command[0],
            command,
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, fd, n) for n, fd in enumerate((stdin, stdout, stderr))
            ],
            setpgroup=0,
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ, signal.SIGHUP),
        )
        for theirs in (stdin, stdout, stderr):
            os.close(theirs)
        self.unfed = b""
        self.deadline = time.monotonic() + UNATTENDED_SECONDS
        self.reason = ""  # why we are ending the engine

    def open(self, name: str, flags: int) -> int:
        return os.open(os.path.join(self.spool, name), flags, 0o600)

    def run(self) -> str:
        while not (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
            self.top_up()
            writable = [self.feed] if self.unfed and self.feed is not None else []
            wait = max(0, self.deadline - time.monotonic())
            for ready in select.select([self.bell, *self.sinks], writable, [], wait)[0]:
                if ready != self.bell:
                    self.copy(ready)
                elif b"." in os.read(ready, CHUNK) and not self.reason:
                    self.deadline = time.monotonic() + UNATTENDED_SECONDS
            if time.monotonic() >= self.deadline:
                self.end("unattended")
        for pipe in list(self.sinks):
            for _ in range(64):  # what it wrote last; a child of its own may go on writing
                if pipe not in self.sinks or not self.copy(pipe):
                    break
        return f"{os.waitstatus_to_exitcode(ended[1])} {self.reason}"

    def top_up(self) -> None:
        while self.feed is not None:
            is_closed = os.path.exists(os.path.join(self.spool, "in.closed"))
            self.unfed = self.unfed or os.read(self.source, CHUNK)
            try:
                if self.unfed:
                    self.unfed = self.unfed[os.write(self.feed, self.unfed) :]
                    continue
            except BlockingIOError:
                return
            except BrokenPipeError:
                is_closed = True
            if not is_closed:
                return
            os.close(self.feed)
            self.feed = None

    def copy(self, pipe: int) -> bool:
        try:
            data = os.read(pipe, CHUNK)
        except BlockingIOError:
            return False
        sink = self.sinks[pipe] if data else self.sinks.pop(pipe)
        size = os.fstat(sink).st_size
        if sink == self.err and size > MAX_STDERR:
            os.ftruncate(sink, 0)
        if size <= MAX_OUTPUT:
            append(sink, data)
            ring(1)
        elif not self.reason:
            self.end("flood")
        return True

    def end(self, reason: str) -> None:
        os.killpg(self.pid, signal.SIGKILL if self.reason else signal.SIGTERM)
        self.reason = self.reason or reason
        self.deadline = time.monotonic() + GRACE_SECONDS


def main(spool: str, *command: str) -> None:
    def record(name: str, words: str) -> None:
        append(os.open(os.path.join(spool, name), APPEND, 0o600), words.encode(errors="replace"))

    record("pid", str(os.getpid()))
    try:
        keeper = Keeper(spool, list(command))
    except OSError as error:
        record("err", f"cannot start {command[0]}: {error.strerror}")
        record("exit", "127")
    else:
        record("engine", str(keeper.pid))
        record("exit", keeper.run())


if __name__ == "__main__":
    main(*sys.argv[1:])
