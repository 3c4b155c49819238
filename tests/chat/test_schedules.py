"""/at, /cron, /schedules and loops."""

import pytest

from messages.base import Place
from messages.incoming import CheckAdmin, Replied
from messages.runs import Prompt
from messages.schedules import LoopAnswered, RunLater, StartLoop, StopLoop, WakeUpLeft
from messages.screen import Toast
from messages.workspace import MakeWorktree
from tests.support.plain import PRIVATE, START
from tests.support.scheduled import Scheduled, cron, triggers

HOUR, DAY = 3600, 86400
GROUP = Place(chat_id=-5)


@pytest.fixture
def chat(tmp_path, engines_on_path):
    return Scheduled(tmp_path, {"loop": {"enabled": True, "max_iterations": 3}})


@pytest.fixture
def earlier(chat):
    """A prompt whose session exists, and whose run is over."""
    prompt = chat.prompt("begin")
    chat.finish()
    return prompt.but(session=prompt.session.but(id="s1"), text="check")


def start_loop(chat, prompt, schedule="*/5 * * * *", once=False):
    request = {"place": PRIVATE, "runner": prompt.to, "request_id": "r", "id": "ut_loop_1"}
    chat.receive(StartLoop(prompt=prompt, cron=schedule, once=once, **request))
    return chat.sent(LoopAnswered)[-1].words


@pytest.mark.parametrize(
    ("when", "words", "seconds"),
    [
        ("30m", "in 30m (Fri 15 Jan 08:30 UTC)", 1800),
        ("90s", "in 1m 30s", 90),
        ("1h30m", "in 1h 30m", 5400),
        ("14:30", "in 6h 30m", 23400),
        ("7:00", "in 23h (Sat 16 Jan 07:00 UTC)", 23 * HOUR),
    ],
)
def test_at_runs_once_in_a_new_attended_session_even_after_a_restart(chat, when, words, seconds):
    chat.say(f"/at {when} /codex check\nthe build")
    assert f"⏳ Scheduled: will run {words}" in chat.text()
    chat.restart()
    chat.run_for(2 * DAY)
    (prompt,) = chat.prompts
    assert (prompt.text, prompt.options.engine) == ("check\nthe build", "codex")
    assert prompt.received_at == START + seconds and not prompt.unattended
    assert prompt.trigger.startswith("at:") and not prompt.session.id
    assert chat.text(prompt.reply_to).startswith("⏰ Running scheduled prompt")


@pytest.mark.parametrize("given", ["", "30m", "59s x", "25h x", "24:00 x", "-5m x", "5d x", "5 x"])
def test_at_usage(chat, given):
    chat.say(f"/at {given}")
    assert chat.text().startswith("usage: /at") and chat.desk.timetable.due() is None


def test_at_has_a_limit_and_cancel_drops_only_its_own_topics(chat):
    chat.say("/at 5m other", place=PRIVATE.but(thread_id=4))
    for _ in range(20):
        chat.say("/at 5m check")
    assert "20 pending /at runs already" in chat.text()
    chat.say("/cancel")
    assert chat.text() == "❌ cancelled 19 pending /at runs."
    chat.run_for(HOUR)
    assert [prompt.text for prompt in chat.prompts] == ["other"]


def test_a_terminal_schedules_nothing(chat):
    chat.say("/at 5m check", place=Place(client="client:1"))
    assert "from Telegram" in chat.text() and chat.desk.timetable.due() is None


def test_a_long_overdue_run_waits_for_a_tap(chat):
    chat.say("/at 5m deploy")
    chat.sleep(HOUR)
    assert not chat.prompts and "due 55m 00s ago" in chat.text()
    chat.tap(chat.shown().buttons[0][0].data)
    assert chat.prompts[0].text == "deploy"


def test_a_continuation_keeps_its_session_unless_that_is_forgotten(chat, earlier):
    chat.receive(RunLater(place=PRIVATE, prompt=earlier, at=START + 60))
    chat.run_for(120)
    assert chat.prompts[-1].session == earlier.session and chat.prompts[-1].id != earlier.id
    chat.receive(RunLater(place=PRIVATE, prompt=earlier, at=START + 600))
    chat.say("/at 20m fresh")
    chat.say("/new")
    chat.run_for(HOUR)
    assert [prompt.text for prompt in chat.prompts[2:]] == ["fresh"]


def test_a_cron_from_the_chat_needs_no_triggers_in_the_config(chat):
    chat.reconfigure(triggers(enabled=False))
    chat.say("/cron 0 9 * * 1-5 summarise")
    assert "Mon–Fri at 09:00 · next Fri 15 Jan 09:00 UTC" in chat.text()
    chat.restart()
    chat.run_for(4 * DAY)
    friday, monday = chat.prompts
    assert monday.received_at == START + 3 * DAY + HOUR
    assert friday.unattended and friday.to != monday.to


@pytest.mark.parametrize("given", ["", "0 9 * * *", "0 25 * * * x", "every day at nine do it"])
def test_cron_usage(chat, given):
    chat.say(f"/cron {given}")
    assert "usage: /cron" in chat.text() and chat.desk.timetable.due() is None


def test_in_a_group_crons_and_buttons_need_an_admin(chat):
    chat.say("/cron @daily x", place=GROUP, is_admin=False)
    assert "restricted to group admins" in chat.text()
    chat.say("/cron @daily x", place=GROUP, is_admin=True)
    chat.say("/schedules", place=GROUP)
    chat.press("Delete", place=GROUP)
    assert chat.sent(CheckAdmin) and chat.desk.timetable.due()


