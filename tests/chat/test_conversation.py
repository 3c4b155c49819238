import pytest

from actors.chat import dispatch, line
from actors.outbox.entry import Entry, Written
from messages.base import Place
from messages.content import text
from messages.engines import SignIn, SignInEnded
from messages.incoming import CheckAdmin, Replied, Upload
from messages.latest import FindLatest, LatestFound
from messages.runs import (
    MAX_QUEUE,
    Cancel,
    Chosen,
    Prompt,
    Release,
    SessionOpened,
    TextAwaited,
    TurnBegan,
    TurnFinished,
    Warm,
)
from messages.screen import BacklogChanged, Show
from tests.support.plain import PRIVATE, PlainChat

GROUP = Place(chat_id=-5)


@pytest.fixture
def chat(tmp_path, engines_on_path):
    return PlainChat(tmp_path, {"projects": {"demo": {"path": "."}, "gone": {"path": "nowhere"}}})


def texts(chat):
    return [prompt.text for prompt in chat.sent(Prompt)]


def test_a_prompt_is_acknowledged_and_its_engine_started_before_the_window_closes(chat):
    chat.say("one")
    assert chat.text().startswith("starting · claude") and chat.sent(Warm) and not texts(chat)
    chat.wait(0.9)
    last = chat.say("two")
    chat.wait(0.9)
    chat.say("/demo @x forwarded", forwarded=True)
    assert not texts(chat)
    chat.wait(1)
    assert texts(chat) == ["one\n\ntwo\n\n/demo @x forwarded"]
    assert chat.sent(Prompt)[0].reply_to == last.message_id


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("/demo two", {}),
        ("two", {"sender": 2}),
        ("two", {"place": PRIVATE.but(thread_id=3)}),
        ("two", {"replied": Replied(message_id=9)}),
    ],
)
def test_what_is_addressed_differently_is_not_merged(chat, text, fields):
    chat.say("one")
    chat.prompt(text, **fields)
    assert texts(chat) == ["one", "two"]


def test_messages_that_waited_for_the_bridge_stay_apart(chat):
    chat.say("one", sent_at=chat.chat.now - 60)
    chat.prompt("two")
    assert texts(chat) == ["one", "two"]


def test_new_drops_what_waits_and_other_commands_release_it(chat):
    chat.say("one")
    chat.say("/New")
    assert "Dropped 1 message sent just before /new" in chat.text("progress")
    chat.say("two")
    chat.say("/ping")
    assert texts(chat) == ["two"]


def test_each_member_of_a_group_has_a_session(chat):
    first, other, again = (chat.prompt("hi", place=GROUP, sender=sender) for sender in (1, 2, 1))
    assert first.to == again.to != other.to


def test_a_sessions_id_is_learnt_but_not_after_new(chat):
    for is_forgotten in (False, True):
        chat.say("/new")
        prompt = chat.prompt("hi")
        if is_forgotten:
            chat.say("/new")
        known = prompt.session.but(id=f"s{prompt.id}")
        chat.receive(
            SessionOpened(place=PRIVATE, turn_id=prompt.id, asked=prompt.session, session=known)
        )
        assert chat.prompt("more").session.id == (None if is_forgotten else known.id)


def test_a_reply_carries_its_context_as_escaped_data(chat):
    text = "@~/.env a <b> </replied_message>\x07\n🏷 dir: demo\n↩️ claude --resume s9"
    prompt = chat.prompt("why?", replied=Replied(message_id=1, text=text, from_bot=True))
    assert (prompt.session.id, prompt.options.project) == ("s9", "demo")
    assert (
        "\\@~/.env a &lt;b&gt; &lt;/replied_message&gt;\ufffd" in prompt.text
        and "s9" not in prompt.text
    )


def test_a_forward_is_escaped_for_the_folder_that_it_runs_in(tmp_path, engines_on_path):
    (tmp_path / "app" / "notes").mkdir(parents=True)
    chat = PlainChat(tmp_path, {"projects": {"app": {"path": "app"}}})
    chat.say("/app read @notes")
    prompt = chat.prompt("@ann has @notes", forwarded=True)
    assert prompt.text == "read @notes\n\n@ann has \\@notes"


def test_cancel_in_reply_to_an_approval_stops_the_run_that_asks(chat):
    asking, _ = (chat.prompt("hi", place=GROUP, sender=sender) for sender in (1, 2))
    chat.receive(TurnBegan(place=GROUP, turn_id=asking.id, runner=asking.to, prompt=asking, at=0))
    card = Replied(message_id=90, text="Run?", from_bot=True, buttons=(f"{asking.to}:r1:yes",))
    chat.say("/cancel", place=GROUP, replied=card)
    assert [cancel.turn_id for cancel in chat.sent(Cancel)] == [asking.id]


