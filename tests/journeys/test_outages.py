"""Telegram refuses, is away or loses things; the disk is full."""

import resource
import time

import pytest

from tests.support import stand_in
from tests.support.bridge import ASKING, UNASKED, is_progress, telegram
from tests.support.clock import Clock
from tests.support.model import bash
from tests.support.telegram import OWNER, ApiError, Fault

GROUP = -5


def in_group(bridge):
    folder = str(bridge.home / "tmp")
    return {"projects": {"other": {"path": folder, "chat_id": GROUP}}}


def test_an_answer_waits_out_an_outage_and_the_token_stays_out_of_the_logs(bridge):
    bridge.tg.is_down = True
    bridge.start(UNASKED, args=["--debug"])
    bridge.tg.is_down = False
    asked = bridge.hold()
    bridge.tg.is_down = True
    bridge.gate.open()
    bridge.until(lambda: sum(asked.script.answer in str(call) for call in bridge.tg.calls) > 3)
    bridge.tg.is_down = False
    assert "repeat" not in bridge.final(asked).text
    bridge.settle()
    assert len(bridge.finals(asked)) == 1
    assert bridge.tg.token not in bridge.log() + (bridge.project / "debug.log").read_text()


def test_only_the_throttled_chat_waits(bridge):
    bridge.start(in_group(bridge))
    throttle = ApiError(429, "Too Many Requests: retry after 600", retry_after=600)
    bridge.tg.faults.append(fault := Fault("sendMessage", throttle, containing=f": {GROUP}"))
    held = bridge.ask(chat=GROUP)
    bridge.until(lambda: not fault.times and held.script.requests)
    bridge.exchange()
    assert not bridge.tg.shown(GROUP)


def test_a_send_whose_reply_is_lost_is_repeated_and_marked(bridge):
    bridge.start()
    bridge.tg.faults.append(Fault("sendMessage", "lost reply", containing="done · "))
    asked = bridge.ask()
    bridge.until(lambda: len(bridge.finals(asked)) == 2)
    assert ["Possible repeat" in m.text for m in bridge.finals(asked)] == [False, True]


def test_a_poll_that_hangs_is_given_up(bridge):
    bridge.tg.faults.append(Fault("getUpdates", "hang"))
    bridge.start()
    assert "pong" in bridge.reply_to("/ping").text


def test_an_update_that_makes_no_sense_does_not_hold_up_the_next(bridge):
    bridge.tg.push(message={"message_id": 1, "date": "yesterday"})
    bridge.start()
    bridge.exchange()
    bridge.see("could not be read")


def test_a_conflict_is_reported_once_and_outlived(bridge):
    bridge.tg.faults.append(Fault("getUpdates", ApiError(409, "Conflict: terminated"), times=2))
    bridge.start()
    bridge.exchange()
    assert sum("Another bridge" in message.text for message in bridge.tg.shown()) == 1


def test_a_conflict_on_another_day_is_reported_again(bare_bridge):
    bridge, clock = bare_bridge, Clock(bare_bridge)
    stand_in.install(bridge)
    bridge.tg.faults.append(fault := Fault("getUpdates", ApiError(409, "Conflict: terminated")))
    bridge.start()
    bridge.see("Another bridge")
    clock.skip(86400)
    fault.times = 1
    bridge.until(lambda: sum("Another bridge" in m.text for m in bridge.tg.shown()) == 2)


def test_the_answer_outlives_its_prompt_its_progress_message_and_its_topic(bridge):
    bridge.start(UNASKED, in_group(bridge))
    asked = bridge.hold(chat=GROUP, thread=9)
    bridge.see(is_progress, GROUP).deleted = asked.message.deleted = True
    bridge.tg.gone_topics.add(9)
    bridge.gate.open()
    assert bridge.final(asked).thread is None
    bridge.settle(GROUP)


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_group_that_becomes_a_supergroup_keeps_its_run_and_its_session(bridge, is_announced):
    bridge.start(UNASKED, in_group(bridge))
    asked = bridge.hold(chat=GROUP)
    bridge.tg.moved[GROUP] = supergroup = -1005
    if is_announced:
        bridge.tg.say("", chat=GROUP, migrate_to_chat_id=supergroup)
    bridge.gate.open()
    bridge.final(asked, supergroup)
    bridge.terminate()
    bridge.start()
    follow_up = bridge.ask(chat=supergroup)
    assert "dir: other" in bridge.final(follow_up).text and follow_up.script.saw(asked.script.key)


def test_an_open_approval_follows_its_group_to_the_supergroup(bridge):
    bridge.start(ASKING, in_group(bridge))
    earlier = bridge.exchange(chat=GROUP)
    asked = bridge.ask(bash("touch made"), chat=GROUP)
    bridge.offered("Approve", GROUP)
    bridge.tg.moved[GROUP] = supergroup = -1005
    bridge.tg.say("", chat=GROUP, migrate_to_chat_id=supergroup)
    assert bridge.toast(bridge.offered("Approve", supergroup), "Approve") == "Approved"
    bridge.final(asked, supergroup)
    bridge.settle(supergroup)
    assert not bridge.finals(earlier, supergroup)
    assert not any(message.button("Approve") for message in bridge.tg.shown(supergroup))


