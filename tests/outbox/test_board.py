import itertools

from actors.outbox import board as limits
from actors.outbox.board import Board
from actors.outbox.outcomes import Done, Failed, Refused
from actors.outbox.pacer import Pacer
from messages.base import Place
from messages.content import text
from messages.screen import Amend, Attachment, BacklogChanged, Remove, Show, Urgency
from messages.system import Stop

HERE = Place(chat_id=1)


def show(key, words="", **fields):
    return Show(key=key, place=HERE, body=text(words or key), **fields)


class Harness:
    def __init__(self, entries=None):
        self.entries = {} if entries is None else entries
        self.board, self.now, self.ids = (
            Board(self.entries, {}, Pacer(1)),
            1000.0,
            itertools.count(1),
        )

    def state(self, *statements):
        for statement in statements:
            self.board.state(statement)

    def round(self, outcome=None):
        self.now += 10
        steps = self.board.take(self.now)
        for step in steps:
            self.board.finish(step, outcome or Done(step.message_id or next(self.ids)), self.now)
        return [(step.action, step.part.words.text or step.entry.key) for step in steps]


def test_only_the_newest_version_is_written_and_repeats_are_free():
    outbox = Harness()
    outbox.state(show("k", "old"), show("k", "new"))
    assert outbox.round() == [("send", "new")]
    outbox.state(show("k", "new"))
    assert outbox.round() == []
    outbox.state(show("k", "newer"))
    assert outbox.round() == [("edit", "newer")]


def test_the_progress_message_goes_only_once_the_answer_has_arrived():
    outbox = Harness()
    outbox.state(show("progress", urgency=Urgency.PROGRESS))
    outbox.round()
    outbox.state(show("answer"), Remove(key="progress", place=HERE))
    assert outbox.round(Failed()) == outbox.round() == [("send", "answer")]
    assert outbox.round() == [("delete", "progress")]
    outbox.round()
    assert list(outbox.entries) == ["answer"]


def test_a_send_cut_short_by_a_crash_is_marked_by_the_next_outbox():
    first = Harness()
    first.state(show("answer"))
    first.board.take(first.now)
    ((action, words),) = Harness(first.entries).round()
    assert action == "send" and "Possible repeat" in words


def test_a_deleted_message_is_sent_again():
    outbox = Harness()
    outbox.state(show("k"))
    outbox.round()
    outbox.state(show("k", "changed"))
    outbox.round(Refused("message gone"))
    assert outbox.round() == [("send", "changed")]


def test_a_refused_file_is_reported_and_what_follows_delivery_does_not_happen():
    outbox = Harness()
    outbox.state(Show(key="k", place=HERE, file=Attachment(name="a.bin"), then=(Stop(),)))
    for _ in range(2):
        outbox.round(Refused("content", "too large"))
    assert outbox.round() == [("send", "⚠️ Could not send a.bin: too large")]
    outbox.round()
    assert not outbox.board.outgoing


def test_an_amendment_may_come_before_its_message():
    outbox = Harness()
    outbox.state(Amend(key="k", place=HERE, label="l", line=text("3 files")))
    assert outbox.round() == []
    outbox.state(show("k"))
    assert outbox.round() == [("send", "k\n\n3 files")]


def test_a_write_that_keeps_failing_does_not_hold_up_its_chat_for_good():
    outbox = Harness()
    outbox.state(show("cursed"), show("fine"))
    for _ in range(limits.PATIENCE):
        assert outbox.round(Failed()) == [("send", "cursed")]
    assert [step.entry.key for step in outbox.board.take(outbox.now + 1)] == ["fine"]


def test_for_a_chat_that_is_closed_only_answers_are_kept():
    outbox = Harness()
    outbox.state(show("answer"), show("notice", urgency=Urgency.NOTICE))
    outbox.round(Failed(chat_is_closed=True))
    assert outbox.round() == [] and list(outbox.entries) == ["answer"] and outbox.board.is_settled


def test_old_keys_are_forgotten_and_a_backlog_is_reported():
    outbox = Harness()
    outbox.state(*(show(f"k{number}") for number in range(limits.MAX_BACKLOG)))
    while outbox.round():
        pass
    assert len(outbox.entries) == limits.REMEMBERED_KEYS
    assert outbox.board.outgoing == [BacklogChanged(place=HERE, state=s) for s in ("full", "clear")]
