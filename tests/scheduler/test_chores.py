"""Fetches, writes, forwards and notices."""

import json
from functools import partial

import pytest

from actors.guards.addresses import guarded_client
from actors.scheduler.chores import Chore
from actors.scheduler.outbound import Outbound
from actors.scheduler.payloads import Form, FormFile, parse_json
from messages.schedules import Manage
from messages.screen import Show
from tests.support.scheduled import Scheduled, cron, triggers, webhook
from tests.support.web import Server

NOTIFY = {"notify_on_success": True, "notify_on_failure": True}


class Site(Server):
    def __init__(self):
        super().__init__()
        self.requests, self.answers = [], []
        self.address = f"http://site.test:{self.server_port}"

    def serve(self, request):
        self.requests.append((request.path, request.headers, request.body))
        request.respond(*(self.answers.pop(0) if self.answers else (b"", 200)))


class OldSite(Site):
    """It answers in Latin-1, and names the charset that the path asks for."""

    def serve(self, request):
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset={request.path[1:]}"
        request.wfile.write(f"{head}\r\nContent-Length: 4\r\n\r\ncafé".encode("latin-1"))


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def fire(tmp_path, engines_on_path):
    def fire(table, payload=None, form=None, allowlist=("127.0.0.1",)):
        chat = Scheduled(
            tmp_path, triggers([table]) if "schedule" in table else triggers([], [table])
        )
        assert not chat.chat.config.problems
        chat.slept = []
        client = partial(guarded_client, allowlist=allowlist, resolver=lambda _: ["127.0.0.1"])
        chat.outbound = Outbound(client, chat.slept.append)
        if form:
            chat.desk.accept(
                Chore(id="1", trigger=chat.chat.config.triggers.webhooks[0], form=form), 0
            )
            chat.pass_mail()
        else:
            chat.ask(Manage(verb="fire", key=table["id"], payload=json.dumps(payload or {})))
        return chat

    return fire


def test_fetched_json_fills_the_template_and_is_marked_untrusted(fire, site):
    site.answers = [({"issues": [{"title": "Crash"}]}, 200)]
    fetch = {"type": "http_post", "url": site.address, "parse_as": "json", "store_as": "got"}
    fetch |= {"body": "query", "headers": {"X-Key": "k"}}
    chat = fire(cron(fetch=fetch, prompt_template="fix {{got.issues.0.title}}"))
    marker, rest = chat.prompts[0].text.split("\n")
    assert "untrusted" in marker and rest == "fix Crash"
    assert (site.requests[0][1]["X-Key"], site.requests[0][2]) == ("k", b"query")


@pytest.mark.parametrize(
    ("parse_as", "data"), [("text", "a\n\nb\n"), ("json", "a\n\nb\n"), ("lines", '["a", "b"]')]
)
def test_a_file_is_appended_to_a_plain_prompt(fire, tmp_path, parse_as, data):
    (tmp_path / "data").write_text("a\n\nb\n")
    chat = fire(cron(fetch={"type": "file_read", "file_path": "data", "parse_as": parse_as}))
    assert chat.prompts[0].text.endswith(f"report\n\n--- Fetched data (fetch_result) ---\n{data}")


@pytest.mark.parametrize(
    ("answer", "words"),
    [((b"", 500), "HTTP 500"), ((b"", 302), "not followed"), ((b"x" * 2000, 200), "1024 bytes")],
)
def test_a_failed_fetch_aborts_or_becomes_the_data(fire, site, answer, words):
    site.answers = [answer, answer]
    fetch = {"type": "http_get", "url": site.address, "max_bytes": 1024}
    chat = fire(cron(fetch=fetch))
    assert chat.text().startswith("❌ cron:nightly fetch failed: ") and words in chat.text()
    assert not chat.prompts
    assert words in fire(cron(fetch=fetch | {"on_failure": "run_with_error"})).prompts[0].text


def test_an_error_reaches_a_template_that_picks_parts_of_the_data(fire):
    fetch = {"type": "file_read", "file_path": "gone", "on_failure": "run_with_error"}
    chat = fire(cron(fetch=fetch, prompt_template="fix {{fetch_result.0.title}}"))
    assert "[fetch failed: No such file" in chat.prompts[0].text


def test_an_answer_is_read_in_the_charset_that_it_names(fire):
    with OldSite() as site:
        latin, binary = (
            fire(cron(fetch={"type": "http_get", "url": f"{site.address}/{charset}"}))
            for charset in ("iso-8859-1", "hex")
        )
    assert latin.prompts[0].text.endswith("café") and "is not usable" in binary.text()


