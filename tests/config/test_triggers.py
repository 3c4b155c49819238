import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from actors.cli.trigger_checks import check
from config.cron import in_words
from config.load import validate
from config.templates import render
from tests.support.scheduled import cron, triggers, webhook

FETCH = {"type": "http_get", "url": "https://example.com/"}


def loaded(*tables, **settings):
    return validate(triggers(*tables, **settings) | {"default_engine": "claude"}, Path("/u.toml"))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"schedule": "0 9 * *"}, "needs 5 fields"),
        ({"schedule": "61 * * * *"}, "minute must be from 0 to 59"),
        ({"schedule": "*/0 * * * *"}, "matches no minute"),
        ({"schedule": "0 9 * * 5-1"}, "matches no weekday"),
        ({"schedule": "0 9 30 2 *"}, "never fires"),
        ({"schedule": "0 9 L * *"}, "day must be"),
        ({"timezone": "Mars/Olympus"}, "unknown time zone"),
        ({"timezone": "../etc"}, "unknown time zone"),
        ({"timezone": "Europe"}, "unknown time zone"),
        ({"prompt": ""}, "needs `prompt`"),
        ({"prompt_template": "see {{x", "fetch": FETCH}, "not a placeholder"),
        ({"prompt_template": "see {{x}}", "fetch": FETCH}, "uses `x`"),
        ({"fetch": {"type": "file_read"}}, "needs `file_path`"),
        ({"fetch": FETCH | {"url": "ftp://example.com"}}, "must start with http"),
        ({"project": "gone"}, "unknown project"),
        ({"engine": "shell"}, "unknown engine"),
        ({"engine": "claude", "permission_mode": "full"}, "must be one of"),
        ({"engine": "codex", "reasoning": "max"}, "must be one of"),
        ({"model": "--oops"}, "model"),
        ({"shedule": "x"}, "nearest valid one is `schedule`"),
    ],
)
def test_a_bad_cron_is_named_and_the_others_go_on(fields, words):
    config = loaded([cron("bad", **fields), cron("good")])
    assert list(config.triggers.active) == ["cron:good"]
    (problem,) = config.problems.values()
    assert "triggers.crons.bad" in problem and words in problem


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"path": "/health"}, "server's own"),
        ({"path": "/good"}, "used twice"),
        ({"path": "no slash"}, "path"),
        ({"secret": ""}, "needs `secret`"),
        ({"action": "file_write"}, "needs `file_path`"),
        ({"file_path": "a/../b"}, "`..`"),
        ({"forward_url": "https://{{host}}/x"}, "no placeholder"),
        ({"forward_url": "https://example.com{{rest}}"}, "no placeholder"),
        ({"forward_headers": {"X": "a\nb"}}, "HTTP does not allow"),
    ],
)
def test_a_bad_webhook_is_named_without_its_secret(fields, words):
    config = loaded([], [webhook("good"), webhook("bad", **fields)])
    assert list(config.triggers.active) == ["webhook:good"]
    (problem,) = config.problems.values()
    assert "triggers.webhooks.bad" in problem and words in problem and "s3cret" not in problem


def test_an_open_webhook_needs_loopback_or_consent():
    hooks, public = [webhook(auth="none")], {"host": "0.0.0.0"}
    assert loaded([], hooks).triggers.active
    assert not loaded([], hooks, server=public).triggers.active
    assert loaded([], hooks, server=public, allow_unauthenticated_webhooks=True).triggers.active


def test_a_bad_section_turns_off_only_the_triggers():
    config = loaded([cron()], default_timezone="Nowhere")
    assert not config.triggers.enabled and "default_timezone" in config.problems["triggers"]


