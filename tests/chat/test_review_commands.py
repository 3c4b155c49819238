import pytest

from messages.base import Place, short_id
from messages.incoming import CheckAdmin, Replied
from messages.review import CloseChange, OpenChange, Review, ShowDiff, TakeSnapshot, Undo, Undone
from messages.runs import Prompt, TurnBegan, TurnFinished
from messages.screen import Toast
from messages.workspace import MakeWorktree, WorktreeMade
from tests.support.bridge import telegram
from tests.support.plain import PlainChat

pytestmark = pytest.mark.usefixtures("engines_on_path")
GROUP = Place(chat_id=-5)


@pytest.fixture
def chat(tmp_path):
    (tmp_path / ".git").touch()
    return PlainChat(tmp_path)


def play(chat, prompt, session_id="s1", **facts):
    ids = {"place": prompt.place, "turn_id": prompt.id}
    chat.receive(TurnBegan(runner=prompt.to, prompt=prompt, at=chat.chat.now, **ids))
    session = prompt.session.but(id=session_id)
    chat.receive(TurnFinished(outcome="done", session=session, **ids, **facts))
    return short_id(prompt.id)


def test_no_job_is_started_outside_a_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    chat = PlainChat(tmp_path)
    play(chat, chat.prompt("hello"))
    for command in ("/diff", "/undo"):
        chat.say(command)
        assert "is not a git repository" in chat.text("reply")
    assert not chat.sent(Review)


def test_a_queued_prompt_is_not_snapshotted_until_its_turn(chat):
    for words in ("first", "second"):
        chat.say(words)
        chat.wait(0.2)
        chat.wait(5)
    queued = chat.sent(Prompt)[-1]
    assert len(chat.sent(TakeSnapshot)) == 1
    assert not chat.sent(OpenChange)
    assert play(chat, queued) == chat.sent(OpenChange)[0].id


def test_no_job_gets_ahead_of_a_prompt_without_a_merge_window(tmp_path):
    (tmp_path / ".git").touch()
    chat = PlainChat(tmp_path, telegram(forward_coalesce_s=0))
    chat.say("hello")
    chat.wait(0.2)
    assert chat.sent(Prompt) and not chat.sent(Review)


def test_a_new_worktree_is_snapshotted_in_the_merge_window(tmp_path):
    (tmp_path / ".git").touch()
    chat = PlainChat(tmp_path, {"projects": {"demo": {"path": str(tmp_path)}}})
    chat.say("/demo @side hello")
    (work,) = chat.sent(MakeWorktree)
    work.folder.mkdir(parents=True)
    chat.receive(WorktreeMade(place=work.place, folder=work.folder))
    assert [each.folder for each in chat.sent(TakeSnapshot)] == [work.folder]


def test_a_reply_picks_the_turn(chat):
    change_id = play(chat, chat.prompt("first"))
    play(chat, chat.prompt("second"))
    chat.say("/diff", replied=Replied(message_id=9, buttons=(f"diff:{change_id}",)))
    assert chat.sent(ShowDiff)[0].id == change_id


def test_a_second_tap_undoes_nothing_more(chat):
    change_id = play(chat, chat.prompt("first"))
    for _ in range(2):
        chat.tap(f"restore:{change_id}:own", message_id=7)
    chat.tap("restore:unknown:own", message_id=8)
    assert len(chat.sent(Undo)) == 1
    assert [t.text for t in chat.sent(Toast)[1:]] == ["Already answered", "This button has expired"]


def test_in_a_group_only_an_admin_undoes(chat):
    change_id = play(chat, chat.prompt("first", place=GROUP))
    chat.say("/undo", place=GROUP)
    assert chat.sent(CheckAdmin)
    for data in (f"undo:{change_id}", f"restore:{change_id}:all"):
        chat.tap(data, place=GROUP, is_admin=False)
        assert "restricted to group admins" in chat.sent(Toast)[-1].text
    assert not chat.sent(Undo)


def test_a_diff_is_only_for_those_who_may_use_files(tmp_path):
    (tmp_path / ".git").touch()
    chat = PlainChat(tmp_path, telegram(files={"allowed_user_ids": [2]}))
    change_id = play(chat, chat.prompt("first"))
    chat.say("/diff")
    chat.tap(f"diff:{change_id}", sender=1)
    assert not chat.sent(ShowDiff)
    chat.tap(f"diff:{change_id}", sender=2)
    assert chat.sent(ShowDiff)


def test_the_next_prompt_and_the_turns_own_session_are_told_of_an_undo(chat):
    prompt = chat.prompt("first")
    change_id = play(chat, prompt)
    chat.receive(Undone(place=prompt.place, undo_id="u", change_id=change_id, note="[undone]"))
    said = ["/compact", "other", "other", *["own\nclaude --resume s1"] * 2]
    assert ["[undone]" in chat.prompt(each).text for each in said] == [0, 1, 0, 1, 0]


def test_the_job_learns_what_the_turn_edited_and_when_it_ran_commands(chat):
    play(chat, chat.prompt("hello"), edited=("a",), commands_ran=((1, 2),))
    (closing,) = chat.sent(CloseChange)
    assert (closing.edited, closing.commands_ran) == (("a",), ((1, 2),))
