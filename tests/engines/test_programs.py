"""Journeys in which an engine's program does something other than a usual run."""

import base64
import json
import sys

from tests.support.engines import save
from tests.support.web import Server

THREAD = "T-5f0c1c1e-0000-4000-8000-000000000001"
# Amp as its SDK documents it. It gives no result until its input has ended.
AMP = f"""#!{sys.executable}
import json, sys
given = sys.argv[1:]
if given[1] in ("list", "search"):
    print(json.dumps([{{"id": "{THREAD}", "title": "Fix *the* login"}}]))
elif given[1] in ("markdown", "archive"):
    print("Words of", given[2])
elif "outdated" in (prompt := json.loads(sys.stdin.read())["message"]["content"][0]["text"]):
    sys.exit("Error: 426 This version of Amp is no longer supported.")
else:
    call = {{"type": "tool_use", "id": "t", "name": "Bash", "input": {{"cmd": "make"}}}}
    usage = {{"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 7}}
    for line in (
        {{"type": "system", "subtype": "init", "session_id": "{THREAD}"}},
        {{"type": "assistant", "message": {{"content": [call], "usage": usage}}}},
        {{"type": "result", "subtype": "success", "is_error": False, "result": f"Ran {{given}}"}},
    ):
        print(json.dumps(line))
"""


def install(bridge, name, script):
    save(path := bridge.home / "bin" / name, script)
    path.chmod(0o755)


class Issuer(Server):
    """OpenAI's sign-in by device code."""

    is_entered = False

    def serve(self, request):
        if request.path.endswith("/usercode"):
            request.respond({"device_auth_id": "d", "user_code": "ABCD-12345", "interval": "1"})
        elif not self.is_entered:
            request.respond({}, 403)
        elif request.path.endswith("/deviceauth/token"):
            request.respond(
                dict.fromkeys(("authorization_code", "code_challenge", "code_verifier"), "dummy")
            )
        else:
            claims = base64.urlsafe_b64encode(json.dumps({"email": "a@example.invalid"}).encode())
            token = f"e30.{claims.decode().rstrip('=')}.c2ln"
            request.respond(dict.fromkeys(("id_token", "access_token", "refresh_token"), token))


def test_codex_is_signed_in_by_a_code(bridge, engine_folder):
    with Issuer() as issuer:
        wrapper = f'#!/bin/sh\nexec {engine_folder}/codex "$@" --experimental_issuer {issuer.url}\n'
        install(bridge, "codex", wrapper)
        bridge.start()
        bridge.tg.say("/auth codex")
        steps = bridge.see("ABCD-12345")
        assert f"{issuer.url}/codex/device" in steps.text and "phishing" in steps.text
        bridge.tg.say("/auth codex")
        bridge.see("another sign-in is in progress")
        issuer.is_entered = True
        assert bridge.see("Codex is signed in").id == steps.id
    assert (bridge.home / ".codex" / "auth.json").exists()


def test_amp_runs_resumes_and_lists_its_threads(bare_bridge):
    bridge = bare_bridge
    install(bridge, "amp", AMP)
    bridge.start({"default_engine": "amp", "footer": {"show_api_cost": True}})
    first = bridge.reply_to("hello").text
    assert f"amp threads continue {THREAD}" in first and "1.0k/7" in first
    assert "'threads'" not in first and "dangerously" not in first
    assert "amp update" in bridge.reply_to("outdated").text

    bridge.reply_to("/new")
    listing = bridge.reply_to("/threads search --login")
    assert "1. Fix *the* login" in listing.text
    bridge.tg.tap(listing, "View")
    bridge.see(f"Words of {THREAD}")
    bridge.tg.tap(listing, "Resume")
    bridge.see("go on with the thread")
    assert f"'continue', '{THREAD}'" in bridge.reply_to("more").text
    bridge.tg.tap(listing, "Archive")
    bridge.see("Archived")


def test_opencode_2_is_refused_with_the_way_back(bare_bridge):
    bridge = bare_bridge
    install(bridge, "opencode", '#!/bin/sh\n[ "$1" = --version ] && echo 2.0.1 || exec sleep 600\n')
    bridge.start({"default_engine": "opencode"})
    bridge.tg.say("hello")
    assert "opencode-ai@1" in bridge.see("🛑 OpenCode 2.0.1 isn't supported yet").text
    bridge.settle()
    assert "engine opencode: error (🛑 OpenCode 2.0.1" in bridge.cli("doctor").stdout


def test_doctor_tells_an_old_engine_from_one_that_is_signed_out(bare_bridge):
    bridge = bare_bridge
    install(bridge, "codex", '#!/bin/sh\n[ "$1" = --version ] && echo codex-cli 0.1.0\n')
    install(bridge, "pi", "#!/bin/sh\necho 0.73.1 No models available\n")
    bridge.configure({"default_engine": "pi"})
    report = bridge.cli("doctor").stdout
    assert "engine codex: warning (0.1.0, tested with" in report  # its provider needs no sign-in
    assert "engine pi: error (0.73.1, not signed in" in report
