import time

import pytest
from telegram import Update, User

from actors.inbox.intake import REMEMBERED_UPDATES, Intake
from actors.inbox.untether_state import last_update
from config.settings import Config

ME = User(9, "Bot", True, username="our_bot")
CONFIG = Config(transports={"telegram": {"chat_id": -5, "allowed_user_ids": [1]}})


def update(number=1, user=1, chat=-5, **fields):
    kind = "group" if chat < 0 else "private"
    message = {"message_id": 3, "date": 5, "chat": {"id": chat, "type": kind}, "text": "hi"}
    message |= {"from": {"id": user, "is_bot": False, "first_name": "A"}, **fields}
    return Update.de_json({"update_id": number, "message": message})


def admitted(given, intake=None, me=ME):
    return list((intake or Intake({})).admit(given, me, CONFIG))


@pytest.mark.parametrize(
    "given", [update(user=2), update(chat=-6), update(text="/cancel@other_bot"), update(text=None)]
)
def test_what_is_not_for_us_is_ignored(given):
    assert admitted(given) == []


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        ("/new@Our_Bot now", "/new now"),
        ("@our_bot hi", " hi"),
        ("@our_bot, /new", " /new"),
        ("/my-app@our_bot hi", "/my-app hi"),
        ("/codex /demo @our_bot hi", "/codex /demo  hi"),
        ("\u200f/new@our_bot", "/new"),
        ("ask @our_bot why", "ask @our_bot why"),
        ("/demo @our_bot/fix hi", "/demo @our_bot/fix hi"),
    ],
)
def test_our_own_name_is_not_part_of_the_text(sent, text):
    (said,) = admitted(update(text=sent))
    assert said.text == text and said.mentions_bot


def test_the_address_behind_linked_text_is_kept():
    link = {"type": "text_link", "offset": 3, "length": 4, "url": "https://example.org"}
    (said,) = admitted(update(text="😀 this page", entities=[link]))
    assert said.text == "😀 this (https://example.org) page"


def test_a_forward_is_kept_whoever_it_addresses():
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "A"}
    (said,) = admitted(update(text="/start@other_bot @our_bot", forward_origin=origin))
    assert said.text == "/start@other_bot @our_bot"


def test_in_private_a_branch_may_follow_its_project_without_a_space():
    assert admitted(update(chat=1, text="/demo@fix/x hi"))[0].text == "/demo @fix/x hi"
    assert not admitted(update(chat=1, text="/new@other_bot"))


def test_a_round_video_is_a_video():
    note = {"file_id": "f", "file_unique_id": "f", "length": 1, "duration": 1}
    assert admitted(update(text=None, video_note=note))[0].upload.kind == "video"


def test_a_thread_id_counts_only_in_a_topic():
    assert admitted(update(message_thread_id=4))[0].place.thread_id is None
    assert admitted(update(message_thread_id=4, is_topic_message=True))[0].place.thread_id == 4


def test_repeats_are_recognised_by_id_and_bot_in_bounded_memory():
    intake = Intake(seen := {})
    assert admitted(update(500), intake) and admitted(update(7), intake)
    assert not admitted(update(500), intake)
    assert admitted(update(500), intake, User(10, "Other", True, username="other_bot"))
    for number in range(1000, 3001):
        admitted(update(number), intake)
    assert len(seen) == REMEMBERED_UPDATES


def test_what_untether_has_handled_does_not_run_again(tmp_path):
    assert last_update(tmp_path / "untether.toml") is None
    (tmp_path / "last_update_id.json").write_text('{"last_update_id": 500}')
    intake = Intake({}, last_update(tmp_path / "untether.toml"))
    assert not admitted(update(499), intake) and not admitted(update(500), intake)
    assert admitted(update(501), intake) and admitted(update(7), intake)
    assert admitted(update(498, date=int(time.time()) + 60), intake)
