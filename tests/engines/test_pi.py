from actors.runner.engines.events import Retrying, SessionLost, TurnEnded
from tests.support.engines import save
from tests.support.model import Fail, Say, write

EXTENSION = """export default (pi) => pi.registerCommand("pick", {
  handler: async (_, { ui }) => ui.notify(`Took ${await ui.select("Which?", ["Red", "Blue"])}`),
});"""


def test_a_retry_does_not_end_the_turn(live):
    run = live("pi")
    run.exchange(Fail(500, times=2))
    assert [(each.attempt, each.status) for each in run.events(Retrying)] == [(1, 500), (2, 500)]
    run.ask(Fail(500))
    assert run.finish().outcome == "error" and len(run.events(TurnEnded)) == 2


def test_a_long_answer_is_not_repeated_with_every_word(live):
    run = live("pi")
    run.exchange(Say("word " * 2000, seconds_per_word=0.0001))
    assert run.process.spool.size < 500_000


def test_the_users_defaults_are_not_rewritten(live, bridge):
    settings = bridge.home / ".pi" / "agent" / "settings.json"
    before = settings.read_text()
    live("pi", model="test/scripted-mini", reasoning="high").exchange()
    assert settings.read_text() == before


def test_an_edit_that_leaves_the_project_by_a_link_asks(live, bridge):
    (bridge.project / "out").symlink_to(bridge.home / "tmp")
    run = live("pi")
    script = run.ask(write("out/a.txt", "a"), write("~/b.txt", "b"))
    assert "../tmp/a.txt" in run.choose("Deny")
    assert "../b.txt" in run.choose("Deny")
    run.finish()
    assert script.saw("The user denied") and not (bridge.home / "tmp" / "a.txt").exists()


def test_a_dialog_of_the_users_own_extension_is_a_question(live, bridge):
    save(bridge.home / ".pi" / "agent" / "extensions" / "pick.js", EXTENSION)
    run = live("pi")
    run.prompt("/pick")
    run.choose("Blue")
    assert run.finish().answer == "Took Blue"
    run.exchange()


def test_an_unknown_path_is_a_lost_session_and_another_folders_is_explained(live, bridge):
    run = live("pi", ref={"id": str(bridge.home / "gone.jsonl")})
    script = run.ask()
    run.until(lambda: run.events(SessionLost))
    assert not script.requests

    run = live("pi")
    run.exchange()
    run = live("pi", ref=run.close(), folder=bridge.home / "tmp")
    run.ask()
    assert run.finish().outcome == "error" and "another folder" in run.text("final")
