import os
import pty

import pytest

from actors.cli.keyboard import Keyboard
from actors.cli.screen import Screen
from messages.base import Place
from messages.content import markdown
from messages.screen import Show


@pytest.fixture
def terminal():
    keys, line = pty.openpty()
    yield keys, Keyboard(line)
    os.close(keys)
    os.close(line)


def test_a_paste_is_one_prompt_and_arrow_keys_are_no_text(terminal):
    keys, keyboard = terminal
    os.write(keys, b"\x1b[Afix this:\n  line two\n")
    keyboard.read()
    assert keyboard.next_line(is_answer=False) == "fix this:\n  line two"


def test_what_was_typed_before_a_request_does_not_answer_it(terminal):
    keys, keyboard = terminal
    os.write(keys, b"yes\n")
    keyboard.set_aside()
    assert keyboard.next_line(is_answer=True) is None
    assert keyboard.next_line(is_answer=False) == "yes"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_an_answer_is_laid_out_for_a_terminal_but_not_for_a_pipe(capsys, monkeypatch, is_terminal):
    source = "😀 **bold** Vec<String> [site](https://example.org)"
    monkeypatch.setattr("sys.stdout.isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "dumb")
    Screen().state(Show(key="k", place=Place(), body=markdown(source)))
    laid_out = "😀 bold Vec<String> site (https://example.org)"
    assert capsys.readouterr().out.strip() == (laid_out if is_terminal else source)
