import json
import re

from actors.runner.engines.events import Warned, Wrote
from actors.runner.session.inputs import Exited
from config.engines import EngineSettings
from messages.runs import TurnFinished
from messages.system import WindDown
from tests.support.model import Tool, bash, write
from tests.support.web import Server


class Retired(Server):
    """Google's service, as it answers an individual account."""

    def serve(self, request):
        tier = {"tierId": "free-tier", "reasonCode": "UNSUPPORTED_CLIENT"}
        tier["reasonMessage"] = "No longer supported for Gemini Code Assist for individuals."
        request.respond({"ineligibleTiers": [tier]})


def sign_in_with_google(bridge):
    path = bridge.home / ".gemini" / "settings.json"
    path.write_text(path.read_text().replace("gemini-api-key", "oauth-personal"))
    assert json.loads(path.read_text())["security"]["auth"]["selectedType"] == "oauth-personal"


def test_plan_mode_edits_nothing_and_its_notice_is_no_answer(live, bridge):
    run = live("gemini", mode="plan")
    run.exchange(write(bridge.project / "a.txt", "a"))
    assert not bridge.lines("a.txt")
    run.options = run.options.but(mode="edit")
    run.exchange(write(bridge.project / "a.txt", "a"))
    assert bridge.lines("a.txt") == ["a"]
    assert not any("MODE_UPDATE" in wrote.text for wrote in run.events(Wrote))


def test_a_plan_is_shown_before_it_is_carried_out(live, bridge):
    def plan(request):
        folder = re.findall(r"/[^\s\"`\\]*/plans", request)[-1]
        return {"file_path": f"{folder}/plan.md", "content": "Write the file."}

    run, leave = live("gemini", mode="plan"), Tool("exit_plan_mode", {"plan_filename": "plan.md"})
    run.ask(Tool("Write", plan), leave, write(bridge.project / "a.txt", "a"))
    assert "Write the file." in run.choose("Approve")
    assert run.finish().outcome == "done" and bridge.lines("a.txt") == ["a"]


def test_a_cancel_with_a_request_open_does_not_hang(live):
    run = live("gemini")
    run.ask(bash("touch a.txt"))
    run.card("Approve")
    run.close()  # the clock stands still, so nothing but its own exit ends it


def test_what_it_says_while_it_is_stopped_is_no_answer(live, bridge):
    run = live("gemini", mode="full")
    run.ask(bridge.gate.step)
    run.until(bridge.gate.pids)
    run.tell(WindDown(end_engines=True))
    run.until(lambda: run.events(Exited))
    assert [finished.outcome for finished in run.sent(TurnFinished)] == ["interrupted"]


def test_a_retired_account_fails_at_once(live, bridge):
    sign_in_with_google(bridge)
    with Retired() as google:
        bridge.env |= {"GOOGLE_GENAI_USE_GCA": "true", "GOOGLE_CLOUD_ACCESS_TOKEN": "dummy"}
        (bridge.home / ".gemini" / ".env").write_text(f"CODE_ASSIST_ENDPOINT={google.url}\n")
        run = live("gemini")
        run.ask()
        assert run.finish().outcome == "error"
    assert "no longer serves individual accounts" in run.text("final")


def test_signed_out_it_does_not_wait_for_a_browser(live, bridge):
    sign_in_with_google(bridge)
    run = live("gemini")
    run.ask()
    assert run.finish().outcome == "error" and "run `gemini`" in run.text("final")


def test_an_unknown_agent_that_does_not_ask_is_pointed_out(live, bridge):
    bridge.env["OPENCODE_SERVER_PASSWORD"] = "dummy"
    command = ("opencode", "acp", "--hostname", "127.0.0.1")
    run = live("other", mode="ask", table=EngineSettings(command=command, env_vars=("OPENCODE_*",)))
    run.exchange(bash("true"))
    assert "acted without asking" in run.events(Warned)[0].text