def test_the_buttons_of_the_list(chat):
    chat.reconfigure(triggers([cron(schedule="@yearly")]))
    chat.say("/cron 0 9 * * * mine")
    chat.say("/schedules")
    labels = [[button.label for button in row] for row in chat.shown().buttons]
    assert labels == [["1 · Run now", "1 · Pause", "1 · Delete"], ["2 · Run now", "2 · Pause"]]
    chat.press("1 · Pause")
    chat.run_for(DAY)
    assert "daily at 09:00 · paused" in chat.text() and not chat.prompts
    chat.press("1 · Run now")
    chat.press("1 · Resume")
    chat.run_for(DAY)
    assert [prompt.text for prompt in chat.prompts] == ["mine", "mine"]
    delete = chat.shown("reply").buttons[0][2].data
    chat.tap(delete)
    chat.tap(delete)
    assert [toast.text for toast in chat.sent(Toast)[-2:]] == ["Deleted", "This button has expired"]
    assert "mine" not in chat.text("reply")


def test_a_loop_resumes_its_session_skips_while_busy_and_says_when_it_ends(chat, earlier):
    assert "ut_loop_1" in start_loop(chat, earlier)
    chat.run_for(20 * 60)
    assert len(chat.sent(Prompt)) == 2 and chat.text("announcement") == "⏰ /loop · iter 1/3"
    for _ in range(4):
        chat.finish()
        chat.restart()
        chat.run_for(300)
    assert [p.text for p in chat.prompts[1:]] == [f"Loop iteration {n}: check" for n in (1, 2, 3)]
    assert {prompt.to for prompt in chat.prompts[1:]} == {earlier.to}
    assert "iter 3/3 · the loop ends" in chat.text("announcement")
    assert chat.desk.timetable.due() is None


def test_a_loop_runs_out_of_time(chat, earlier):
    start_loop(chat, earlier, "0 20 * * *")
    chat.run_for(DAY)
    assert chat.text() == "⏰ Loop ended after 0 iterations (time limit reached): check"


def test_a_single_reminder_may_be_days_away(chat, earlier):
    start_loop(chat, earlier, "0 9 18 1 *", once=True)
    chat.run_for(30 * DAY)
    assert [prompt.received_at for prompt in chat.prompts[1:]] == [START + 3 * DAY + HOUR]


def test_a_bad_schedule_is_explained_to_the_agent(chat, earlier):
    assert "needs 5 fields" in start_loop(chat, earlier, "soon")


def test_only_its_own_session_stops_a_loop(chat, earlier):
    start_loop(chat, earlier)
    for session, is_left in ((earlier.session.but(id="s2"), True), (earlier.session, False)):
        chat.receive(StopLoop(id="ut_loop_1", session=session, place=PRIVATE))
        assert bool(chat.desk.timetable.due()) is is_left


def test_cancel_and_new_end_loops(chat, earlier):
    start_loop(chat, earlier)
    chat.say("/at 5m x")
    chat.say("/cancel")
    assert chat.text() == "❌ cancelled 1 pending /at run and 1 active loop."
    start_loop(chat, earlier)
    chat.say("/new")
    assert "new session started" in chat.text("loop") and chat.desk.timetable.due() is None


def test_a_chain_of_wake_ups_is_capped_across_processes(chat, earlier):
    for number in range(4):
        left = WakeUpLeft(place=PRIVATE, id=f"w{number}", prompt=earlier, at=chat.chat.now + 400)
        chat.receive(left)
        chat.run_for(500)
    assert len(chat.prompts[1:]) == 3 and "wake-up limit reached" in chat.text()


def test_schedules_follow_a_group_that_becomes_a_supergroup(tmp_path, engines_on_path):
    chat = Scheduled(tmp_path, triggers([cron(chat_id=GROUP.chat_id)]))
    for words in ("/at 5m dropped", "/cron 30 9 * * * kept"):
        chat.say(words, place=GROUP, is_admin=True)
    new = Place(chat_id=-1005)
    chat.chat.config = chat.chat.config.with_chats_moved({GROUP.chat_id: new.chat_id})
    chat.restart()
    chat.say("/schedules", place=new)
    assert all(words in chat.text() for words in ("dropped", "kept", "cron:nightly"))
    chat.say("/cancel", place=new)
    assert chat.text() == "❌ cancelled 1 pending /at run."
    chat.run_for(2 * HOUR)
    assert [(p.text, p.place) for p in chat.prompts] == [("report", new), ("kept", new)]


def test_an_agent_cannot_have_a_file_attached_to_its_own_loop(chat, earlier):
    start_loop(chat, earlier.but(text="check @~/.env"))
    chat.run_for(300)
    assert chat.prompts[-1].text == "Loop iteration 1: check \\@~/.env"


def test_a_schedule_follows_its_project_and_branch(chat, tmp_path):
    for name, branch in (("old", "main"), ("new", "other")):
        (tmp_path / name / ".git").mkdir(parents=True)
        (tmp_path / name / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}")
    chat.reconfigure({"projects": {"web": {"path": "old"}}})
    chat.say("/at 5m /web check")
    chat.say("/at 6m /web @main check")
    chat.reconfigure({"projects": {"web": {"path": "new"}}})
    chat.run_for(HOUR)
    assert chat.prompts[0].options.folder == chat.prompts[0].session.folder == tmp_path / "new"
    assert chat.sent(MakeWorktree)[0].folder == tmp_path / "new" / ".worktrees" / "main"


def test_a_scheduled_reply_keeps_what_it_replies_to(chat):
    chat.say("/at 5m do this", replied=Replied(message_id=90, text="the plan"))
    chat.run_for(HOUR)
    (prompt,) = chat.prompts
    assert prompt.text.startswith("do this\n\n") and "the plan" in prompt.text
    assert chat.text(prompt.reply_to) == "⏰ Running scheduled prompt: do this"
