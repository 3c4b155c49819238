"""Special rows, usage limits, and the failures that a second prompt cures."""

import time
from pathlib import Path

import pytest

from actors.runner.engines.claude import limits
from actors.runner.engines.events import Compacted, QuotaReported, Retrying, Warned
from actors.runner.session.inputs import Exited
from actors.runner.views.presenter import Presenter
from config.runs import AutoContinue, CostBudget, Progress, Watchdog
from messages.background import LimitHit, QuotaWarned, WarnedBefore
from messages.runs import Cancel, SessionRef, TurnBegan, TurnFinished
from messages.screen import Amend
from tests.support.claude import MODEL, PlainClaude, at_work, waiting_for
from tests.support.plain import START, PlainChat

SECRET = "from-the-config" * 20  # longer than a row shows
RESET = START + 3900
RESET_TIME = time.strftime("%H:%M", time.localtime(RESET))
RETRY = {"type": "system", "subtype": "api_retry", "attempt": 2, "max_retries": 10}
RETRY["retry_delay_ms"] = 8000
STALL = {"is_error": True, "num_turns": 2, "duration_api_ms": 900}
STALLED = "API Error: Stream idle timeout - partial response received"
SAVED = SessionRef(engine="claude", folder=Path("/work"), id="s1")


def quota(status, **info):
    return {"type": "rate_limit_event", "rate_limit_info": {"status": status, **info}}


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, **fields}


@pytest.mark.parametrize(
    ("line", "row"),
    [
        (
            quota("allowed_warning", rateLimitType="five_hour", utilization=0.85, resetsAt=RESET),
            f"⚠️ 5h limit 85% used — resets {RESET_TIME}",
        ),
        (
            quota("allowed_warning", rateLimitType="seven_day_opus"),
            "⚠️ Approaching 7-day Opus limit",
        ),
        (quota("allowed_warning", utilization=0.69), None),
        (quota("allowed", utilization=0.9), None),
        (quota("rejected", isUsingOverage=True), None),
        (quota("rejected", resetsAt=RESET), f"⏳ Rate limited until {RESET_TIME} (~65 min)"),
        (quota("rejected"), "⏳ Rate limited — waiting to retry (~60s)"),
        (
            RETRY | {"usage_limit": {"resets_at": RESET}},
            f"⏳ Rate limited until {RESET_TIME} (~65 min)",
        ),
        (RETRY | {"error_status": 429}, "⏳ Rate limited — retrying in 8s (attempt 2/10)"),
        (
            RETRY | {"error_status": 529, "error": "overloaded"},
            "🔁 API error 529 (overloaded) — retrying in 8s (attempt 2/10)",
        ),
        (RETRY | {"error": "unknown"}, "🔁 API unreachable — retrying in 8s (attempt 2/10)"),
        (
            RETRY | {"no_response": {"waited_ms": 90_000}},
            "🔁 No response from API after 1m 30s — retrying in 8s (attempt 2/10)",
        ),
        (system("api_retry"), "🔁 API unreachable — retrying"),
        (
            {"type": "user", "refusal_retry": True},
            "🛡️ opus 4.6 safeguards stopped a response · retried once",
        ),
        (
            system("model_refusal_fallback", original_model=MODEL, fallback_model="claude-haiku-5"),
            "🛡️ opus 4.6 safeguards stopped a response · switched to haiku 5",
        ),
        (
            system("model_refusal_no_fallback"),
            "🛡️ opus 4.6 safeguards stopped a response · not retried",
        ),
        (
            system("model_fallback", original_model="a", fallback_model="b", trigger="last_resort"),
            "↪️ Switched model a → b (last resort)",
        ),
        (system("informational", content="Slow\nmore", level="warning"), "⚠️ Slow"),
        (system("informational", content="Hello", level="notice"), "ℹ️ Hello"),
        (system("status", status="compacting"), "▸ 🗜️ Compacting context…"),
        (system("status", compact_result="failed"), "🗜️ Compaction failed · unknown reason"),
        (quota("rejected", resetsAt="soon", unifiedWindows=3), None),
    ],
)
def test_special_rows(line, row):
    run = at_work()
    run.read(line)
    assert run.progress().partition("🏷")[0].splitlines()[1:] == ([row] if row else [])


@pytest.mark.parametrize(
    ("tool", "arguments", "detail"),
    [
        ("ScheduleWakeup", {"delaySeconds": 254, "reason": "CI"}, '→ fires in 4m 12s · "CI"'),
        ("Monitor", {"timeout_ms": 182_000}, "→ monitoring · 3m 00s remaining"),
        ("KillShell", {"shell_id": "b1"}, "→ kill bash:b1"),
        ("BashOutput", {"bash_id": "b1"}, "→ built"),
        ("WebSearch", {"query": "actors"}, '→ "actors"'),
    ],
)
def test_verbose_rows(tool, arguments, detail):
    run = at_work(progress=Progress(verbosity="verbose"))
    run.call(tool, **arguments)
    run.returns(content="<status>running</status>\n<stdout>\nbuilding\nbuilt\n</stdout>")
    assert f"\n  {detail}\n" in run.progress()


