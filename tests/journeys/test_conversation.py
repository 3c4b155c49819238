"""From a message to its answer, with the real Claude Code."""

import time

from tests.support.bridge import UNASKED, is_alive, is_progress, telegram
from tests.support.model import Fail, Say, bash


def test_progress_then_one_pushed_answer(bridge):
    bridge.start(UNASKED)
    asked = bridge.hold(body="It **works**.")
    progress = bridge.see(lambda m: is_progress(m) and f"▸ {bridge.gate.command}" in m.text)
    assert progress.silent and progress.button("cancel")
    bridge.gate.open()
    final = bridge.final(asked)
    assert final.text.startswith("done · claude · ") and "step 1 · 0% ctx" in final.text
    assert "🏷 dir: demo | opus" in final.text and "💰$0.0" in final.text
    assert final.marked("bold") == ["works"]
    assert not final.silent and final.reply_to == asked.message.id
    assert asked.script.saw("Telegram bridge")
    bridge.settle()


def test_the_answer_streams_into_the_progress_message(bridge):
    bridge.start()
    bridge.ask(Say("first words " + "and more " * 40, seconds_per_word=0.1))
    bridge.see(lambda m: is_progress(m) and "first words" in m.text)


def test_a_follow_up_uses_the_open_session_and_new_forgets_it(bridge):
    bridge.start()
    first = bridge.exchange()
    engines = set(bridge.engine_processes())
    second = bridge.exchange()
    assert second.script.saw(first.script.key)
    assert engines & set(bridge.engine_processes())
    assert second.script.requests[-1].count("Telegram bridge") == 1
    assert "cleared stored sessions" in bridge.reply_to("/new").text
    assert not bridge.exchange().script.saw(first.script.key)


def test_a_closed_session_resumes(bridge):
    bridge.start({"watchdog": {"live_sessions": False}})
    first = bridge.exchange()
    bridge.until(lambda: len(bridge.status()["actors"]) and not bridge.engine_processes())
    assert bridge.exchange().script.saw(first.script.key)


def test_in_handoff_mode_only_a_reply_continues(bridge):
    bridge.start(telegram(session_mode="stateless"))
    first, second = bridge.exchange(), bridge.exchange()
    assert not second.script.saw(first.script.key)
    third = bridge.exchange(reply_to=bridge.final(first))
    assert third.script.saw(first.script.key) and not third.script.saw(second.script.key)


def test_continue_takes_the_latest_session_of_the_folder(bridge):
    bridge.start(telegram(session_mode="stateless"))
    first = bridge.exchange()
    assert bridge.exchange(words="/continue").script.saw(first.script.key)


def test_an_unknown_session_is_replaced_with_a_notice(bridge):
    bridge.start(telegram(forward_coalesce_s=1))
    asked = bridge.ask(words="claude --resume 11111111-2222-4333-8444-555555555555\nplease")
    assert "couldn't be resumed" in bridge.final(asked).text
    assert bridge.exchange().script.saw(asked.script.key)


def test_messages_in_the_merge_window_are_one_prompt(bridge):
    bridge.start(telegram(forward_coalesce_s=1))
    bridge.tg.say("the first half")
    asked = bridge.exchange()
    assert asked.script.saw("the first half\n\nplease") and len(bridge.model.requests) == 1


def test_queued_prompts_run_in_order(bridge):
    bridge.start(UNASKED)
    bridge.hold()
    later = [bridge.ask(bash(f"echo {number} >> order.txt")) for number in (1, 2)]
    bridge.see("queued · claude")
    bridge.gate.open()
    bridge.final(later[1])
    assert bridge.lines("order.txt") == ["1", "2"]


def test_a_steer_joins_the_running_turn(bridge):
    bridge.start(UNASKED)
    bridge.hold()
    steer = bridge.ask(words="/steer also")
    bridge.see("Steered into the current run")
    bridge.gate.open()
    assert bridge.final(steer).reply_to != steer.message.id
    bridge.settle()


def test_cancel_ends_the_command_and_keeps_the_conversation(bridge):
    bridge.start(UNASKED)
    asked = bridge.hold()
    bridge.tg.say("/cancel")
    bridge.until(lambda: not is_alive(bridge.gate.pids()[0]))
    assert bridge.see("cancelled · claude").silent
    assert bridge.exchange().script.saw(asked.script.key)
    assert not bridge.finals(asked)


def test_a_new_model_applies_to_the_open_session(bridge):
    bridge.start()
    bridge.exchange()
    bridge.reply_to("/model set haiku")
    assert "haiku" in bridge.final(bridge.ask()).text


def test_an_api_error_is_shown_with_a_hint(bridge):
    bridge.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    bridge.start()
    bridge.ask(Fail(500))
    error = bridge.see("error · claude")
    assert "💡 The provider has a temporary problem" in error.text
    assert "scripted 500" in error.marked("pre")[0]


def test_a_very_long_answer_is_ten_messages_and_a_file(bridge):
    bridge.start()
    code = "\n".join(f"value_{number} = compute({number})" for number in range(2200))
    asked = bridge.ask(body=f"```python\n{code}\n```")
    name, content = bridge.see(lambda m: m.file).file
    assert (
        name == "answer.md" and code in content.decode() and asked.script.answer in content.decode()
    )
    assert sum(m.text.startswith("done · ") for m in bridge.tg.shown()) == 10


def test_without_final_notify_the_progress_message_becomes_the_answer(bridge):
    bridge.start(args=["--no-final-notify"])
    final = bridge.final(bridge.ask())
    assert final.silent and final.history and not final.buttons


def test_strangers_are_ignored_and_secrets_are_withheld(bridge):
    bridge.env |= {
        "PAYROLL_PASSWORD": "made-up",
        "UNTETHER__TRANSPORTS__TELEGRAM__BOT_TOKEN": bridge.tg.token,
    }
    bridge.start(UNASKED, telegram(bot_token=None))
    strangers = [bridge.ask(user=7, chat=7), bridge.ask(chat=-5)]
    bridge.exchange(bash("env > env.txt"))
    time.sleep(0.3)
    assert not any(asked.script.requests for asked in strangers)
    assert not bridge.tg.shown(7) and not bridge.tg.shown(-5)
    seen = "\n".join(bridge.lines("env.txt"))
    assert "UNTETHER_SESSION=1" in seen and "made-up" not in seen and bridge.tg.token not in seen
