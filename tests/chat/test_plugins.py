from messages.incoming import Said
from messages.plugin_api import Request, Run
from messages.plugins import CallPlugin, PluginRuns
from messages.runs import Prompt, TurnFinished
from tests.support.plain import PRIVATE, PlainChat


def test_a_captured_run_has_a_turn_of_its_own_and_is_shown_if_a_person_continues_it(
    tmp_path, engines_on_path
):
    chat = PlainChat(tmp_path)
    chat.say("/steer")
    request = Request(arguments="", chat_id=1, folder=tmp_path)
    call = CallPlugin(id="c", command="x", said=Said(id="c", place=PRIVATE), request=request)
    run = Run(prompt="look", then="", captured=True)
    chat.receive(PluginRuns(place=PRIVATE, id="r", call=call, run=run))
    (first,) = chat.sent(Prompt)
    assert first.is_captured and not first.steer
    ended = TurnFinished(place=PRIVATE, turn_id="r", outcome="interrupted", session=first.session)
    chat.receive(ended)
    assert chat.sent(CallPlugin)[-1].request.outcome == "interrupted"
    chat.tap("run:r")
    assert [prompt.is_captured for prompt in chat.sent(Prompt)] == [True, False]
