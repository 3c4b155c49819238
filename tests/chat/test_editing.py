import pytest

from messages.base import Place
from messages.incoming import Edited
from messages.runs import Cancel, Prompt, TurnBegan
from messages.screen import Show
from messages.sessions import Reword, Reworded
from tests.support.plain import PlainChat, PlainSession

pytestmark = pytest.mark.usefixtures("engines_on_path")


@pytest.fixture
def chat(tmp_path):
    return PlainChat(tmp_path)


def edit(chat, said, text):
    chat.receive(Edited(place=said.place, said=said.but(id=f"e{len(chat.mail)}", text=text)))


def test_an_edit_in_the_merge_window_changes_only_its_part(chat):
    chat.say("one")
    said = chat.say("tow")
    chat.say("three")
    edit(chat, said, "two")
    chat.wait(5)
    assert [prompt.text for prompt in chat.sent(Prompt)] == ["one\n\ntwo\n\nthree"]


@pytest.mark.parametrize("prefix", ["", "/claude ", "/queue ", "/shell "])
def test_an_edit_reaches_a_queued_prompt(chat, prefix):
    said = chat.say(f"{prefix}tpyo")
    chat.wait(5)
    runner = PlainSession()
    runner.prompt("busy")
    runner.tell(chat.sent(Prompt)[0])
    for words in ("typo", "no typo"):
        edit(chat, said, prefix + words)
        runner.tell(chat.sent(Reword)[-1])
        chat.receive(runner.sent(Reworded)[-1])
        assert [prompt.text for prompt in runner.session.queue.waiting] == [words]
        assert "Updated the queued prompt" in chat.text("edit")


def test_an_edit_that_loses_the_race_offers_to_run_again(chat):
    said = chat.say("tpyo")
    chat.wait(5)
    runner = PlainSession()
    runner.tell(chat.sent(Prompt)[0])
    edit(chat, said, "typo")
    runner.tell(chat.sent(Reword)[0])
    chat.receive(runner.sent(Reworded)[0])
    ((button,),) = chat.shown("edit").buttons
    assert "Run again" in button.label
    for _ in range(2):
        chat.tap(button.data)
        chat.wait(5)
    assert [prompt.text for prompt in chat.sent(Prompt)] == ["tpyo", "typo"]


def test_an_edit_that_keeps_the_words_is_ignored(chat):
    said = chat.say("fine")
    chat.wait(5)
    prompt = chat.sent(Prompt)[0]
    chat.receive(TurnBegan(place=said.place, turn_id=prompt.id, runner="r", prompt=prompt, at=0))
    count = len(chat.sent(Show))
    edit(chat, said, "fine")
    assert len(chat.sent(Show)) == count


def test_correcting_the_engine_moves_the_prompt(chat):
    said = chat.say("/codx fix it")
    chat.wait(5)
    edit(chat, said, "/codex fix it")
    old, new = chat.sent(Prompt)
    assert (new.options.engine, new.text) == ("codex", "fix it")
    assert chat.sent(Cancel)[0].turn_id == old.id


def test_an_edit_cannot_pass_for_a_command_that_needs_an_admin(chat):
    said = chat.say("ls", place=Place(chat_id=-5))
    edit(chat, said, "/shell ls")
    chat.wait(5)
    assert [prompt.options.engine for prompt in chat.sent(Prompt)] == ["claude"]
    assert "not taken" in chat.text("edit")


def test_a_groups_other_messages_get_no_offer(chat):
    said = chat.say("/ping", place=Place(chat_id=-5))
    edit(chat, said, "hello")
    assert not [show for show in chat.sent(Show) if show.key.startswith("edit")]
