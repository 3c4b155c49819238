import pytest

from actors.system.turnstile import BURST, START_SECONDS, Turnstile


def test_a_few_start_at_once_and_the_rest_in_order_as_the_cores_come_free():
    turnstile = Turnstile(cores=2)
    names = [f"runner:{number}" for number in range(2 * BURST + 2)]
    for name in names:
        turnstile.enter(name)
    assert [*turnstile.admit(10), *turnstile.admit(10.001)] == names[:-2]
    assert turnstile.due() == pytest.approx(10 + START_SECONDS / 2)
    assert list(turnstile.admit(turnstile.due())) == [names[-2]]
    assert list(turnstile.admit(11)) == [names[-1]] and turnstile.due() is None
