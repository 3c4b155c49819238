"""The session and its views, with the test as Claude Code."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.runner.engines.table import DIALECTS
from actors.runner.session.inputs import Exited
from actors.runner.session.lifetime import Stage
from config.runs import Footer, Progress
from messages.base import Place
from messages.incoming import Said
from messages.phrases import amount
from messages.runs import Cancel, Chosen, SessionOpened, TextAwaited, TurnFinished
from messages.screen import Show, Toast
from tests.support.plain import PlainSession, words

INIT = {"type": "system", "subtype": "init", "session_id": "s1", "model": "claude-opus-4-6[1m]"}


def call(name, call_id="t", **arguments):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return {"type": "assistant", "message": {"content": [block], "usage": {"input_tokens": 500}}}


def permission(name, **arguments):
    request = {"subtype": "can_use_tool", "tool_name": name, "input": arguments}
    return {"type": "control_request", "request_id": "q", "request": request}


def uuids(run):
    return [line["uuid"] for line in map(json.loads, run.written) if line["type"] == "user"]


def result(run, words="Done.", index=-1, **fields):
    return {"type": "result", "result": words, "user_message_uuids": [uuids(run)[index]], **fields}


def responses(run):
    lines = map(json.loads, run.written)
    return [line["response"]["response"] for line in lines if line["type"] == "control_response"]


def started(**options):
    run = PlainSession(**options)
    run.prompt()
    run.read(INIT)
    return run


def test_rows_show_their_state_and_slow_ones_their_age():
    run = started()
    failure = {
        "type": "tool_result",
        "tool_use_id": "a",
        "is_error": True,
        "content": "Exit code 2",
    }
    run.read(
        {"type": "control_response", "response": {"response": {"maxTokens": 1000}}},
        call("Bash", "a", command="make *all*"),
        {"type": "user", "message": {"content": [failure]}},
        call("Edit", "b", file_path="/work/src/a.py", old_string="x", new_string="y"),
        call("mcp__docs__search", "c", query="actors"),
    )
    run.wait(227)
    assert run.text("progress").splitlines()[:4] == [
        "working · claude · 3m 47s · step 3 · 50% ctx",
        "✗ make *all* (exit 2)",
        "▸ files: update src/a.py · 3m 47s",
        "▸ tool: docs:search · 3m 47s → actors",
    ]
    assert "opus 4.6 (1M)" in run.text("progress")


def test_a_verbose_edit_shows_a_pair_of_lines_unless_the_file_is_secret():
    run = started(progress=Progress(verbosity="verbose"))
    for path in ("/work/a.py", "/work/.ENV"):
        run.read(call("Edit", path, file_path=path, old_string=f"old{path}", new_string="new"))
    run.wait(3)
    assert "→ a.py\n  -old/work/a.py\n  +new" in run.text() and "old/work/.ENV" not in run.text()


def test_repaints_are_spaced_and_an_idle_run_still_has_a_heartbeat():
    run = started()
    for number in range(40):
        run.read(call("Read", str(number), file_path="a"))
        run.wait(0.25)
    busy = len([show for show in run.mail if getattr(show, "key", "").startswith("progress")])
    assert busy == 5
    run.wait(30)
    assert "40s" in run.shown("progress").head


def test_a_result_of_the_agents_own_does_not_end_the_prompts_turn():
    run = started()
    run.read(
        {"type": "result", "result": "", "num_turns": 0, "origin": {"kind": "task-notification"}}
    )
    assert not run.sent(TurnFinished)
    run.read(result(run))
    assert "Done." in run.text("final")


def test_a_steer_that_came_too_late_gets_a_turn_of_its_own():
    run = started()
    late = run.prompt("also this", steer=True)
    run.read(result(run, "First.", index=0), INIT, result(run, "Second."))
    assert "Second." in run.text(f"final:{late.id}") and len(run.sent(TurnFinished)) == 2


def test_an_empty_answer_is_an_error():
    run = started()
    run.read(result(run, " "))
    assert run.shown("final").head.startswith("error")


def test_a_blocking_stop_hook_does_not_replace_the_answer():
    run = started()
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "The answer."}]}}
    run.read(said, {"type": "user", "hook_feedback": {"event": "Stop"}}, result(run, "Hook done."))
    assert "The answer." in run.text("final")


def test_a_cancel_gets_firmer_until_the_engine_has_gone_and_the_queue_carries_over():
    run = started()
    queued = run.prompt("next")
    run.tell(Cancel(runner="r", turn_id="p1"))
    stages = []
    for _ in range(4):
        stages.append(run.session.lifetime.stage)
        run.wait(1)
    assert stages == [Stage.INTERRUPTING, Stage.CLOSING, Stage.TERMINATING, Stage.KILLING]
    run.tell(Exited(code=-9))
    assert [finished.outcome for finished in run.sent(TurnFinished)] == ["cancelled"]
    assert run.session.leftovers() == [queued] and run.sent(SessionOpened)[0].session.id == "s1"


def test_another_folder_takes_another_process():
    run = started()
    run.read(result(run))
    moved = run.prompt(options=run.options.but(folder="/elsewhere"))
    assert run.session.lifetime.stage is Stage.CLOSING and run.session.leftovers() == [moved]


def test_an_idle_session_closes_but_an_approval_never_expires():
    run = started()
    run.read(permission("Bash", command="ls"))
    run.wait(3 * 3600)
    run.tap(run.shown("approval"), "Approve")
    assert responses(run)[0]["behavior"] == "allow"
    run.read(result(run))
    run.wait(61)
    assert run.session.lifetime.stage is Stage.CLOSING


@pytest.mark.parametrize(("length", "style"), [(50, "pre"), (2000, "quote"), (9000, None)])
def test_a_command_is_never_cut_off(length, style):
    run = started()
    run.read(permission("Bash", command=(command := "x" * length)))
    card = run.shown("approval")
    assert (
        command,
        style,
        "bash" if style == "pre" else "",
    ) in card.body or card.file.text == command


def test_a_card_spells_out_invisible_characters_and_hides_secret_files():
    run = started()
    run.read(permission("Bash", command="echo \u202esafe\r"))
    assert "echo \\u202esafe\\r" in run.text("approval")
    run.read(permission("Write", file_path="/work/deploy/.env", content="KEY=hunter2\nB=1"))
    assert "deploy/.env +2 −0" in run.text("approval") and "hunter2" not in run.text("approval")


def test_late_and_foreign_taps_answer_nothing():
    run = started()
    run.read(permission("Bash", command="ls"))
    card = run.shown("approval")
    run.tap(card, "Approve", place=Place(chat_id=2))
    run.read({"type": "control_cancel_request", "request_id": "q"})
    run.tap(card, "Approve")
    assert [toast.text for toast in run.sent(Toast)] == [
        "This request has expired",
        "No longer needed",
    ]
    assert not responses(run) and not run.shown("approval").buttons


def test_a_request_that_comes_again_replaces_its_card():
    run = started()
    run.read(permission("Bash", command="ls"))
    first = run.shown("approval")
    run.read(permission("Bash", command="rm a"))
    second = run.shown("approval")
    run.tap(first, "Approve")
    assert not responses(run)
    run.tap(second, "Approve")
    assert [each["updatedInput"] for each in responses(run)] == [{"command": "rm a"}]


@pytest.mark.parametrize("repeats", [True, False])
def test_a_repeating_job_of_the_engines_own_switches_scheduling_off(repeats):
    run = started()
    work = {"session_cron_list": [{"id": "j", "recurring": repeats}]}
    reply = {"models": [], "commands": [], "work_in_flight": work}
    run.read({"type": "control_response", "response": {"response": reply}})
    run.wait(3)
    assert ("CLAUDE_CODE_DISABLE_CRON" in run.written[-1]) == repeats
    assert ("ℹ️ This session holds" in run.text("progress")) == repeats


@pytest.mark.parametrize("steer", [True, False])
def test_a_prompt_behind_a_request_is_told_what_holds_it_up(steer):
    run = started()
    run.read(permission("Bash", command="ls"))
    behind = run.prompt(steer=steer)
    assert "its open request" in run.text(f"progress:{behind.id}")


def test_cancelling_a_queued_prompt_takes_nothing_from_the_running_turn():
    run = started()
    run.read({"type": "user", "refusal_retry": True}, permission("ExitPlanMode", plan="Do it"))
    run.tap(run.shown("approval"), "Outline")
    queued = run.prompt()
    run.tell(Cancel(runner="runner:abc", turn_id=queued.id))
    run.read(result(run))
    assert "cancelled" in run.text(f"progress:{queued.id}")
    assert "safeguards" in run.text("final") and "Reply to approve the plan" in run.text("final")


def test_with_ask_mode_off_a_question_is_refused():
    run = started(ask_questions=False)
    run.read(permission("AskUserQuestion", questions=[{"question": "Which?"}]))
    assert "defaults" in responses(run)[0]["message"]


KEYS = "type subtype message content request request_id response input tool_name text id name event"
KEYS += (
    " delta result usage tasks method params item update sessionUpdate error status turn command"
)
WORDS = (
    "assistant user system result control_request control_response stream_event tool_use text init"
)
WORDS += (
    " can_use_tool tool_result Bash Edit AskUserQuestion session/update item/completed response"
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
)


@pytest.mark.parametrize("engine", [*DIALECTS, "other"])
@given(st.lists(VALUES | st.binary(), max_size=8))
def test_no_line_breaks_a_session(engine, lines):
    run = PlainSession(engine=engine)
    run.prompt()
    run.read(*lines)
    run.wait(3)
    run.tell(Exited(code=1))
    assert [finished.turn_id for finished in run.sent(TurnFinished)].count("p1") == 1
    assert all(message.model_dump_json() for message in run.mail)


def test_a_request_takes_the_progress_message_past_starting_at_once():
    run = started()
    run.read(call("Bash", command="make"), permission("Bash", command="make"))
    card, progress = run.sent(Show)
    assert card.key.startswith("approval") and not progress.durable  # no answer waits for it
    assert progress.head.startswith("working") and "Waiting for your answer" in words(progress)
    run.tap(card, "Approve")
    assert run.shown("approval").urgency is card.urgency and not run.shown("approval").buttons
    run.read(permission("Bash", command="make again"))
    assert run.shown("progress") is progress


@pytest.mark.parametrize(
    "asked",
    [
        permission("Write", file_path="/work/a\u202etxt.sh", content="x"),
        permission("WebFetch", url="https://example.com/a\u202etxt.sh"),
    ],
)
def test_a_card_spells_out_what_would_disguise_a_path_or_an_argument(asked):
    run = started()
    run.read(asked)
    assert "a\\u202etxt.sh" in run.text("approval")


def test_a_captured_answer_is_handed_over_and_not_shown_but_its_error_is():
    run = PlainSession()
    run.prompt(is_captured=True)
    run.read(INIT, result(run, "For the plugin."))
    assert run.sent(TurnFinished)[0].answer == "For the plugin." and not run.sent(Show)
    run.prompt(is_captured=True)
    run.read(INIT, result(run, "Broken.", is_error=True))
    assert "Broken." in run.text("final")


@pytest.mark.parametrize(
    ("tokens", "shown"),
    [(999, "999"), (1000, "1.0k"), (9960, "10k"), (999_400, "999k"), (999_600, "1.0M")],
)
def test_amounts_round_into_the_right_unit(tokens, shown):
    assert amount(tokens) == shown


def test_a_manual_compaction_is_work_and_its_cost_has_no_empty_token_counts():
    run = PlainSession(footer=Footer(show_api_cost=True))
    run.prompt("/compact")
    run.read({"type": "system", "subtype": "status", "status": "compacting"})
    run.wait(3)
    assert run.shown("progress").head.startswith("working")
    run.read(result(run, model_usage_since_last_result={"opus": {"costUSD": 0.5}}))
    assert run.text("final").endswith("💰$0.50 · 3.0s")


def test_a_typed_answer_is_acknowledged_under_itself():
    run = started()
    run.read(permission("AskUserQuestion", questions=[{"question": "Which?"}]))
    (awaited,) = run.sent(TextAwaited)
    said = Said(id="m", place=awaited.place, sender=1, message_id=7, text="The *blue* one")
    run.tell(Chosen(runner=awaited.runner, subject=awaited.subject, input=said))
    assert run.text("answered") == "↩️ Answered: The *blue* one"
    assert run.shown("answered").reply_to == 7
    assert responses(run)[0]["updatedInput"]["answers"] == {"Which?": "The *blue* one"}


@pytest.mark.parametrize(
    ("choice", "again", "answers"),
    [("session+", {}, 2), ("session+", {"dangerouslyDisableSandbox": True}, 1), ("session", {}, 1)],
)
def test_a_repeat_asks_only_to_leave_the_sandbox_or_after_an_older_button(choice, again, answers):
    run = started()
    run.read(permission("Bash", command="date > now"))
    card = run.shown("approval")
    button = card.buttons[1][0]
    older = button.but(data=button.data.replace("session+", choice))
    run.tap(card.but(buttons=((older,),)), "Allow for this session")
    run.read(permission("Bash", command="date > now", **again))
    assert len(responses(run)) == answers and len(run.session.approvals.open) == 2 - answers


def test_what_was_said_before_a_tool_call_is_the_answer_if_nothing_follows():
    run = started()
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "It is 42."}]}}
    run.read(said, call("TodoWrite"), result(run, ""))
    assert run.shown("final").head.startswith("done") and "It is 42." in run.text("final")


def test_progress_goes_on_after_the_clock_is_set_back():
    run = PlainSession()
    run.prompt()
    run.read(INIT)
    run.wait(5)
    run.session.now -= 3600
    run.read(call("Bash", command="make test"))
    run.wait(2)
    assert "make test" in run.text("progress")
