"""Modes, models, images and ways to begin, on the real CLIs."""

import signal

import pytest

from actors.runner.engines.events import ApprovalAsked, Described, TurnEnded
from actors.system import tree
from config.engines import BUILT_IN
from messages.meters import Ran, Spent
from messages.runs import CatalogueSeen, Image
from tests.support.model import Wait, bash, write

PIXEL = Image(
    mime_type="image/png",
    base64="iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
)
OTHER_MODELS = {
    "codex": "gpt-5.4",
    "opencode": "test/scripted-mini",
    "pi": "test/scripted-mini",
    "gemini": "gemini-2.5-flash-lite",
}
each_engine = pytest.mark.parametrize("engine", OTHER_MODELS)


@each_engine
def test_read_only_changes_nothing_and_asks_nothing(engine, live, bridge):
    run = live(engine, mode="read-only")
    run.exchange(bash("echo no > a.txt"), write(bridge.project / "b.txt", "no"))
    assert not bridge.lines("a.txt") and not bridge.lines("b.txt")
    assert not run.events(ApprovalAsked)


@each_engine
def test_an_edit_shows_its_diff_and_a_grant_covers_only_what_it_names(engine, live, bridge):
    run, again = live(engine, mode="ask"), bash("echo again >> log.txt")
    run.ask(write(bridge.project / "a.txt", "new line"), again, again, bash("echo else > log.txt"))
    assert "+new line" in run.choose("Approve")
    assert "this exact command" in run.choose("Allow for this session")
    assert "echo else" in run.choose("Deny")
    assert run.finish().outcome == "done"
    assert bridge.lines("log.txt") == ["again"] * 2 and bridge.lines("a.txt") == ["new line"]


@each_engine
def test_the_model_and_an_image_reach_the_provider(engine, live, bridge):
    level = "high" if BUILT_IN[engine].reasoning_levels else None
    run = live(engine, model=OTHER_MODELS[engine], reasoning=level)
    script = run.exchange(images=(PIXEL,))
    assert script.saw("iVBORw0KGgo")
    assert engine == "gemini" or script.saw(OTHER_MODELS[engine].removeprefix("test/"))
    assert not level or 'effort": "high"' in script.requests[-1]
    assert run.session.facts.model == OTHER_MODELS[engine]
    assert run.until(lambda: run.sent(CatalogueSeen))[-1].catalogue.models


@each_engine
def test_a_session_is_continued_adopted_and_forked(engine, live):
    run = live(engine)
    first = run.exchange()
    ref = run.close()

    run = live(engine, ref={"start": "latest"})
    assert run.exchange().saw(first.answer) and run.close() == ref

    run = live(engine)
    run.warm()
    run.until(lambda: run.events(Described))
    assert run.session.dialect.adopt(run.ref.but(**ref))
    assert run.exchange().saw(first.answer) and run.close() == ref

    run = live(engine, ref=ref | {"start": "fork"})
    if BUILT_IN[engine].can_fork:
        assert run.exchange().saw(first.answer) and run.close() != ref
    else:
        run.ask()
        assert "cannot fork" in run.text("final")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("engine", ["claude", "codex", "opencode", "pi"])
def test_a_killed_turn_is_charged_once_for_what_was_reported(engine, how, live, bridge):
    mode = "acceptEdits" if engine == "claude" else "edit"
    run = live(engine, mode=mode)
    run.exchange(tokens=(7000, 70))
    script = run.ask(write(bridge.project / "a.txt", "a"), Wait(600))
    run.until(lambda: len(script.requests) == 2 and run.session.dialect.usage.output_tokens)
    tree.signal_all(run.process.spool.folder.name, how, spare=run.process.spool.pid)
    assert run.finish().outcome != "done"
    first, killed = (spent.usage for spent in run.sent(Spent))
    assert (first.input_tokens, killed.input_tokens, killed.output_tokens) == (7000, 1000, 50)
    assert run.sent(Ran)[-1].usage == killed

    run = live(engine, mode=mode, ref={"id": run.session.ref.id})
    run.session.seed = "another"  # Claude Code skips a prompt whose id it has seen
    run.exchange(tokens=(7000, 70))
    assert [spent.usage for spent in run.sent(Spent)] == [first]


@pytest.mark.parametrize("engine", ["opencode", "pi"])
def test_cost_is_the_turns_own_also_after_a_resume(engine, live, bridge):
    run = live(engine)
    run.exchange(write(bridge.project / "a.txt", "a"))
    assert run.events(TurnEnded)[0].usage.cost == pytest.approx(2 * 0.00375)
    run = live(engine, ref=run.close())
    run.exchange()
    assert run.events(TurnEnded)[0].usage.cost == pytest.approx(0.00375)


@pytest.mark.parametrize("engine", ["codex", "opencode", "pi"])
def test_compact_says_what_it_did(engine, live):
    run = live(engine)
    run.exchange()
    run.prompt("/compact")
    assert run.finish().answer.startswith("🗜️ Context compacted")
    run.exchange()
