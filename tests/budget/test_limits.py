import json
from functools import partial

import pytest

from actors.jobs.prices import rates_of
from actors.runner.engines.events import TurnEnded
from actors.runner.session.part import Logged
from config.runs import Footer
from messages.content import plain
from messages.meters import AskDayTotal, LookUpPrice, Price, Rates
from messages.runs import Cancel, Prompt, TurnFinished, Usage
from messages.screen import Amend, Remove, Show, Toast
from tests.support.metered import Metered
from tests.support.plain import START

UNTIL_MIDNIGHT = 5 * 3600
STOPPING = {"enabled": True, "max_cost_per_day": 1, "auto_cancel": True}
PRICE = Price(model="some-model", rates=Rates(input=1e-3, cached=1e-4, output=2e-3), found_at=START)
NO_COST_LINE = Footer(show_api_cost=False)


@pytest.fixture
def metered(tmp_path, engines_on_path):
    return partial(Metered, tmp_path)


def spent(world):
    return world.desk.ledger.today(world.now).cost


@pytest.mark.parametrize(
    ("limit", "cost", "mark", "line"),
    [
        ("max_cost_per_run", 0.69, "1.0k/50\n", "turn complete\n"),
        ("max_cost_per_run", 0.73, "⚠️ 73%", "⚠️ Run cost $0.73 is 73% of per-run budget $1.00"),
        ("max_cost_per_run", 1.2, "🛑 budget", "🛑 Run cost $1.20 exceeded per-run budget $1.00"),
        ("max_cost_per_day", 0.7, "⚠️ 70%", "⚠️ Daily cost $0.70 is 70% of daily budget $1.00"),
        ("max_cost_per_day", 1.0, "🛑 budget", "🛑 Daily cost $1.00 exceeded daily budget $1.00"),
    ],
)
def test_a_final_says_how_it_stands(metered, limit, cost, mark, line):
    assert mark in metered(enabled=True, **{limit: 1}).turn(cost)
    world = metered(enabled=True, **{limit: 1})
    assert line in world.turn(cost, world.session(footer=NO_COST_LINE))


def test_without_auto_cancel_a_limit_only_alerts_and_no_prompt_waits(metered):
    world = metered(enabled=True, max_cost_per_day=1)
    world.turn(2, run := world.session())
    run.prompt()
    assert run.session.turns.current
    assert "cost_budget.exceeded" in [each.event for each in run.sent(Logged)]


def test_a_budget_that_is_off_is_not_asked_and_still_counts(metered):
    world = metered(max_cost_per_day=1, max_cost_per_run=1, auto_cancel=True)
    assert "🛑" not in world.turn(2, run := world.session())
    assert not run.sent(AskDayTotal) and spent(world) == 2


def test_the_day_includes_what_others_spend_meanwhile(metered):
    world = metered(enabled=True, max_cost_per_day=1)
    world.begin(slow := world.session())
    world.turn(0.5)
    assert "⚠️ 80%" in world.end(slow, 0.3)


def test_an_outlier_is_named_with_or_without_a_budget(metered):
    assert "💸 This run cost $21.50 (over the $20.00 alert)" in metered().turn(21.5)
    assert "💸" not in metered().turn(19.99)
    assert "💸" not in metered(warn_run_above_usd=0).turn(50)
    assert "💸" not in metered(notify_run_outlier=False).turn(50)


def test_a_session_closes_once_its_turns_add_up_to_the_limit(metered):
    world = metered(enabled=True, max_cost_per_run=1, auto_cancel=True)
    assert "Stopped" not in world.turn(0.6, run := world.session())
    assert "🛑 Stopped: this session has cost $1.20" in world.turn(0.6, run)
    assert not run.session.lifetime.is_open


def test_a_spent_day_refuses_prompts_until_the_hosts_midnight(metered):
    world = metered(**STOPPING)
    assert "🛑 Stopped: today has cost $1.10" in world.turn(1.1)
    world.now += UNTIL_MIDNIGHT - 1
    world.begin(run := world.session())
    assert not run.session.launch and run.sent(TurnFinished) and run.session.due() is None
    assert "🛑 Daily budget reached ($1.10 of $1.00)." in world.chat.text("progress")
    world.now += 1
    assert "🛑" not in world.turn(0.1)


