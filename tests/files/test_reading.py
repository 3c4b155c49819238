"""/file get and /browse."""

import os
import zipfile

import pytest

from actors.jobs import parcels
from messages.base import Place
from messages.incoming import CheckAdmin
from messages.screen import Toast, Urgency
from tests.support.files import files, write


@pytest.fixture
def chat(chat_with):
    chat = chat_with(files())
    write(chat.project, {"src/a.py": "a\n" * 30, "src/k.pem": "x", "blob": b"\0\1", "empty": ""})
    write(chat.project, {".env": "x", ".cache/x": "x", ".gitignore": "x", "node_modules/x": "x"})
    (chat.project / "notes").symlink_to(".env")
    (chat.project / "cache").symlink_to(".cache")
    return chat


def buttons(chat):
    return {button.label: button.data for row in chat.shown().buttons for button in row}


def tap(chat, label):
    chat.tap(next(data for text, data in buttons(chat).items() if label in text), message_id=7)
    chat.work()


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        ("/file", "usage: /file put <path> or /file get <path>, such as"),
        ("/file get", "usage: /file get <path>, such as"),
        ("/file get nope", "does not exist"),
        ("/file get empty", "empty file"),
        ("/file get /etc/hostname", "outside project"),
        ("/file get notes", "path denied by rule: `.env` (resolves to .env)"),
        ("/browse .ENV", "Path denied by rule: `.env`"),
        ("/browse .cache", "Hidden paths can't be browsed."),
        ("/browse cache/x", "Hidden paths can't be browsed."),
        ("/browse ..", "Path outside project."),
        ("/browse nope", "Path not found"),
        ("/browse blob", "Binary file"),
    ],
)
def test_replies(chat, command, reply):
    assert reply in chat.answer(command)


def test_a_terminal_gets_no_files(chat):
    assert "for Telegram" in chat.answer("/file get blob", place=Place(client="client:a"))


def test_a_folder_is_zipped_without_denied_files(chat):
    chat.say("/file get src/")
    chat.work()
    file = chat.shown("file:").file
    assert file.name == "src.zip" and zipfile.ZipFile(file.path).namelist() == ["src/a.py"]


def test_a_large_folder_shows_progress_and_is_refused_past_the_limit(chat, monkeypatch):
    monkeypatch.setattr(parcels, "MAX_SEND", 2**20)
    write(chat.project, {"src/noise": os.urandom(2**21)})
    assert "too large" in chat.answer("/file get src")
    assert chat.mail[-2].urgency is Urgency.PROGRESS
    assert not any(chat.chat.invocation.paths.state.glob("parcels/*"))


def test_browsing_down_to_a_file_and_back(chat):
    assert chat.answer("/browse") == "📁 /\n1 dir · 3 files"
    assert [label.split()[1] for label in buttons(chat)] == ["src/", ".gitignore", "blob", "empty"]
    tap(chat, "src/")
    assert list(buttons(chat)) == ["📂 ..", "📄 a.py (60 b)"] and chat.shown().replaces == 7
    tap(chat, "a.py")
    assert chat.text().splitlines().count("a") == 25 and "truncated" in chat.text()
    tap(chat, "Back")
    tap(chat, "..")
    assert chat.text().startswith("📁 /\n")


def test_a_long_folder_has_pages(chat):
    write(chat.project, {f"many/{number:02}": "x" for number in range(25)})
    assert "page 1 of 2" in chat.answer("/browse many")
    tap(chat, "Next")
    assert len(buttons(chat)) == 7 and "◀️ Previous" in buttons(chat)


def test_a_button_is_checked_again_when_tapped(chat):
    chat.answer("/browse src")
    (chat.project / "src/a.py").unlink()
    (chat.project / "src/a.py").symlink_to("../.env")
    tap(chat, "a.py")
    assert "denied by rule" in chat.text()
    chat.tap("browse:unknown")
    assert "Path expired." in chat.sent(Toast)[-1].text


def test_a_button_checks_who_taps_it(chat):
    chat.answer("/browse", place=(group := Place(chat_id=-5)), is_admin=True)
    chat.tap(buttons(chat)["📂 src/"], place=group)
    chat.receive(chat.sent(CheckAdmin)[0].input.but(is_admin=False))
    assert [toast.text for toast in chat.sent(Toast)] == ["Browsing is restricted to group admins."]


def test_browsing_needs_a_project_and_an_allowed_user_but_not_file_transfer(chat_with):
    assert "📁" in chat_with().answer("/browse")
    assert "No project directory" in chat_with({"default_project": None}).answer("/browse")
    assert "not allowed" in chat_with(files(allowed_user_ids=[2])).answer("/browse")


def test_a_zip_passes_over_a_file_that_is_deleted_meanwhile(chat, monkeypatch):
    write(chat.project, {"src/deep/long": "long\n" * 1000, "src/gone": "x"})
    zip_to = parcels.Members.zip_to

    def overtaken(*arguments):
        (chat.project / "src/gone").unlink()
        return zip_to(*arguments)

    monkeypatch.setattr(parcels.Members, "zip_to", overtaken)
    chat.say("/file get src")
    chat.work()
    file = chat.shown("file:").file
    with zipfile.ZipFile(file.path) as archive:
        sizes = {name: len(archive.read(name)) for name in archive.namelist()}
    assert sizes == {"src/a.py": 60, "src/deep/long": 5000}
    assert file.caption.startswith("2 files") and file.path.stat().st_size < 1000
