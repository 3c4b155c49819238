"""Every hand-over is this one mechanism, so here its two ends die at every possible point."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.system.courier import REPEATED_AT_ONCE, Courier, Position
from actors.system.store import Store
from messages.base import Place
from messages.incoming import Said
from messages.system import Mail


class End:
    """An actor as the shell drives it. `done` is the state that its mail leads to."""

    def __init__(self, name, folder):
        self.name, self.path, self.now = name, folder / f"{name}.db", 0
        self.start()

    def start(self):
        self.store = Store(self.path)
        positions = (self.store.table(kind, Position) for kind in ("sent", "received"))
        self.courier = Courier(self.name, self.store.table("pending", Mail), *positions)
        self.done = self.store.table("done", Said)

    def die(self):
        self.store.close()
        self.start()

    def produce(self):
        said = self.done[str(len(self.done))] = Said(id=str(len(self.done)), place=Place())
        self.courier.post(said, "b")

    def receive(self, mail):
        if self.courier.accept(mail):
            self.done[str(len(self.done))] = mail.body

    def finish_turn(self, fate="lives"):
        if fate != "dies before the commit":
            self.store.commit()
        if fate != "lives":
            self.die()
            return []
        self.now += 60
        return self.courier.take(self.now, stored=True)


FATES = st.sampled_from(["lives", "lives", "dies before the commit", "dies after the commit"])
MOVES = st.lists(
    st.tuples(st.sampled_from(["produce", "deliver", "lose", "wait"]), FATES), max_size=40
)


@given(MOVES)
def test_each_message_takes_effect_once_and_in_order(tmp_path_factory, moves):
    folder = tmp_path_factory.mktemp("stores")
    ends = {name: End(name, folder) for name in "ab"}
    wire = []

    def play(move, fate):
        end = ends["a"]
        if move == "produce":
            end.produce()
        elif move != "wait" and wire:
            mail = wire.pop(0)
            end = ends[mail.to]
            if move == "deliver":
                end.receive(mail)
        wire.extend(m for m in end.finish_turn(fate) if m not in wire)

    for move in moves:
        play(*move)
    while wire or not ends["a"].courier.is_settled:
        play("deliver", "lives")
    assert list(ends["b"].done.values()) == list(ends["a"].done.values())


@pytest.mark.parametrize("name", ["a", "b"])
def test_nothing_is_promised_while_the_store_cannot_be_written(tmp_path, name):
    ends = {each: End(each, tmp_path) for each in "ab"}
    ends["a"].produce()
    if name == "b":
        ends["b"].receive(*ends["a"].finish_turn())
    assert ends[name].courier.take(0, stored=False) == []
    assert len(ends[name].finish_turn()) == 1


def test_a_slow_recipient_is_reminded_of_the_oldest_few_only(tmp_path):
    end = End("a", tmp_path)
    for _ in range(50):
        end.produce()
    assert len(end.finish_turn()) == 50
    assert [int(mail.body.id) for mail in end.finish_turn()] == list(range(REPEATED_AT_ONCE))


def test_a_clock_that_is_set_back_delays_no_repeat(tmp_path):
    end = End("a", tmp_path)
    end.produce()
    assert end.courier.take(5000, stored=True) and not end.courier.take(1400, stored=True)
    assert end.courier.take(1402, stored=True)
