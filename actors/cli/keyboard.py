"""What has been typed or piped in, a line at a time. At a terminal, a paste counts as one line."""

import os
import re
import select

from actors.cli.printing import printable

PASTE_SECONDS = 0.02  # nobody types a line this soon after another
KEY_CODES = re.compile(r"\x1b[\[O][0-9;]*[A-Za-z~]")  # the arrows and the like


class Keyboard:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.is_open = True
        self._is_terminal = os.isatty(descriptor)
        self._unfinished = b""
        self._lines: list[str] = []
        self._typed_ahead: list[str] = []

    def read(self) -> None:
        """Call it when the descriptor is readable."""
        data = self._unfinished + self._read_once()
        while self._has_more():
            data += self._read_once()
        *whole, self._unfinished = (data if self.is_open or not data else data + b"\n").split(b"\n")
        lines = [printable(KEY_CODES.sub("", line.decode(errors="replace"))) for line in whole]
        self._lines += ["\n".join(lines)] if lines and self._is_terminal else lines

    def set_aside(self) -> None:
        """What was typed before a request appeared is no answer to it."""
        if self._has_more():
            self.read()
        if self._is_terminal:
            self._typed_ahead, self._lines = self._typed_ahead + self._lines, []

    def next_line(self, *, is_answer: bool) -> str | None:
        lines = self._lines if is_answer else self._typed_ahead or self._lines
        return lines.pop(0).strip() if lines else None

    def _read_once(self) -> bytes:
        data = os.read(self.descriptor, 1 << 16)
        self.is_open = bool(data)
        return data

    def _has_more(self) -> bool:
        may_have = self._is_terminal and self.is_open
        return may_have and bool(select.select([self.descriptor], [], [], PASTE_SECONDS)[0])
