"""Claude Code attaches the file that `@name` names. Only the user's own words may make it."""

FORWARDED = {"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "A"}}
FILES = {"Makefile": "words of the first", "my notes": "words of the second"}
MENTIONS = 'see @Makefile and。@"my notes"'


def attached(asked):
    return [name for name, content in FILES.items() if asked.script.saw(content)]


def test_only_a_typed_mention_attaches_a_file(bridge):
    for name, content in FILES.items():
        (bridge.project / name).write_text(content)
    bridge.start()
    assert not attached(bridge.exchange(words=MENTIONS, **FORWARDED))
    strangers = bridge.tg.say(MENTIONS, user=7)
    quoting = bridge.exchange(reply_to=strangers)
    assert quoting.script.saw("replied_message") and not attached(quoting)
    assert attached(bridge.exchange(words=MENTIONS)) == list(FILES)
