import heapq

from hypothesis import given
from hypothesis import strategies as st

from actors.outbox.pacer import Pacer
from messages.screen import Urgency

WRITES = st.tuples(
    st.sampled_from([1, 2, -1]),
    st.sampled_from(list(Urgency)),
    st.floats(0, 2),  # the pause before it
    st.floats(0, 1),  # its time on the way there
    st.floats(0, 1),  # and back
)


@given(st.lists(WRITES, min_size=30, max_size=120))
def test_telegram_never_sees_too_many_writes_however_they_are_delayed(writes):
    pacer, now, landings, arrivals = Pacer(10), 1000.0, [], {1: [], 2: [], -1: []}
    for chat, urgency, pause, there, back in writes:
        now += pause
        while landings and landings[0][0] <= max(now, pacer.ready_at(chat, urgency)):
            moment, landed = heapq.heappop(landings)
            pacer.land(landed, moment)
            now = max(now, moment)
        now = max(now, pacer.ready_at(chat, urgency))
        pacer.take_off(chat, urgency, now)
        arrivals[chat].append(now + there)
        heapq.heappush(landings, (now + there + back, chat))
    for chat, moments in arrivals.items():
        moments.sort()
        for first, began in enumerate(moments):
            for count, moment in enumerate(moments[first:], 1):
                assert count <= 3 + (moment - began) + 1e-6
                assert chat > 0 or count <= 20 or moment - began >= 60 - 1e-6


def test_progress_leaves_room_for_an_answer():
    for chat in (1, -1):
        pacer, now = Pacer(10), 1000.0
        for _ in range(100):
            now = max(now, pacer.ready_at(chat, Urgency.PROGRESS))
            pacer.take_off(chat, Urgency.PROGRESS, now)
            pacer.land(chat, now)
            assert pacer.ready_at(chat, Urgency.ANSWER) <= now


def test_a_pause_holds_only_its_chat():
    pacer = Pacer(1)
    pacer.pause(1, 2000)
    assert pacer.ready_at(1, Urgency.ANSWER) == 2000 and pacer.ready_at(2, Urgency.ANSWER) <= 0