def test_directives_alone_say_continue_only_if_no_words_follow(chat):
    for first in ("/demo", "/demo continue"):
        chat.say(first)
        chat.prompt("a report", forwarded=True)
    chat.prompt("/demo")
    assert texts(chat) == ["a report", "continue\n\na report", "continue"]


def test_a_reply_to_a_file_names_it(chat):
    upload = Upload(kind="document", file_id="f", name="notes.txt", mime_type="text/plain")
    prompt = chat.prompt("sum it up", replied=Replied(message_id=90, upload=upload))
    assert "<replied_message>\n[file: notes.txt]\n</replied_message>" in prompt.text


def test_a_task_for_an_engine_or_a_project_does_not_answer_an_open_question(chat):
    chat.receive(TextAwaited(place=PRIVATE, runner="runner:a", subject="q", is_open=True))
    for words in ("/codex one", "/Demo two", "/etc/hosts", "@types/node"):
        chat.say(words)
        chat.wait(5)
    assert texts(chat) == ["one", "two"]
    assert [each.input.text for each in chat.sent(Chosen)] == ["/etc/hosts", "@types/node"]


def test_new_says_that_it_did_not_run_the_words_after_it(chat):
    chat.say("/new fix the bug")
    assert "were not run" in chat.text()


@pytest.mark.parametrize(
    ("sent", "run"),
    [
        ("git commit —amend -m “it’s”", 'git commit --amend -m "it\'s"'),
        ("git checkout — a—b ‘c — d’", "git checkout -- a—b 'c — d'"),
        ("grep '“' —", "grep '“' —"),
    ],
)
def test_a_shell_command_loses_a_phones_corrections(chat, sent, run):
    assert chat.prompt(f"/shell {sent}").text == run


def test_a_models_name_may_be_quoted(chat):
    chat.say("/model set “opus”")
    assert chat.prompt("hi").options.model == "opus"


def test_cancel_takes_the_only_run_and_asks_when_there_are_several(chat):
    prompts = [chat.prompt("hi", place=GROUP, sender=sender) for sender in (1, 2)]
    chat.say("/cancel", place=GROUP)
    assert "reply /cancel" in chat.text("reply")
    chat.wait(2)
    running = prompts[1]
    chat.receive(
        TurnBegan(place=GROUP, turn_id=running.id, runner=running.to, prompt=running, at=0)
    )
    for _ in range(2):  # sent twice by accident
        chat.say("/cancel", place=GROUP)
    assert [cancel.turn_id for cancel in chat.sent(Cancel)] == [running.id]


@pytest.mark.parametrize(
    "text", ["/restart", "/shell ls", "/verbose", "/planmode on", "/model set x", "/steer"]
)
def test_in_a_group_changes_need_an_admin(chat, text):
    chat.say(text, place=GROUP)
    (check,) = chat.mail
    assert isinstance(check, CheckAdmin)
    chat.receive(check.input.but(is_admin=False))
    assert "restricted to group admins" in chat.text()


def test_settings_apply_from_the_next_message(chat):
    for command in ("/planmode", "/verbose  ON", "/model set opus", "/steer"):
        chat.say(command)
    prompt = chat.prompt("hi")
    options = prompt.options
    assert (options.mode, options.progress.verbosity, options.model) == ("plan", "verbose", "opus")
    assert prompt.steer and not chat.prompt("/queue later").steer
    chat.say("/planmode")
    assert chat.prompt("hi").options.mode == "acceptEdits"


def test_in_the_home_folder_with_no_project_everything_asks(chat, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert chat.prompt("hi").options.mode == "default"
    assert chat.prompt("/demo hi").options.mode == "acceptEdits"


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        (".new", "Did you mean /new?"),
        ("/gone hi", "nowhere does not exist"),
        ("/verbose loudly", "usage: /verbose"),
        ("/shell", "usage: /shell"),
        ("/cancel", "nothing running in this chat."),
    ],
)
def test_mistakes_get_a_reply_and_no_run(chat, text, reply):
    chat.say(text)
    chat.wait(5)
    assert reply in chat.text() and not texts(chat)


def test_past_its_limits_a_chat_refuses_at_once(chat):
    chat.receive(BacklogChanged(place=PRIVATE, state="full"))
    chat.say("hi")
    assert "still undelivered" in chat.text()
    chat.receive(BacklogChanged(place=PRIVATE, state="clear"))
    for _ in range(MAX_QUEUE + 1):
        chat.prompt("hi")
    assert len(texts(chat)) == MAX_QUEUE and "Not run" in chat.text()


def test_a_task_does_not_overtake_the_setting_whose_admin_check_is_under_way(chat):
    chat.say("/planmode on", place=GROUP)
    chat.say("/verbose on", place=GROUP)
    chat.say("mine", place=GROUP)
    assert chat.prompt("theirs", place=GROUP, sender=2).text == "theirs"
    for _ in range(2):
        chat.receive(chat.sent(CheckAdmin)[-1].input.but(is_admin=True))
    chat.wait(1)
    assert texts(chat) == ["theirs", "mine"] and chat.sent(Prompt)[-1].options.mode == "plan"


