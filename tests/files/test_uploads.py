import base64

import pytest

from actors.jobs.unpacking import unpack
from messages.base import Place
from messages.files import Download
from messages.incoming import CheckAdmin, Replied
from messages.runs import Prompt
from messages.screen import Remove
from tests.support.files import files, png, write

GROUP = Place(chat_id=-5)


def saved(chat):
    found = (path for path in chat.project.rglob("*") if path.is_file())
    return sorted(str(path.relative_to(chat.project)) for path in found)


def prompts(chat):
    chat.work()
    chat.wait(5)
    return chat.sent(Prompt)


@pytest.mark.parametrize(
    ("name", "caption", "path"),
    [
        ("a.txt", "", "incoming/a.txt"),
        ("a.txt", "/file put", "incoming/a.txt"),
        ("a.txt", "/File@bot   PUT  docs/", "docs/a.txt"),
        ("a.txt", "/file put /demo “my notes.md”", "my notes.md"),
        ("../../a.txt", "", "incoming/a.txt"),
        ("..\\b\n.txt", "", "incoming/b\ufffd.txt"),
        ("..", "", "incoming/document_1"),
        ("é" * 300 + ".txt", "", f"incoming/{'é' * 98}.txt"),
    ],
)
def test_where_an_upload_is_saved(chat_with, name, caption, path):
    chat = chat_with(files())
    reply = chat.answer(caption, upload=chat.offer(name))
    assert (reply, saved(chat)) == (f"saved {path} in demo (4 b)", [path])
    assert not any(chat.chat.invocation.paths.state.glob("downloads/*"))


def test_saving_again_after_a_crash_makes_no_second_copy(chat_with):
    chat = chat_with(files())
    write(chat.project, {"incoming/a.txt": "data"})
    chat.send("a.txt")
    (work,) = (download.work for download in chat.sent(Download))
    write(work.files[0].path.parent, {work.files[0].path.name: "data"})
    for _ in range(2):
        (result,) = unpack(work, chat.chat.config, chat.chat.invocation)
        assert result.saved == (("incoming/a_1.txt", 4),)
    assert saved(chat) == ["incoming/a.txt", "incoming/a_1.txt"]


def test_a_taken_name_is_numbered_unless_forced(chat_with):
    chat = chat_with(files())
    write(chat.project, {"run.sh": "old"})
    (chat.project / "run.sh").chmod(0o755)
    assert "run_1.sh" in chat.answer("/file put run.sh", upload=chat.offer("x"))
    assert (chat.project / "run.sh").read_text() == "old"
    chat.answer("/file put run.sh —force", upload=chat.offer("x", b"new"))
    assert (chat.project / "run.sh").read_text() == "new"
    assert (chat.project / "run.sh").stat().st_mode & 0o100


@pytest.mark.parametrize(
    ("name", "caption", "refusal"),
    [
        ("a", "/file put ../a", "outside project"),
        ("a", "/file put out/a --force", "outside project"),
        ("a", "/file put .GIT/hooks/", "denied by rule"),
        ("Server.PEM", "", "denied by rule"),
        ("a", "/file put " + "x" * 300, "File name too long"),
    ],
)
def test_what_is_not_saved(chat_with, tmp_path, name, caption, refusal):
    chat = chat_with(files())
    (chat.project / "out").symlink_to(tmp_path)
    assert refusal in chat.answer(caption, upload=chat.offer(name))
    assert not saved(chat) and not (tmp_path / "a").exists()


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ([], "file transfer is disabled"),
        ([files(auto_put=False)], "usage: /file put"),
        ([files(allowed_user_ids=[2])], "not allowed"),
        ([files(), {"default_project": None}], "No project directory"),
    ],
)
def test_where_documents_are_refused_a_photo_still_reaches_the_engine(chat_with, changes, refusal):
    chat = chat_with(*changes)
    assert refusal in chat.answer("read it", upload=chat.offer("a.txt"))
    assert not chat.sent(Download)
    chat.send(None, "what is this?", png(), "photo")
    (prompt,) = prompts(chat)
    assert prompt.text == "what is this?\n\n[1 image attached]" and not saved(chat)
    assert [(i.mime_type, base64.b64decode(i.base64)) for i in prompt.images] == [
        ("image/png", png())
    ]


def test_put_in_reply_to_a_file(chat_with):
    chat = chat_with(files())
    assert "usage" in chat.answer("/file put a")
    replied = Replied(message_id=9, upload=chat.offer("b.txt"))
    assert "saved docs/b.txt" in chat.answer("/file put docs/", replied=replied)


