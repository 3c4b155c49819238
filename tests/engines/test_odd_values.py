"""Values that are valid JSON to an engine, and must still not stop a run."""

import pytest

from actors.runner.engines.codex.requests import translate
from actors.runner.engines.events import Decision
from messages.meters import Spent
from tests.support.plain import PlainSession


@pytest.mark.parametrize("figure", ["NaN", "Infinity", "1e999"])
def test_a_figure_that_is_not_finite_costs_neither_the_answer_nor_the_ledger(figure):
    run = PlainSession()
    run.prompt()
    usage = f'"model_usage_since_last_result": {{"m": {{"costUSD": {figure}}}}}'
    run.read(f'{{"type": "result", "result": "Done.", {usage}}}'.encode())
    assert "Done." in run.text("final") and not run.sent(Spent)


def test_a_question_with_an_odd_id_can_be_answered():
    params = {"questions": [{"id": [1], "question": "Which?", "options": []}]}
    _, word = translate("1", "item/tool/requestUserInput", params, None, "")
    assert word(Decision(allow=True, answers=(("This",),))) == {
        "answers": {"[1]": {"answers": ("This",)}}
    }