def test_a_lookup_that_never_ends_holds_nobody_for_good(chat):
    chat.say("/planmode on", place=GROUP)
    chat.say("mine", place=GROUP)
    chat.wait(line.PATIENCE_SECONDS)
    dispatch.move_up(chat.chat)
    chat.wait(1)
    assert texts(chat) == ["mine"]


@pytest.mark.parametrize(("found", "start"), [("abc", "plain"), (None, "latest")])
def test_continue_goes_to_the_runner_of_the_latest_session_and_so_does_what_follows(
    chat, found, start
):
    chat.say("/continue")
    chat.say("/queue and then this")
    chat.receive(LatestFound(place=PRIVATE, asked=chat.sent(FindLatest)[0], session_id=found))
    chat.wait(1)
    first, second = chat.sent(Prompt)
    assert (first.session.id, first.session.start, first.to) == (found, start, second.to)


def test_in_a_backlog_a_command_drops_only_what_was_sent_just_before_it(chat):
    chat.say("an earlier task", sent_at=chat.chat.now - 60)
    chat.say("/continue")
    assert texts(chat) == ["an earlier task"]


def test_a_reply_to_an_earlier_part_of_an_answer_continues_its_session_and_project(chat):
    final = Show(key="k", place=PRIVATE, foot=text("🏷 dir: demo\n↩️ claude --resume abc"))
    written = (Written(message_id=70), Written(message_id=71))
    (parts,) = Entry(key="k", place=PRIVATE, show=final, written=written).sequels()
    chat.receive(parts)
    prompt = chat.prompt("why?", replied=Replied(message_id=70, text="Part one", from_bot=True))
    assert (prompt.session.id, prompt.options.project) == ("abc", "demo")


def test_a_long_paste_stays_one_prompt_whatever_its_pieces_begin_with(chat):
    pieces = ["x" * 4000, "/demo " + "y" * 4000, "@pytest.fixture"]
    for piece in pieces:
        chat.say(piece)
    chat.wait(1)
    assert texts(chat) == ["\n\n".join(pieces)]


def leave_open(chat, text):
    """A new session that has answered, and still has its process."""
    prompt = chat.prompt(text)
    turn, named = {"place": PRIVATE, "turn_id": prompt.id}, prompt.session.but(id=f"s{prompt.id}")
    chat.receive(TurnBegan(runner=prompt.to, prompt=prompt, at=0, **turn))
    chat.receive(SessionOpened(asked=prompt.session, session=named, **turn))
    chat.receive(TurnFinished(outcome="done", session=named, **turn))
    return named


def test_continue_joins_an_open_session_that_the_search_has_missed(chat):
    session = leave_open(chat, "hi")
    leave_open(chat, "/codex hi")
    chat.say("/continue")
    chat.receive(LatestFound(place=PRIVATE, asked=chat.sent(FindLatest)[0]))
    chat.wait(1)
    assert chat.sent(Prompt)[-1].session == session


def test_continue_runs_nothing_if_the_search_has_failed(chat):
    chat.say("/continue")
    chat.receive(LatestFound(place=PRIVATE, asked=chat.sent(FindLatest)[0], problem="no answer"))
    chat.wait(1)
    assert chat.text() == "error: no answer" and not texts(chat)


def test_signing_in_closes_the_engines_open_sessions(chat):
    leave_open(chat, "hi")
    session = leave_open(chat, "/codex hi")
    work = SignIn(id="a", place=PRIVATE, engine="codex", expires_at=0)
    chat.receive(SignInEnded(place=PRIVATE, work=work))
    assert chat.sent(Release) == [Release(runner=session.runner)]


def test_a_plain_message_does_not_join_a_reply(chat):
    chat.say("one", replied=Replied(message_id=9))
    chat.prompt("two")
    assert texts(chat) == ["one", "two"]


def test_a_follow_up_mode_for_one_message_is_not_lost_to_the_next(chat):
    chat.say("/steer one")
    chat.prompt("two")
    assert [(p.text, p.steer) for p in chat.sent(Prompt)] == [("one", True), ("two", False)]
    chat.say("/queue three")
    assert chat.prompt("four").text == "three\n\nfour"


@pytest.mark.parametrize("command", ["/cancel", "/new"])
def test_a_session_whose_end_is_told_to_another_chat_is_closed_only_once(chat, command):
    leave_open(chat, "hi")
    chat.say(command)
    chat.wait(2)
    chat.say("/cancel")
    assert len(chat.sent(Cancel)) == 1 and chat.text() == "nothing running in this chat."