def test_json_may_begin_with_a_byte_order_mark(fire, tmp_path):
    (tmp_path / "data").write_text('{"a": "é"}', encoding="utf-8-sig")
    fetch = {"type": "file_read", "file_path": "data", "parse_as": "json"}
    chat = fire(cron(fetch=fetch, prompt_template="see {{fetch_result.a}}"))
    assert chat.prompts[0].text.endswith("see é")
    assert parse_json((tmp_path / "data").read_bytes()) == {"a": "é"}


def test_private_addresses_and_secret_files_are_refused(fire, site, tmp_path):
    (tmp_path / "id_rsa").write_text("key")
    assert "denied by rule" in fire(cron(fetch={"type": "file_read", "file_path": "id_rsa"})).text()
    fetching = cron(fetch={"type": "http_get", "url": site.address})
    forwarding = webhook(action="http_forward", forward_url=site.address, **NOTIFY)
    for table in (fetching, forwarding):
        assert "blocked" in fire(table, allowlist=()).text()
    assert not site.requests


def test_a_payload_is_never_a_directive_or_markup(fire):
    (prompt,) = fire(webhook(prompt_template="{{a}}"), {"a": "/codex @/main"}).prompts
    assert prompt.text.endswith("]\n/codex \\@/main") and prompt.options.engine == "claude"
    chat = fire(webhook(action="notify_only", message_template="{{_body.0}}"), ["[a](b) *c*"])
    assert chat.shown().body == (("[a](b) *c*", "plain", ""),) and not chat.shown().silent


def test_conflicts_between_written_files(fire, tmp_path):
    def write(on_conflict, number):
        hook = webhook(action="file_write", file_path="in/{{a}}.json", on_conflict=on_conflict)
        return fire(hook | NOTIFY, {"a": "x", "n": number}).text()

    assert write("error", 1) == f"✅ webhook:ci (file_write): written to {tmp_path}/in/x.json"
    assert write("error", 2).startswith("❌ webhook:ci (file_write): ")
    write("overwrite", 3)
    write("append_timestamp", 4)
    assert [json.loads(p.read_text())["n"] for p in sorted((tmp_path / "in").iterdir())] == [3, 4]


@pytest.mark.parametrize(
    "name",
    [
        "../out",
        "{tmp}/out",
        ".env",
        "a/.git/config",
        "link/out",
        "",
        "a\0b",
        "a/" * 20 + "b",
        "x" * 300,
    ],
)
def test_a_payload_cannot_steer_a_write(fire, tmp_path, name):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "link").symlink_to(tmp_path)
    hook = webhook(action="file_write", file_path="in/{{a}}", **NOTIFY)
    assert fire(hook, {"a": name.format(tmp=tmp_path)}).text().startswith("❌")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["in", "link"]


def test_the_bridges_own_config_is_never_written(fire):
    hook = webhook(action="file_write", file_path="{{a}}", **NOTIFY)
    assert "bridge's own" in fire(hook, {"a": "untether.toml"}).text()


def test_an_upload_is_saved_before_its_run(fire, tmp_path, monkeypatch):
    form = Form(fields={"who": "me"}, files=(FormFile(name="a.csv", content=b"\xff"),))
    hook = webhook(prompt_template="{{who}} {{file.filename}} {{file.saved_path}}")
    chat = fire(hook | {"file_destination": "up/{{who}}/{{file.filename}}"}, form=form)
    assert chat.prompts[0].text.endswith(f"me a.csv {tmp_path}/up/me/a.csv")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    fire(hook, form=form)
    assert (tmp_path / "untether-uploads" / "a.csv").read_bytes() == b"\xff"


def test_a_forward_escapes_the_payload_and_retries(fire, site):
    site.answers = [(b"", 503), (b"", 502)]
    url, payload = f"{site.address}/to/{{{{a}}}}?q={{{{a}}}}", {"a": "x/y?z&é"}
    hook = webhook(action="http_forward", forward_url=url, forward_headers={"X-A": "{{a}}"})
    chat = fire(hook, payload)
    path, headers, body = site.requests[-1]
    assert path == "/to/x%2Fy%3Fz%26%C3%A9?q=x%2Fy%3Fz%26%C3%A9" and json.loads(body) == payload
    assert headers["Content-Type"] == "application/json" and headers["X-A"].startswith("x/y")
    assert chat.slept == [2, 4] and not chat.sent(Show)


@pytest.mark.parametrize(
    ("value", "status", "tries"),
    [("ok", 500, 3), ("ok", 404, 1), ("a\r\nb", 200, 0), ("..", 200, 0)],
)
def test_a_failed_forward(fire, site, value, status, tries):
    site.answers = [(b"", status)] * 5
    hook = webhook(action="http_forward", forward_url=site.address + "/to/{{a}}", **NOTIFY)
    chat = fire(hook | {"forward_headers": {"X-A": "{{a}}"}}, {"a": value})
    assert chat.text().startswith("❌ webhook:ci (http_forward): ") and len(site.requests) == tries