def test_refused_formatting_is_sent_as_plain_text(bridge):
    bridge.start()
    refusal = ApiError(400, "Bad Request: can't parse entities")
    bridge.tg.faults.append(Fault("sendMessage", refusal, containing="done · "))
    assert not bridge.final(bridge.ask(body="**bold**")).entities


def test_a_chat_that_blocked_the_bot_gets_its_answers_once_it_writes_again(bridge):
    bridge.start(telegram(allowed_user_ids=[OWNER, 7]))
    blocked = ApiError(403, "Forbidden: bot was blocked by the user")
    bridge.tg.faults.append(fault := Fault("sendMessage", blocked, containing="done · "))
    asked = bridge.ask(chat=7, user=7)
    bridge.until(lambda: not fault.times)
    time.sleep(0.2)
    bridge.tg.say("/ping", chat=7, user=7)
    bridge.final(asked)


def test_a_progress_message_from_before_the_bot_was_blocked_is_cleared_afterwards(bridge):
    bridge.start(UNASKED)
    asked = bridge.hold()
    bridge.see(bridge.gate.command)
    blocked = ApiError(403, "Forbidden: bot was blocked by the user")
    methods = ("sendMessage", "editMessageText", "deleteMessage")
    bridge.tg.faults += (faults := [Fault(method, blocked, times=99) for method in methods])
    bridge.gate.open()
    bridge.until(lambda: faults[0].times < 99 and min(faults[1].times, faults[2].times) < 99)
    bridge.tg.faults.clear()
    bridge.reply_to("/ping")
    bridge.final(asked)
    bridge.settle()


def test_a_closed_general_topic_keeps_its_answer_and_holds_up_no_other_topic(bridge):
    bridge.start(in_group(bridge))
    first = bridge.model.script()
    closed = ApiError(400, "Bad Request: TOPIC_CLOSED")
    bridge.tg.faults.append(fault := Fault("sendMessage", closed, 99, containing=first.answer))
    bridge.tg.say(f"please {first.key}", chat=GROUP)
    bridge.until(lambda: fault.times < 99)
    bridge.exchange(chat=GROUP, thread=9)
    fault.times = 0
    bridge.tg.say("/ping", chat=GROUP)
    bridge.see(first.answer, GROUP)


def test_a_group_that_takes_no_files_from_the_bot_is_told_so(bridge):
    bridge.start(in_group(bridge), telegram(files={"enabled": True}))
    (bridge.home / "tmp" / "a.txt").write_text("a")
    refusal = ApiError(400, "Bad Request: not enough rights to send documents to the chat")
    bridge.tg.faults.append(Fault("sendDocument", refusal, times=99))
    bridge.tg.say("/file get a.txt", chat=GROUP)
    assert "enough rights" in bridge.see("Could not send a.txt", GROUP).text


def test_a_reply_from_telegram_that_makes_no_sense_is_reported_and_not_asked_for_again(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.tg._getChatMember = lambda **_: {"status": "administrator"}
    bridge.start(in_group(bridge))
    bridge.tg.say("/restart", chat=GROUP)
    bridge.see("A call to Telegram failed")
    assert "pong" in bridge.reply_to("/ping").text
    assert sum(call[0] == "getChatMember" for call in bridge.tg.calls) == 1


def test_a_server_that_is_not_found_for_a_while_does_not_end_the_bridge(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start()
    bridge.reply_to("/ping")
    bridge.tg.faults.append(fault := Fault("getUpdates", ApiError(404, "Not Found"), times=2))
    bridge.reply_to("/ping")
    assert "pong" in bridge.reply_to("/ping").text and not fault.times
    bridge.tg.token = "4242:revoked"
    bridge.tg.say("/ping")
    assert bridge.process.wait(30) == 1 and "rejected the bot token" in bridge.log()


def test_a_disk_with_no_room_for_a_new_store_is_reported(bare_bridge):
    bridge = bare_bridge
    stand_in.install(bridge)
    bridge.start(telegram(allowed_user_ids=[OWNER, 7]))
    bridge.reply_to("/ping")
    bridge.actor("chat").rlimit(resource.RLIMIT_FSIZE, (1, 1))  # its successor is not limited
    assert "pong" in bridge.reply_to("/ping", chat=7, user=7).text
    bridge.see("Cannot write to")


@pytest.mark.parametrize("actor", ["inbox", "chat", "outbox"])
def test_with_a_full_disk_the_chat_is_told_and_nothing_is_lost(bridge, actor):
    bridge.start()
    bridge.exchange()
    process = bridge.actor(actor)
    unlimited = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (1, unlimited[1]))
    asked = bridge.ask()
    bridge.see("Cannot write to")
    assert actor == "outbox" or not asked.script.requests
    assert actor != "inbox" or asked.script.key in str(bridge.tg._updates)  # not confirmed
    process.rlimit(resource.RLIMIT_FSIZE, unlimited)
    bridge.final(asked)
    bridge.settle()
    assert asked.script.runs == 1 and len(bridge.finals(asked)) == 1
