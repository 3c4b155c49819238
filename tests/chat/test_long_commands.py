"""A command that Telegram's app has cut into several messages."""

import pytest

from messages.base import Place
from messages.incoming import CheckAdmin
from messages.runs import Prompt
from messages.schedules import SetTimer
from messages.screen import Show
from tests.support.plain import PlainChat

FIRST, SECOND, LAST = "a" * 4000, "/var/log " + "b" * 4000, "c" * 200


@pytest.fixture
def chat(tmp_path, engines_on_path):
    return PlainChat(tmp_path)


def scheduled(chat):
    return [each.timer.text for each in chat.sent(SetTimer)]


def prompts(chat):
    return [each.text for each in chat.sent(Prompt)]


@pytest.mark.parametrize("command", ["/at 30m", "/cron 0 9 * * *"])
def test_all_of_it_is_scheduled_and_none_runs_now(chat, command):
    for piece in (f"{command} {FIRST}", SECOND, LAST):
        chat.say(piece)
    chat.wait(5)
    assert scheduled(chat) == [f"{FIRST}\n{SECOND}\n{LAST}"]
    assert not prompts(chat)


def test_one_that_fits_a_message_is_obeyed_when_the_window_closes(chat):
    chat.say(f"/at 30m {FIRST}")
    assert not scheduled(chat)
    chat.wait(1)
    assert scheduled(chat) == [FIRST]


@pytest.mark.parametrize(
    ("words", "fields"),
    [("it would have fitted", {}), (LAST, {"sender": 2}), (LAST, {"forwarded": True})],
)
def test_what_is_no_piece_of_it_stays_apart(chat, words, fields):
    chat.say(f"/at 30m {FIRST}")
    chat.say(words, **fields)
    chat.wait(5)
    assert (scheduled(chat), prompts(chat)) == ([FIRST], [words])


def test_a_message_that_was_sent_later_stays_apart_though_it_arrives_with_it(chat):
    chat.say(f"/at 30m {FIRST}", sent_at=chat.chat.now - 60)
    chat.say(LAST)
    chat.wait(5)
    assert (scheduled(chat), prompts(chat)) == ([FIRST], [LAST])


def test_it_is_whole_after_an_admin_check_and_takes_no_more(chat):
    group = Place(chat_id=-5)
    for piece in (f"/cron 0 9 * * * {FIRST}", LAST, "d" * 200):
        chat.say(piece, place=group)
    (check,) = chat.sent(CheckAdmin)
    chat.receive(check.input.but(is_admin=True))
    chat.wait(5)
    assert (scheduled(chat), prompts(chat)) == ([f"{FIRST}\n{LAST}"], ["d" * 200])


def test_no_part_of_a_cut_shell_command_runs(chat):
    chat.say(f"/shell echo {FIRST}; rm -r build/")
    chat.say(LAST)
    chat.wait(5)
    assert not prompts(chat)
    assert "longer than one message" in str(chat.sent(Show)[-1].body)
