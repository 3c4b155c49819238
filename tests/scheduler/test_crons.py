"""The config's crons, from the clock to their prompts."""

import json
import time

import pytest

from actors.chat.commands.trigger_runs import AT_ONCE
from messages.base import Place
from messages.runs import TurnFinished
from messages.schedules import Manage, RequestDenied, SendPrompt, SentRun
from messages.screen import Alarm, Amend, Urgency
from messages.system import Started
from tests.support.plain import PRIVATE
from tests.support.scheduled import Scheduled, cron, triggers, webhook

HOUR, DAY = 3600, 86400


@pytest.fixture
def make(tmp_path, engines_on_path):
    return lambda *crons, more=(), **rest: Scheduled(tmp_path, triggers(crons, **rest), *more)


def test_each_firing_is_a_new_unattended_session_with_its_overrides(make):
    chat = make(cron(permission_mode="plan", model="haiku", reasoning="low"))
    own = chat.prompt("hello").session
    chat.run_for(2 * DAY)
    first, second = chat.prompts[1:]
    options = first.options
    assert (first.text, first.trigger, first.unattended) == ("report", "cron:nightly", True)
    assert (options.mode, options.model, options.reasoning) == ("plan", "haiku", "low")
    assert len({own.runner, first.to, second.to}) == 3
    assert chat.text(first.reply_to) == "⏰ Scheduled: cron:nightly"
    assert chat.shown(first.reply_to).silent
    assert chat.prompt("and now").session == own


def test_time_zones(make):
    chat = make(cron("paris"), cron("utc", timezone="UTC"), default_timezone="Europe/Paris")
    assert [prompt.trigger for prompt in chat.prompts] == ["cron:paris"]
    chat.run_for(HOUR)
    assert chat.prompts[-1].trigger == "cron:utc"


def test_it_posts_to_its_projects_chat_with_that_projects_engine(make, tmp_path):
    project = {"path": str(tmp_path), "chat_id": -5, "default_engine": "codex"}
    chat = make(cron(project="Web", thread_id=3), more=[{"projects": {"web": project}}])
    chat.run_for(HOUR)
    (prompt,) = chat.prompts
    assert prompt.place == Place(chat_id=-5, thread_id=3)
    assert (prompt.options.project, prompt.options.engine) == ("web", "codex")


def test_a_run_that_cannot_start_says_why(make):
    chat = make(cron(permission_mode="full"))
    chat.run_for(HOUR)
    assert not chat.prompts and "cron:nightly\nerror: for claude" in chat.text()


def test_a_restart_or_an_edit_in_the_firing_minute_fires_once(make):
    chat = make(cron())
    chat.run_for(HOUR + 5)
    chat.restart()
    chat.reconfigure(triggers([cron(schedule="0 9,10 * * *")]))
    chat.run_for(120)
    assert len(chat.prompts) == 1


@pytest.mark.parametrize(
    ("schedule", "slept", "runs"),
    [
        ("0 9 * * *", HOUR + 590, 1),
        ("0 9 * * *", HOUR + 610, 0),
        ("1-59 * * * *", 9 * HOUR + 90, 1),
        ("0 9 * * *", 3 * DAY + HOUR + 60, 1),
    ],
)
def test_after_a_sleep_only_a_recent_firing_is_made_up_for(make, schedule, slept, runs):
    chat = make(cron(schedule=schedule))
    chat.sleep(slept)
    chat.restart()
    assert len(chat.prompts) == runs and chat.desk.timetable.due() > chat.chat.now
    assert runs or chat.text() == "⏰ Skipped while the bridge was down or asleep: cron:nightly"


