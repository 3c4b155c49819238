"""/status, /help, /sessions, /fork and /commands."""

import pytest

from actors.chat import routing
from actors.system.store import Store
from messages.base import Place
from messages.runs import Cancel, EngineCommand, Prompt, SessionRef
from messages.sessions import (
    CommandsListed,
    ListCommands,
    ListSessions,
    PastSession,
    SessionsListed,
)
from messages.system import AskStatus, RunStatus, Status
from tests.support.bridge import telegram
from tests.support.plain import PRIVATE, START, PlainChat, PlainSession

pytestmark = pytest.mark.usefixtures("engines_on_path")
GROUP = Place(chat_id=-5)
RUNS = {"owner": (1, 1), "guest": (2, 2), "team": (-5, 2), "other": (-6, 3)}


@pytest.fixture
def chat(tmp_path):
    return PlainChat(tmp_path, telegram(chat_id=1, allowed_user_ids=[1, 2, 3]))


def button(show, label):
    return next(each.data for row in show.buttons for each in row if label in each.label)


def answer_status(chat):
    usual = {"engine": "claude", "state": "working", "since": START - 65, "cost": 0.5}
    runs = tuple(
        RunStatus(id=name, text=name, runner=name, place=Place(chat_id=at), sender=by, **usual)
        for name, (at, by) in RUNS.items()
    )
    context = chat.sent(AskStatus)[-1].context
    chat.receive(Status(started_at=0, actors=(), runs=runs, context=context))


@pytest.mark.parametrize(
    ("chat_id", "sender", "seen"),
    [(1, 1, ["owner", "team", "other"]), (2, 2, ["guest", "team"]), (-5, 1, ["team"])],
)
def test_status_shows_what_the_asker_may_see(chat, chat_id, sender, seen):
    chat.say("/status", place=Place(chat_id=chat_id), sender=sender)
    answer_status(chat)
    assert [name for name in RUNS if f". {name}" in chat.text()] == seen
    assert "working · 1m 05s · $0.50" in chat.text()


def test_status_cancels_only_what_it_would_show(chat):
    chat.say("/status")
    answer_status(chat)
    data = button(chat.shown(), "Cancel 3")
    for place, cancelled in ((GROUP, []), (PRIVATE, ["other"])):
        chat.tap(data, place=place, sender=1)
        answer_status(chat)
        assert [cancel.turn_id for cancel in chat.sent(Cancel)] == cancelled


def test_help_fits_one_screen(chat):
    chat.say("/help")
    assert "/undo" in chat.text() and len(chat.text().splitlines()) <= 30


def choose_session(chat, engine, **where):
    chat.say("/sessions", **where)
    work = chat.sent(ListSessions)[-1]
    ref = SessionRef(engine=engine, folder=work.folder, id="s1")
    found = (PastSession(ref=ref, title="Old work", used_at=START - 7200),)
    chat.receive(
        SessionsListed(place=work.said.place, said=work.said, folder=work.folder, sessions=found)
    )
    assert f"Old work\n{engine} · 2h ago" in chat.text()
    chat.tap(button(chat.shown(), "Old work"), sender=1, **where)
    return ref


@pytest.mark.parametrize("engine", ["claude", "codex"])
def test_a_tap_continues_a_session_on_any_engine(chat, engine):
    ref = choose_session(chat, engine)
    assert chat.prompt("go on").session == ref


def test_a_tap_does_not_change_a_groups_engine(chat):
    choose_session(chat, "codex", place=GROUP)
    assert "Reply to this message" in chat.text() and "codex resume s1" in chat.text()
    assert routing.current_engine(chat.chat, GROUP) == "claude"


def test_a_fork_gets_a_runner_of_its_own(chat):
    chat.say("/fork")
    assert "no session to fork" in chat.text()
    ref = choose_session(chat, "claude")
    chat.say("/fork")
    copy = chat.prompt("another way").session
    assert (copy.id, copy.start) == ("s1", "fork") and copy.runner != ref.runner


def test_an_engine_that_cannot_fork_says_so(chat):
    choose_session(chat, "gemini")
    chat.say("/fork another way")
    assert "cannot fork" in chat.text() and not chat.sent(Prompt)


def test_a_button_runs_the_engines_command_even_if_the_bridge_has_one_too(chat):
    chat.say("/commands")
    names = [*(f"skill{number}" for number in range(20)), "status"]
    commands = tuple(EngineCommand(name=name) for name in names)
    chat.receive(CommandsListed(place=PRIVATE, asked=chat.sent(ListCommands)[0], commands=commands))
    chat.tap(button(chat.shown(), "More"))
    chat.tap(button(chat.shown(), "/status"))
    assert chat.sent(Prompt)[0].text == "/status"


def test_an_engine_that_lists_no_commands_is_not_awaited_for_ever(chat):
    chat.say("/commands")
    runner = PlainSession()
    runner.tell(chat.sent(ListCommands)[0])
    assert runner.session.launch and not runner.sent(CommandsListed)
    runner.wait(30)
    chat.receive(runner.sent(CommandsListed)[0])
    assert "listed no commands" in chat.text()


def test_the_commands_buttons_work_after_the_settings_menu(chat, tmp_path):
    """On a real store, which reads each table as the model that it was first opened with."""
    store = Store(tmp_path / "store")
    chat.chat.table = store.table
    chat.tap("config:home")
    chat.say("/commands")
    commands = (EngineCommand(name="compact"),)
    chat.receive(CommandsListed(place=PRIVATE, asked=chat.sent(ListCommands)[0], commands=commands))
    store.commit()
    chat.tap(button(chat.shown(), "/compact"))
    store.close()
    assert chat.sent(Prompt)[0].text == "/compact"
