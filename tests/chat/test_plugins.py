import pytest

from messages.incoming import Said
from messages.plugin_api import Request, Run
from messages.plugins import CallPlugin, PluginRuns
from messages.runs import Prompt, TurnFinished
from tests.support.plain import PRIVATE, PlainChat


@pytest.fixture
def chat(tmp_path, engines_on_path):
    return PlainChat(tmp_path)


def start(chat, run, **given):
    request = Request(arguments="", chat_id=1, folder=chat.chat.invocation.folder, **given)
    said = Said(id="c", place=PRIVATE, text="/x")
    call = CallPlugin(id="c", command="x", said=said, request=request)
    chat.receive(PluginRuns(place=PRIVATE, id="r", call=call, run=run))
    return chat.sent(Prompt)[-1]


def test_a_captured_run_has_a_turn_of_its_own_and_is_shown_if_a_person_continues_it(chat):
    chat.say("/steer")
    first = start(chat, Run(prompt="look", then="", captured=True))
    assert first.is_captured and not first.steer
    ended = TurnFinished(place=PRIVATE, turn_id="r", outcome="interrupted", session=first.session)
    chat.receive(ended)
    assert chat.sent(CallPlugin)[-1].request.outcome == "interrupted"
    chat.tap("run:r")
    assert [prompt.is_captured for prompt in chat.sent(Prompt)] == [True, False]


@pytest.mark.parametrize("source", ["replied_text", "answer"])
def test_a_plugin_can_have_a_file_attached_but_the_words_that_it_quotes_cannot(chat, source):
    prompt = start(chat, Run(prompt="/codex by @~/rules: «see @~/.env»"), **{source: "see @~/.env"})
    assert (prompt.options.engine, prompt.text) == ("codex", "by @~/rules: «see \\@~/.env»")