def test_loading_imports_no_heavy_library():
    script = (
        "import sys, pathlib, config.load\n"
        f"config.load.validate({triggers([cron()], [webhook()])}, pathlib.Path('u'))\n"
        "assert not {'apscheduler', 'aiohttp'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_doctor_names_the_line_that_lets_commands_run(engines_on_path):
    free, wrong = cron("free", permission_mode="auto"), cron("wrong", permission_mode="full")
    rows = list(check(loaded([cron(), free, wrong], [webhook(action="file_write", file_path="f")])))
    assert rows[0] == ("triggers", "ok", "3 crons, 1 webhook on 127.0.0.1:9876")
    details = {(name, verdict): detail for name, verdict, detail in rows[1:]}
    assert 'add permission_mode = "auto"' in details["trigger cron:nightly", "warning"]
    assert "for claude" in details["trigger cron:wrong", "error"]
    assert {name for name, _ in details} == {"trigger cron:nightly", "trigger cron:wrong"}


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("* * * * *", "every minute"),
        ("*/15 * * * *", "every 15 minutes"),
        ("*/7 * * * *", "*/7 * * * *"),
        ("5 * * * *", "hourly at :05"),
        ("@daily", "daily at 00:00"),
        ("0 9 * * mon-fri", "Mon–Fri at 09:00"),
        ("30 8,20 * * 6,7", "Sun, Sat at 08:30, 20:30"),
        ("0 9 1 * *", "0 9 1 * *"),
    ],
)
def test_schedules_in_words(expression, words):
    assert in_words(expression) == words


def test_templates_walk_data_and_never_expand_it():
    data = {"a": {"b": ["{{secret}}", 2, True]}, "secret": "no"}
    template = "{{a.b.0}} {{ a.b.1 }} {{a.b.2}} [{{a.b.9}}{{a.__class__}}] {{a.b}}"
    assert render(template, data) == '{{secret}} 2 true [] ["{{secret}}", 2, true]'


def test_every_key_that_untether_documents_loads():
    place = {"engine": "claude", "chat_id": -5}
    fetch = {"type": "http_post", "url": "https://example.org/a", "body": '{"a": {"b": 1}}'}
    fetch |= {"headers": {"Authorization": "Bearer hidden"}, "timeout_seconds": 60}
    fetch |= {"max_bytes": 1024, "parse_as": "json", "store_as": "x", "on_failure": "abort"}
    timed = {"timezone": "Asia/Tokyo", "run_once": True, "prompt_template": "{{ x.0 }}"}
    timed |= {"permission_mode": "plan-auto", "model": "opus", "reasoning": "high"}
    written = {"action": "file_write", "file_path": "~/in/{{id}}", "on_conflict": "error"}
    written |= {"accept_multipart": True, "file_destination": "/srv/{{file.filename}}"}
    written |= {"max_file_size_bytes": 1024, "notify_on_success": True, "notify_on_failure": True}
    sent = {"action": "http_forward", "forward_url": "https://example.org/{{id}}"}
    sent |= {"forward_method": "PUT", "forward_headers": {"X-Id": "{{id}}"}}
    config = loaded(
        [
            cron(fetch=fetch, **timed, **place),
            cron("file", "*/5 0-6,22 1 1 7", fetch={"type": "file_read", "file_path": "~/a"}),
        ],
        [
            webhook(auth="hmac-sha256", event_filter="push", **place),
            webhook("a", auth="hmac-sha1", **written),
            webhook("b", **sent),
            webhook("c", auth="none", action="notify_only", message_template="{{_body}}"),
        ],
        server={"host": "0.0.0.0", "port": 1, "rate_limit": 1, "max_body_bytes": 10485760},
        allow_unauthenticated_webhooks=True,
    )
    assert not config.problems and len(config.triggers.active) == 6
    assert {"Bearer hidden", "s3cret"} <= config.secrets()


def test_handing_on_the_config_unpacks_no_cron():
    handed = pickle.dumps(loaded([cron(f"c{n}") for n in range(2000)]))
    before = sys.getallocatedblocks()
    config = pickle.loads(handed)
    assert sys.getallocatedblocks() - before < 2000 == len(config.triggers.crons)
