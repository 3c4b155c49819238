"""/agent, /model, /reasoning and the check of versions, on a plain chat."""

import pytest

from messages.base import Place
from messages.engines import CheckVersion, VersionChecked
from messages.incoming import CheckAdmin
from messages.runs import Cancel, Catalogue, ModelChoice
from messages.screen import Toast
from tests.support.plain import PRIVATE, PlainChat


@pytest.fixture
def chat(tmp_path, engines_on_path):
    return PlainChat(tmp_path)


def buttons(chat):
    return {button.label: button.data for row in chat.shown().buttons for button in row}


def press(chat, label):
    chat.tap(buttons(chat)[label], message_id=99)


def test_agent_shows_its_source_and_switches_by_button(chat):
    chat.say("/agent")
    assert "engine: claude (global default)" in chat.text() and "gemini ⚠️" in buttons(chat)
    press(chat, "codex")
    assert chat.shown().replaces == 99 and "✓ codex" in buttons(chat)
    assert chat.prompt("hello").options.engine == "codex"
    chat.say("/agent clear")
    assert chat.prompt("hello").options.engine == "claude"


def test_a_topic_is_nearer_than_its_chat(chat):
    topic = PRIVATE.but(thread_id=7)
    chat.say("/agent set pi")
    chat.say("/model set big")
    chat.say("/reasoning set HIGH", place=topic)
    chat.say("/agent", place=topic)
    assert "engine: pi (chat default)" in chat.text()
    assert "big (set for this chat)" in chat.text() and "high (set for this topic)" in chat.text()


def test_models_are_paged_and_long_names_fit_their_buttons(chat):
    names = [f"provider/{'long' * 20}-{number}" for number in range(15)]
    models = (ModelChoice(id=n, label=n[-2:], reasoning_levels=("low",)) for n in names)
    chat.chat.catalogues["claude"] = Catalogue(models=tuple(models))
    chat.say("/model")
    assert all(len(data.encode()) <= 64 for data in buttons(chat).values())
    press(chat, "More ▸")
    stale = buttons(chat)["13"]
    press(chat, "14")
    chat.say("/reasoning")
    assert list(buttons(chat)) == ["Low", "Clear"]
    chat.tap("config:effort")
    assert list(buttons(chat)) == ["Low", "Clear override", "← Back"]
    press(chat, "Low")
    options = chat.prompt("hello").options
    assert (options.model, options.reasoning) == (names[14], "low")
    chat.chat.catalogues.clear()
    chat.tap(stale)
    assert chat.sent(Toast)[-1].text == "That is no longer on offer"


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        ("/agent set", "usage: /agent"),
        ("/agent set nope", "unknown engine `nope`"),
        ("/agent set shell", "not an agent"),
        ("/model set --help", "usage: /model"),
        ("/reasoning set codex max", "use one of low, medium, high, xhigh"),
        ("/reasoning set gemini low", "nor any other"),
        ("/auth", "usage: /auth codex"),
        ("/auth claude", "claude auth login"),
        ("/threads search", "usage: /threads"),
    ],
)
def test_bad_arguments_change_nothing(chat, command, reply):
    chat.say(command)
    assert reply in chat.text()
    options = chat.prompt("hello").options
    assert (options.engine, options.model, options.reasoning) == ("claude", None, None)


@pytest.mark.parametrize("data", ["agent:pi", "model:pi:", "reasoning:pi:"])
def test_in_a_group_the_buttons_need_an_admin(chat, data):
    chat.tap(data, place=Place(chat_id=-5))
    assert chat.sent(CheckAdmin) and not chat.sent(Toast)


def test_a_version_is_checked_beside_the_run_and_only_once(chat):
    chat.prompt("/opencode hello")
    (check,) = chat.sent(CheckVersion)
    chat.receive(VersionChecked(place=PRIVATE, engine="opencode", binary=check.binary))
    chat.prompt("/opencode again")
    assert len(chat.sent(CheckVersion)) == 1 and not chat.sent(Cancel)


def test_a_stored_level_that_the_engine_lacks_is_ignored_with_a_note(chat):
    chat.chat.prefs.change_engine(PRIVATE, "claude", reasoning="minimal")
    chat.say("/reasoning")
    prompt = chat.prompt("hello")
    assert prompt.options.reasoning is None
    assert all(
        "minimal is set, but ignored" in words for words in (chat.text("reply"), *prompt.notes)
    )
    assert len(prompt.notes) == 1 and not chat.prompt("/codex hello").notes


def test_in_a_terminal_the_model_is_that_of_its_projects_engine(tmp_path, engines_on_path):
    chat = PlainChat(tmp_path, {"projects": {"app": {"path": ".", "default_engine": "pi"}}})
    terminal = {"place": Place(client="client:1"), "folder": str(tmp_path)}
    chat.say("/model set big", **terminal)
    options = chat.prompt("hello", **terminal).options
    assert (options.engine, options.model) == ("pi", "big")