def test_run_anyway_runs_once_and_expires_after_a_day(metered):
    world = metered(**STOPPING)
    world.turn(1)
    chat, run = world.chat, world.session()
    for delay, toasts in [(0, ["Running once"]), (86401, [])]:
        world.begin(run if delay else world.session(), f"after {delay}")
        ((button,),) = chat.shown("progress").buttons
        chat.chat.now += delay
        for toast in [*toasts, "This button has expired"]:
            chat.tap(button.data)
            assert chat.sent(Toast)[-1].text == toast
    (prompt,) = chat.sent(Prompt)
    run.tell(prompt)
    assert run.session.turns.current.prompt.text == "after 0"
    assert "🛑 Stopped" in world.end(run, 0.1)


def test_a_trigger_is_skipped_with_one_silent_notice_a_day(metered):
    world = metered(**STOPPING)
    world.turn(1)
    for trigger in ("cron:a", "cron:a", "webhook:b"):
        world.begin(world.session(), trigger=trigger, reply_to="announcement")
    first, _ = world.chat.sent(Show)
    assert "cron:a is skipped" in plain(first.body) and first.silent and not first.buttons
    assert [each.key for each in world.chat.sent(Remove)] == ["progress:p1", "announcement"]


def test_a_question_that_was_lost_is_asked_again(metered):
    run = metered(**STOPPING).session()
    run.prompt()
    run.wait(2)
    assert len(run.sent(AskDayTotal)) == 2 and not run.session.launch


def test_cancelled_and_failed_turns_are_paid_for_too(metered):
    world = metered(enabled=True, max_cost_per_run=1)
    world.begin(run := world.session())
    run.tell(Cancel(runner="r"), TurnEnded(error="interrupted", usage=Usage(cost=0.25)))
    assert "🛑 Run cost $1.50 exceeded" in world.turn(1.5, error="boom")
    assert spent(world) == 1.75


def test_tokens_are_priced_as_an_estimate(metered):
    world = metered()
    world.begin(run := world.session(engine="codex", mode="edit"))
    assert world.sent(LookUpPrice) == [LookUpPrice(id="some-model")]
    world.receive(PRICE)
    assert "💰≈$0.65 · " in world.end(run, cached_tokens=500)
    assert "💰≈$1.10 · " in world.turn(run=world.session(engine="codex", mode="edit"))
    assert len(world.sent(LookUpPrice)) == 1 and spent(world) == pytest.approx(1.75)


def test_an_old_price_serves_while_it_is_looked_up_again(metered):
    world = metered()
    world.receive(PRICE)
    world.now += 8 * 86400
    assert "💰≈$1.10 · " in world.turn(run=world.session(engine="codex", mode="edit"))
    assert len(world.sent(LookUpPrice)) == 1


def test_an_answer_does_not_wait_for_a_price_but_the_next_prompt_does(metered):
    world = metered(**STOPPING)
    assert "🔢" in world.turn(run=(first := world.session()))
    world.begin(second := world.session())
    assert not second.session.launch and not second.sent(TurnFinished)
    world.receive(PRICE)
    assert "💰≈$1.10\n🛑 Daily cost $1.10 exceeded" in plain(first.sent(Amend)[0].line)
    assert "Daily budget reached" in world.chat.text("progress")


def test_a_model_without_a_price_is_unmetered(metered):
    world = metered(**STOPPING)
    world.turn(run=(run := world.session()))
    world.desk.books.tick(world.desk.books.due())
    world.deliver()
    assert "No price is known for some-model" in plain(run.sent(Amend)[0].line)
    assert "1 unmetered" in plain(world.command("/stats").body)


def test_the_price_list_knows_models_with_and_without_their_provider():
    rates = rates_of("gpt-5")
    assert 0 < rates.cached < rates.input < rates.output
    assert rates_of("openai/gpt-5") == rates_of("my-gateway/gpt-5") == rates
    assert rates_of("home-made") is None


@pytest.mark.parametrize(
    ("content", "cost"),
    [
        (json.dumps({"date": "2027-01-15", "total_usd": 1.5, "new": 1}), 1.5),
        (json.dumps({"date": "2027-01-14", "total_usd": 1.5}), 0),
        (json.dumps({"date": None}), 0),
        ("{", 0),
    ],
)
def test_what_untether_spent_today_is_imported_once(metered, tmp_path, content, cost):
    world, path = metered(), tmp_path / "daily_cost.json"
    path.write_text(content)
    world.desk.ledger.import_once(path, START)
    world.turn(1)
    assert path.read_text() == content
    path.write_text(json.dumps({"date": "2027-01-15", "total_usd": 7}))
    world.desk.ledger.import_once(path, START)
    assert spent(world) == cost + 1