def test_a_one_shot_stays_spent_through_restarts_and_typos(make):
    chat = make(cron(run_once=True))
    chat.run_for(2 * DAY)
    chat.restart()
    chat.reconfigure(triggers([cron(run_once=True, schedule="oops")]))
    chat.reconfigure(triggers([cron(run_once=True)], enabled=False))
    chat.reconfigure(triggers([cron(run_once=True)]))
    chat.run_for(2 * DAY)
    assert len(chat.prompts) == 1 and chat.desk.timetable.due() is None
    chat.receive(Started(place=PRIVATE))
    assert "triggers: none (1 spent one-shot)" in chat.text("greeting")


def test_untethers_spent_one_shots_are_imported_once(make, tmp_path):
    record = tmp_path / "run_once_fired.json"
    record.write_text(content := json.dumps({"fired": {"nightly": "2026-12-01T09:00:00"}}))
    chat = make(cron(run_once=True))
    chat.desk.import_spent(record)
    chat.run_for(DAY)
    assert not chat.prompts and record.read_text() == content
    chat.reconfigure(triggers())
    chat.reconfigure(triggers([cron(run_once=True)]))
    chat.desk.import_spent(record)
    chat.run_for(DAY)
    assert len(chat.prompts) == 1


def test_an_unreadable_record_is_reported(make, tmp_path):
    (record := tmp_path / "run_once_fired.json").write_text("[")
    (chat := make()).desk.import_spent(record)
    assert "is unreadable" in chat.sent(Alarm)[0].text


def test_a_reload_adds_changes_and_removes(make):
    chat = make(cron("old"), cron("kept"))
    chat.reconfigure(triggers([cron("kept", prompt="newer"), cron("new")]))
    chat.run_for(HOUR)
    fired = {prompt.trigger: prompt.text for prompt in chat.prompts}
    assert fired == {"cron:kept": "newer", "cron:new": "report"}


@pytest.mark.parametrize("key", [None, "nightly"])
def test_a_pause_survives_a_restart_and_is_not_made_up_for(make, key):
    chat = make(cron())
    chat.ask(Manage(verb="pause", key=key))
    chat.restart()
    chat.sleep(HOUR + 60)
    chat.ask(Manage(verb="resume", key=key))
    chat.run_for(HOUR)
    assert not chat.prompts
    chat.run_for(DAY)
    assert len(chat.prompts) == 1


def test_managing_by_id(make):
    chat = make(cron("ci"), webhooks=[webhook("ci")])
    refusals = {
        Manage(verb="fire", key="ci"): "could be cron:ci or webhook:ci",
        Manage(verb="pause", key="gone"): "no trigger",
        Manage(verb="delete", key="cron:ci"): "in the config",
        Manage(verb="fire", key="webhook:ci", payload="{"): "invalid JSON",
    }
    for request, words in refusals.items():
        chat.ask(request)
        assert words in chat.listed.refusal
    chat.ask(Manage(verb="fire", key="webhook:ci", payload='{"a": "this"}'))
    assert [prompt.text.splitlines()[1] for prompt in chat.prompts] == ["see this"]


def test_the_greeting_and_ping(make):
    chat = make(cron(), webhooks=[webhook(permission_mode="auto")])
    chat.receive(Started(place=PRIVATE))
    assert "triggers: 1 cron, 1 webhook\n" in chat.text()
    assert "(auto-denied): cron:nightly — to allow commands, add permission_mode" in chat.text()
    chat.say("/ping")
    assert "⏰ triggers: 1 cron (nightly, daily at 09:00 UTC), 1 webhook" in chat.text()
    chat.ask(Manage(verb="pause"))
    chat.say("/ping")
    assert "⏸ triggers paused" in chat.text()


def test_the_triggers_page(make):
    chat = make(*(cron(f"c{n}") for n in range(12)), webhooks=[webhook(), webhook("x", chat_id=9)])
    chat.run_for(HOUR + 120)
    chat.tap("triggers:page", message_id=7)
    page = chat.text("reply")
    assert "• c0 · daily at 09:00 · claude · last fired 2m 00s ago" in page
    assert "…and 2 more" in page and "POST /ci" in page and "POST /x" not in page
    chat.press("Pause all")
    assert chat.listed.is_paused and chat.shown().replaces == 7
    assert [row[0].data for row in chat.shown().buttons] == ["triggers:resume", "config:home"]