def test_compaction_is_one_step_and_hides_the_context_until_the_next_response():
    run = at_work()
    reply = {"type": "assistant", "message": {"content": [], "usage": {"input_tokens": 900}}}
    run.read({"type": "control_response", "response": {"response": {"maxTokens": 1000}}}, reply)
    run.system("status", status="compacting")
    assert "step 1 · 90% ctx" in run.progress()
    facts = {"trigger": "auto", "pre_tokens": 182_000, "post_tokens": 41_000}
    run.system("compact_boundary", compact_metadata=facts)
    assert "step 1\n🗜️ Context compacted · 182k → 41k tokens (auto)" in run.progress()


def test_a_quota_warns_once_per_window():
    run = at_work()
    warning = quota("allowed_warning", rateLimitType="five_hour", utilization=0.8, resetsAt=RESET)
    run.read(warning)
    run.answer()
    run.begin()
    run.read(warning)
    assert "limit" not in run.progress()


@pytest.mark.usefixtures("engines_on_path")
def test_a_later_process_does_not_warn_of_the_same_window(tmp_path):
    chat, first, later = PlainChat(tmp_path), at_work(), at_work()
    warning = quota("allowed_warning", rateLimitType="five_hour", utilization=0.8, resetsAt=RESET)
    first.read(warning)
    chat.receive(first.sent(QuotaWarned)[0])
    chat.receive(later.sent(TurnBegan)[0])
    later.tell(*chat.sent(WarnedBefore))
    later.read(warning)
    assert "limit" in first.progress() and "limit" not in later.progress()


def test_every_window_of_a_report_is_passed_on():
    windows = {"five_hour": {"utilization": 0.5}, "seven_day": {"utilization": 0.25}}
    assert set(
        limits.events(quota("allowed", rateLimitType="five_hour", unifiedWindows=windows))
    ) == {
        QuotaReported(window="5h", percent=50),
        QuotaReported(window="7-day", percent=25),
    }


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("You've reached your Opus limit. Switch models.", "Opus limit reached"),
        ("You're out of usage credits.", "Usage credits used up"),
        ("You've hit your monthly spend limit", "Monthly spend limit reached"),
        ("You've hit your team's shared budget.", "Team budget reached"),
    ],
)
def test_a_cap_says_that_waiting_may_not_help(error, name):
    run = at_work()
    run.answer(error, is_error=True)
    assert f"⛔ {name} — waiting may not help. Try another model with /model." in run.text("final")


def test_a_mode_that_the_model_lacks_is_named():
    run = PlainClaude(mode="auto")
    run.mode = "default"
    run.begin()
    row = "⚠️ Asked for auto mode — Claude Code is running default; approvals will be requested"
    assert row in run.progress()
    run.answer()
    assert row in run.text("final")


def test_safeguards_are_summed_up_with_guidance_once():
    run = at_work()
    run.read(*[{"type": "user", "refusal_retry": True}] * 2)
    assert "retried once (×2)" in run.progress()
    run.answer()
    assert "🛡️ safeguards stopped 2 responses · retried once\nGuidance: https" in run.text("final")
    run.begin()
    run.system("model_refusal_no_fallback")
    run.answer("API Error: flagged", is_error=True)
    assert "1 response · not retried" in run.text("final") and "Guidance" not in run.text("final")
    assert "Rephrase the request, or try another model with /model." in run.text("final")


def test_a_bad_key_is_reported_at_once_and_not_retried_for_minutes():
    run = at_work()
    run.read(rejection := RETRY | {"error_status": 401, "error": "authentication_failed"})
    assert "🔑 API error 401" in run.progress() and run.is_open
    run.read(rejection, rejection)
    assert "rejected the credentials" in run.text("final") and not run.is_open


def test_a_usage_limit_offers_to_continue_and_later_wake_ups_fold_into_it():
    run = waiting_for("a", "b", "c")
    for label in "abc":
        run.finish(label)
        run.init()
        run.read(quota("rejected", resetsAt=RESET))
        run.report("You've hit your limit", label, is_error=True)
    (hit,), error = run.sent(LimitHit), run.shown("final")
    assert (hit.key, hit.when, hit.prompt.text) == (error.key, RESET_TIME, "continue")
    assert hit.prompt.session.id == "s1" and RESET < hit.resumes_at < RESET + 60
    assert len(run.messages("final")) == 2 and run.sent(Amend)[-1].key == error.key
    assert run.sent(Amend)[-1].line[0].text == "+2 more background wake-ups hit the same limit"