def test_a_caption_runs_only_in_prompt_mode(chat_with):
    chat = chat_with(files())
    assert "not run" in chat.answer("read it", upload=chat.offer("a.txt"))
    assert not prompts(chat)
    chat = chat_with(files(auto_put_mode="prompt"))
    chat.send("b.txt", "/codex read it")
    (prompt,) = prompts(chat)
    assert prompt.text == "read it\n\n[uploaded file: incoming/b.txt]"
    assert prompt.options.engine == "codex"


def test_an_album_is_one_upload_under_its_first_caption(chat_with):
    chat = chat_with(files())
    for caption in ("", "compare", "ignored"):
        chat.send(None, caption, png(), "photo", album="a")
        chat.wait(0.6)
    assert not chat.sent(Download)
    chat.wait(0.5)
    (prompt,) = prompts(chat)
    assert prompt.text.startswith("compare\n\n[uploaded files]\n- incoming/photo_1")
    assert len(prompt.images) == len(saved(chat)) == 3


def test_in_a_group_an_album_is_saved_for_an_admin_only(chat_with):
    chat = chat_with(files())
    for is_admin, expected in ((False, []), (True, ["docs/a", "docs/b"])):
        chat.send("a", "/file put docs", place=GROUP, album="x")
        chat.send("b", place=GROUP, album="x")
        chat.wait(1)
        chat.receive(chat.sent(CheckAdmin)[-1].input.but(is_admin=is_admin))
        chat.wait(0)
        chat.work()
        assert saved(chat) == expected
        assert ("saved 2 files" if is_admin else "restricted to group admins") in chat.text()


def test_text_waits_behind_its_senders_photo_and_nobody_elses(chat_with):
    chat = chat_with()
    chat.send(None, "first", png(), "photo")
    chat.wait(3)
    second = chat.say("second")
    chat.say("other", sender=2)
    assert "pong" in chat.text(f"reply:{chat.say('/ping').id}")
    chat.wait(3)
    assert "Waiting" in chat.text(f"reply:{second.id}")
    assert [p.text.split()[0] for p in prompts(chat)] == ["other", "first", "second"]
    assert len(chat.sent(Remove)) == 2


def test_a_download_that_never_ends_holds_nothing_up_for_good(chat_with):
    chat = chat_with()
    chat.send(None, "first", png(), "photo")
    chat.say("second")
    chat.wait(200)
    chat.wait(5)
    assert [p.text.split()[0] for p in prompts(chat)] == ["second", "first"]


def test_a_photo_and_its_comment_are_one_prompt_in_either_order(chat_with):
    chat = chat_with()
    chat.say("before")
    chat.send(None, "", png(), "photo")
    chat.say("after")
    (prompt,) = prompts(chat)
    assert prompt.text == "before\n\n[1 image attached]\n\nafter" and prompt.images


def test_a_reply_to_a_photo_shows_it_to_the_engine(chat_with):
    chat = chat_with(files())
    chat.say("and this?", replied=Replied(message_id=9, upload=chat.offer(None, png(), "photo")))
    chat.wait(0)
    assert prompts(chat)[0].images and not saved(chat)


def test_new_drops_what_waits_but_still_saves_it(chat_with):
    chat = chat_with(files())
    chat.send(None, "look", png(), "photo")
    text = chat.say("more")
    chat.say("/new")
    assert not prompts(chat) and len(saved(chat)) == 1
    assert "Dropped" in chat.text(f"reply:{text.id}")


def test_a_failed_worktree_does_not_hold_up_the_line(chat_with):
    chat = chat_with(files())
    upload = chat.send("a", "/file put @feat/x")
    chat.say("next")
    assert [prompt.text for prompt in prompts(chat)] == ["next"]
    assert chat.text(f"reply:{upload.id}").startswith("error:")


def test_another_command_says_that_it_left_the_attachment(chat_with):
    chat = chat_with(files())
    chat.send("a", "/ping")
    assert "takes no attachment" in chat.text("unused:")


def test_a_files_name_cannot_have_another_file_attached(chat_with):
    chat = chat_with(files(auto_put_mode="prompt"))
    chat.send("a @incoming @2x.txt", "read it")
    assert prompts(chat)[0].text.endswith("incoming/a \\@incoming @2x.txt]")


def test_an_upload_that_was_heard_is_still_heard_after_its_admin_check(chat_with):
    chat = chat_with(files())
    chat.say("/listen mentions", place=GROUP, is_admin=True)
    chat.say("look", place=GROUP, mentions_bot=True)
    chat.send("a.txt", place=GROUP)
    chat.wait(2)
    chat.receive(chat.sent(CheckAdmin)[-1].input.but(is_admin=True))
    chat.wait(0)
    chat.work()
    assert saved(chat) == ["incoming/a.txt"]
