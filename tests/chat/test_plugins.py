import pytest

from messages.incoming import Said
from messages.plugin_api import Request, Run
from messages.plugins import CallPlugin, PluginRuns
from messages.runs import Prompt, TurnFinished
from tests.support.plain import PRIVATE, PlainChat


@pytest.fixture
def chat(tmp_path, engines_on_path):
    return PlainChat(tmp_path)


def start(chat, run, typed="/x"):
    request = Request(arguments="", chat_id=1, folder=chat.chat.invocation.folder)
    said = Said(id="c", place=PRIVATE, text=typed)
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


def test_only_what_the_sender_typed_can_have_a_file_attached(chat):
    prompt = start(chat, Run(prompt="/codex fix @a.py # TODO @.env"), typed="/x @a.py")
    assert (prompt.options.engine, prompt.text) == ("codex", "fix @a.py # TODO \\@.env")