def test_an_error_after_the_limit_has_lifted_offers_nothing():
    run = at_work()
    run.read(quota("rejected", resetsAt=RESET))
    run.call("Bash")
    run.answer("Broken", is_error=True)
    assert not run.sent(LimitHit)


def leave_after_a_tool(run, code=0):
    run.call("Bash")
    run.returns()
    run.tell(Exited(code=code))


def test_an_engine_that_leaves_after_a_tool_is_resumed_up_to_the_limit():
    settings = AutoContinue(max_retries=2)
    run, notices = at_work(auto_continue=settings), []
    for _ in range(2):
        leave_after_a_tool(run)
        assert not run.sent(TurnFinished)
        notices.append(run.text("notice").splitlines()[0])
        (again,), run = run.session.leftovers(), PlainClaude()
        assert (again.id, again.text) == ("p1", "continue")
        run.tell(again)
        run.init()
    words = "🔁 Auto-resuming session after upstream Claude Code event"
    assert notices == [words, f"{words} (attempt 2)"]
    leave_after_a_tool(run)
    assert not run.session.leftovers() and "rc=0" in run.text("final")


def test_an_engines_last_words_lose_their_colours():
    run = at_work()
    run.tell(Exited(code=1, stderr="\x1b[31mERROR\x1b[0m no config"))
    assert "ERROR no config" in run.text("final")


@pytest.mark.parametrize(
    ("enabled", "code", "before"),
    [
        (False, 0, ()),
        (True, 1, ()),
        (True, 143, ()),
        (True, -9, ()),
        (True, 0, [Cancel(runner="r")]),
    ],
)
def test_other_endings_are_not_resumed(enabled, code, before):
    run = at_work(auto_continue=AutoContinue(enabled=enabled))
    run.tell(*before)
    leave_after_a_tool(run, code)
    assert not run.session.leftovers() and len(run.sent(TurnFinished)) == 1


def test_a_stalled_stream_is_retried_once_in_the_same_process():
    run = at_work(watchdog=Watchdog(stream_idle_auto_retry=True))
    run.answer(STALLED, **STALL)
    first, second = run.inputs("user")
    assert second["message"]["content"] == "continue" and second["uuid"] != first["uuid"]
    assert run.text("notice").startswith("🔁 Stream stalled mid-generation")
    run.init()
    run.answer(STALLED, **STALL)
    assert "Type A" in run.text("final:p1") and len(run.sent(TurnFinished)) == 1


@pytest.mark.parametrize(
    ("retries", "fields", "label"),
    [
        (False, {}, "Type A"),
        (True, {"num_turns": 1, "duration_api_ms": 0}, "Type B"),
        (True, {"model_usage_since_last_result": {"m": {"costUSD": 2}}}, "Type A"),
    ],
)
def test_other_idle_streams_are_only_labelled(retries, fields, label):
    budget = CostBudget(enabled=True, max_cost_per_run=1)
    run = at_work(watchdog=Watchdog(stream_idle_auto_retry=retries), budget=budget)
    run.answer(STALLED, **STALL | fields)
    assert label in run.text("final") and len(run.inputs("user")) == 1


@pytest.mark.parametrize(
    ("text", "fields", "is_lost"),
    [
        ("", {"num_turns": 0, "duration_api_ms": 0}, True),
        ("Session not found", {"is_error": True}, True),
        ("", {"num_turns": 0, "local_command": "compact"}, False),
        ("Blocked by a hook", {"num_turns": 0}, False),
        ("API Error: 500", {"is_error": True}, False),
    ],
)
def test_only_a_session_that_cannot_resume_is_set_aside(text, fields, is_lost):
    run = PlainClaude()
    run.begin("go on", session=SAVED)
    run.answer(text, **fields)
    assert [each.text for each in run.session.leftovers()] == ["go on"] * is_lost
    assert run.session.ref.id == (None if is_lost else "s1")


def test_the_empty_result_that_precedes_a_resumed_prompt_is_passed_over():
    run = PlainClaude()
    run.begin(session=SAVED)
    run.report("", num_turns=0)
    run.init()
    run.answer("Carrying on.")
    assert len(run.messages("final")) == 1 and "Carrying on." in run.text("final")


@pytest.mark.parametrize("key", ["sk-proj-0123456789abcdefghij", SECRET])
def test_an_engines_complaints_do_not_show_the_key_that_they_quote(key):
    run, words = at_work(), f"Incorrect key {key}"
    run.presenter = Presenter(run.session, [SECRET])
    run.tell(Retrying(error=words), Warned(text=words, lasts=True), Compacted(error=words))
    assert run.progress().count("Incorrect key [REDACTED]") == 3
    assert "🔁 API error (Incorrect key" in run.progress()
    run.answer()
    assert "Incorrect key [REDACTED]" in run.text("final")
