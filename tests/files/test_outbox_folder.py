import os
import time

import pytest

from messages.files import SendOutbox
from messages.runs import TurnBegan, TurnFinished
from messages.screen import Show
from tests.support.files import files, png, write


class Agent:
    def __init__(self, chat):
        self.chat, self.outbox = chat, chat.project / ".untether-outbox"

    def begin(self, after=0, **how):
        prompt, at = self.chat.prompt("go", **how), time.time() + after
        turn = TurnBegan(place=prompt.place, turn_id=prompt.id, runner="r", prompt=prompt, at=at)
        self.chat.receive(turn)
        return turn

    def finish(self, turn, outcome="done"):
        """The files that are shown for it."""
        seen, facts = len(self.chat.mail), {"session": turn.prompt.session, "began_at": turn.at}
        end = TurnFinished(place=turn.place, turn_id=turn.turn_id, outcome=outcome, **facts)
        self.chat.receive(end)
        self.chat.work()
        return [m for m in self.chat.mail[seen:] if isinstance(m, Show) and m.file]

    def turn(self, contents, after=0, outcome="done"):
        turn = self.begin(after)
        write(self.outbox, contents)
        return self.finish(turn, outcome)

    def confirm(self, shows):
        for delivered in (message for show in shows for message in show.then):
            self.chat.receive(delivered)

    def left(self):
        found = (path for path in self.outbox.rglob("*") if not path.is_dir())
        return sorted(str(path.relative_to(self.outbox)) for path in found)


@pytest.fixture
def agent(chat_with):
    return Agent(chat_with(files()))


def test_files_go_in_name_order_and_are_deleted_once_delivered(agent):
    shows = agent.turn({"b.txt": "bb", "a.PNG": png()})
    sent = [(show.file.name, show.file.as_photo) for show in shows]
    assert sent == [("a.PNG", True), ("a.PNG", False), ("b.txt", False)]
    assert not shows[0].then, "the photo is recompressed, so it does not replace the original"
    assert shows[2].file.caption == "📎 b.txt (2 b)" and agent.left() == ["a.PNG", "b.txt"]
    agent.confirm(shows)
    assert not agent.outbox.exists() and not shows[0].file.path.exists()


def test_a_turn_with_no_outbox_folder_starts_no_job(agent):
    agent.turn({})
    write(agent.outbox, {".skipped/old": "x"})
    agent.turn({})
    assert not agent.chat.sent(SendOutbox)


def test_a_file_on_its_way_is_neither_sent_again_nor_set_aside(agent):
    (first,) = agent.turn({"a": "1"})
    assert [show.key for show in agent.turn({})] == [first.key]
    assert not agent.turn({}, after=60) and agent.left() == ["a"]


def test_a_file_written_again_meanwhile_is_sent_in_both_versions(agent):
    first, second = agent.turn({"a": "1"}), agent.turn({"a": "22"})
    assert [show.file.path.read_text() for show in first + second] == ["1", "22"]
    agent.confirm(first)
    assert agent.left() == ["a"]


def test_what_cannot_be_sent_is_listed(chat_with, tmp_path):
    agent = Agent(chat_with(files(outbox_max_files=1)))
    write(agent.outbox, {"big": "", "old": "x"})
    os.truncate(agent.outbox / "big", 51 * 2**20)
    os.utime(agent.outbox / "old", (0, 0))
    os.mkfifo(agent.outbox / "pipe")
    (agent.outbox / "link").symlink_to(tmp_path)
    shows = agent.turn({"a": "x", "d/x": "x", "empty": "", "k.PEM": "x", "z": "x"}, after=1)
    assert [show.file.name for show in shows] == ["a"]
    assert agent.chat.text("skipped:").splitlines()[1:] == [
        "- big — too large: 51 MB, and the limit is 50 MB",
        "- d — directory, moved aside to .untether-outbox/.skipped/d",
        "- empty — empty file",
        "- k.PEM — path denied by rule: `**/*.pem`",
        "- link — symlink",
        "- old — older than this run, moved aside to .untether-outbox/.skipped/old",
        "- pipe — not a regular file",
        "- z — over the limit of 1 file, moved aside to .untether-outbox/.skipped/z",
    ]


def test_an_old_file_moved_here_by_the_turn_is_sent(agent):
    turn = agent.begin(after=-1)
    write(agent.outbox, {"a": "x"})
    os.utime(agent.outbox / "a", (0, 0))
    assert agent.finish(turn)


def test_a_failed_run_sends_only_the_notice(agent):
    assert not agent.turn({"a": "x"}, outcome="error")
    assert "a — the run did not finish" in agent.chat.text("skipped:") and agent.left() == ["a"]


def test_a_linked_outbox_folder_is_refused(agent):
    write(agent.chat.project, {"src/a": "x"})
    agent.outbox.symlink_to("src")
    assert not agent.turn({}) and "symlink" in agent.chat.text("skipped:")


def test_the_files_of_a_run_in_another_chat_are_left_to_it(agent, chat_with):
    long = agent.begin(after=-1)
    write(agent.outbox, {"a": "x"})
    other = Agent(chat_with(files()))
    other.chat.say("/ping")  # so that its turn has another id
    assert not other.turn({}, after=60) and agent.left() == ["a"]
    assert agent.finish(long)


def test_a_folder_goes_as_a_zip_and_its_denied_files_stay(chat_with):
    agent = Agent(chat_with(files(outbox_deliver_directories="zip")))
    shows = agent.turn({"site/a/b": "x", "site/.env": "x"})
    assert shows[0].file.name == "site.zip" and "1 denied" in shows[0].file.caption
    agent.confirm(shows)
    assert agent.left() == ["site/.env"]


def test_without_cleanup_and_notices_nothing_is_touched_or_said(chat_with):
    agent = Agent(chat_with(files(outbox_cleanup=False, outbox_notify_skipped=False)))
    agent.confirm(agent.turn({"a": "x", "d/x": "x"}))
    assert not agent.turn({}, after=60) and agent.left() == ["a", "d/x"]
    assert not any(show.key.startswith("skipped") for show in agent.chat.sent(Show))