def test_the_advice_on_modes_comes_once_per_trigger(make):
    chat = make(cron())
    for key in ("final:1", "final:2"):
        details = {"trigger": "cron:nightly", "engine": "claude", "tool": "Bash"}
        chat.receive(RequestDenied(place=PRIVATE, key=key, **details))
    (advice,) = chat.sent(Amend)
    assert advice.key == "final:1" and "bypassPermissions" in advice.line[0].text


def test_a_prompt_from_the_terminal_is_attended_and_reported_back(make):
    chat = make()
    chat.ask(SendPrompt(id="s1", text="/codex @main do it"))
    (prompt,) = chat.prompts
    assert prompt.text == "/codex @main do it" and not prompt.unattended
    chat.finish(answer="Done")
    assert chat.sent(SentRun)[-1].finished.answer == "Done"
    chat.ask(SendPrompt(id="s2", text="do it", project="gone"))
    assert "unknown project" in chat.sent(SentRun)[-1].refusal


def finish_all(chat):
    while chat.chat.runs:
        prompt = next(iter(chat.chat.runs.values())).prompt
        about = {"place": prompt.place, "turn_id": prompt.id, "session": prompt.session}
        chat.receive(TurnFinished(outcome="done", **about))
        chat.wait(0)


def test_a_burst_waits_its_turn_and_leaves_room_for_people(make):
    chat = make(*(cron(f"c{n}", "0,1 9 * * *") for n in range(150)))
    chat.run_for(HOUR)
    assert len(chat.prompts) == AT_ONCE and "wait their turn" in chat.text("waiting")
    assert chat.prompt("hello").text == "hello"
    chat.run_for(60)  # those that still wait are not doubled
    finish_all(chat)
    fired = [prompt.trigger for prompt in chat.prompts if prompt.trigger]
    assert fired == [f"cron:c{n}" for n in (*range(150), *range(AT_ONCE))]


def test_a_pause_holds_a_burst_and_cancel_drops_it(make):
    chat = make(*(cron(f"c{n}") for n in range(AT_ONCE + 5)))
    chat.run_for(HOUR)
    chat.ask(Manage(verb="pause"))
    finish_all(chat)
    chat.say("/cancel")
    assert chat.text() == "❌ cancelled 5 waiting triggered runs."
    chat.ask(Manage(verb="resume"))
    chat.wait(0)
    assert len(chat.prompts) == AT_ONCE


def test_a_webhooks_notice_gives_way_to_answers(make):
    chat = make(webhooks=[webhook(action="notify_only", message_template="built")])
    chat.ask(Manage(verb="fire", key="ci"))
    assert chat.text() == "built" and chat.shown().urgency is Urgency.NOTICE


def test_a_payloads_mentions_are_escaped_and_the_templates_are_not(make):
    chat = make(webhooks=[webhook(prompt_template="@docs/a.md @{{who}} {{a}}")])
    payload = {"who": "/etc/x", "a": "@ann, me@example.org @~/x"}
    chat.ask(Manage(verb="fire", key="ci", payload=json.dumps(payload)))
    assert chat.prompts[0].text.endswith("\n@docs/a.md \\@/etc/x @ann, me@example.org \\@~/x")


def test_500_crons_load_and_list_quickly(make):
    make(cron())  # imports the library
    began = time.process_time()
    chat = make(*(cron(f"c{n}", f"{n % 60} {9 + n // 60} 1 * 1") for n in range(500)))
    chat.say("/schedules")
    assert time.process_time() - began < 2 and len(chat.listed.schedules) == 8
    assert "(1/63)" in chat.text()
    chat.press("More")
    assert "9. cron:c8" in chat.text()
