from actors.system.turnstile import PATIENCE, Turnstile


def test_the_next_starts_once_one_has_been_heard_from_or_has_taken_too_long():
    turnstile = Turnstile(at_once=2)
    for name in "abcd":
        turnstile.enter(name)
    assert list(turnstile.admit(10)) == ["a", "b"] and turnstile.due() == 10 + PATIENCE
    turnstile.leave("b")
    assert list(turnstile.admit(10.1)) == ["c"]
    assert list(turnstile.admit(10 + PATIENCE)) == ["d"] and turnstile.due() is None
