"""The real server, called by a real client."""

import asyncio
import hmac
import socket
import threading
import time
from contextlib import suppress

import httpx
import pytest

from actors.scheduler import server
from actors.scheduler.timetable import ALL
from tests.support.scheduled import Scheduled, free_port, triggers, webhook

TOKEN = {"Authorization": "Bearer s3cret"}
HOOKS = [
    webhook(),
    webhook("sha256", auth="hmac-sha256", event_filter="push"),
    webhook("sha1", auth="hmac-sha1"),
    webhook("open", auth="none", accept_multipart=True, max_file_size_bytes=1024),
]


class Served(httpx.Client):
    def __init__(self, desk):
        self.desk, self.port, self.can_save = desk, free_port(), True
        super().__init__(base_url=f"http://127.0.0.1:{self.port}", trust_env=False)

    @property
    def chores(self):
        return list(self.desk.chores.values())

    def raw(self, request):
        with socket.create_connection(("127.0.0.1", self.port), timeout=10) as connection:
            connection.sendall(request)
            return connection.recv(1000)


@pytest.fixture
def http(tmp_path, engines_on_path, monkeypatch):
    monkeypatch.setattr(server, "READ_SECONDS", 0.5)
    settings = triggers([], HOOKS, server={"rate_limit": 20, "max_body_bytes": 50_000})
    client, loop = Served(Scheduled(tmp_path, settings).desk), asyncio.new_event_loop()
    hooks = server.WebhookServer(client.desk, lambda: client.can_save)
    task = loop.create_task(hooks.serve("127.0.0.1", client.port))
    thread = threading.Thread(target=loop.run_until_complete, args=(asyncio.wait([task]),))
    thread.start()
    with client:
        while True:
            with suppress(httpx.ConnectError):
                client.get("/health")
                break
            time.sleep(0.01)
        yield client
    loop.call_soon_threadsafe(task.cancel)
    thread.join()
    loop.close()


def signature(algorithm, body):
    return hmac.new(b"s3cret", body, algorithm).hexdigest()


def test_bearer(http):
    for header in (b"", b"Bearer wrong", b"s3cret", b"Bearer s3cr\xe9t"):
        assert http.post("/ci", headers={"Authorization": header}).status_code == 401
    assert not http.chores
    answer = http.post("/ci", json={"a": 1}, headers=TOKEN)
    assert (answer.status_code, answer.text) == (202, "accepted")
    assert http.chores[0].body == b'{"a":1}'


def test_signatures_and_the_event_filter(http):
    def post(path, headers, body=b"{}"):
        return http.post(path, content=body, headers=headers)

    signed = {"X-Hub-Signature-256": f"sha256={signature('sha256', b'{}')}"}
    assert post("/sha256", signed | {"X-GitHub-Event": "push"}, b"{ }").status_code == 401
    assert post("/sha256", {"X-Signature": signature("sha1", b"{}")}).status_code == 401
    for other in ({}, {"X-GitHub-Event": "ping"}):
        answer = post("/sha256", signed | other)
        assert (answer.status_code, answer.text) == (200, "filtered")
    assert not http.chores
    assert post("/sha256", signed | {"X-Event-Type": "push"}).status_code == 202
    assert post("/sha1", {"X-Signature": signature("sha1", b"{}")}).status_code == 202


def test_a_repeated_delivery_is_taken_once_for_each_webhook(http):
    for path in ("/ci", "/ci", "/open"):
        assert http.post(path, headers=TOKEN | {"X-GitHub-Delivery": "d1"}).status_code == 202
    assert [chore.trigger.id for chore in http.chores] == ["ci", "open"]


def test_what_cannot_be_stored_is_not_accepted_and_may_be_repeated(http):
    http.can_save = False
    assert http.post("/open", headers={"X-GitHub-Delivery": "d1"}).status_code == 500
    http.can_save = True
    assert http.post("/open", headers={"X-GitHub-Delivery": "d1"}).status_code == 202
    assert len(http.chores) == 1


def test_health_and_pauses(http):
    assert http.get("/health").json() == {"status": "ok", "webhooks": 4, "paused": False}
    http.desk.timetable.pause(ALL)
    assert http.get("/health").json() == {"status": "paused", "webhooks": 4, "paused": True}
    answer = http.post("/ci")
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "60")
    assert (http.post("/other").status_code, http.get("/ci").status_code) == (404, 405)


def test_strangers_do_not_use_up_the_rate_limit(http):
    assert {http.post("/ci").status_code for _ in range(25)} == {401}
    assert [http.post("/open").status_code for _ in range(21)] == [202] * 20 + [429]


@pytest.mark.parametrize("body", [b"{", b"[" * 20_000 + b"]" * 20_000, b'"\\ud800"', b"\xff"])
def test_bad_json(http, body):
    assert http.post("/open", content=body).status_code == 400 and not http.chores


def test_large_and_slow_requests_are_refused(http):
    head = b"POST /open HTTP/1.1\r\nHost: x\r\n"
    assert b" 413 " in http.raw(head + b"Content-Length: 99999999999\r\n\r\n")
    assert http.post("/open", content=(b" " * 1000 for _ in range(60))).status_code == 413
    assert b" 408 " in http.raw(head + b"Content-Length: 10\r\n\r\n{")
    assert http.raw(head) == b""
    assert not http.chores


def test_connections_past_the_limit_are_closed(http, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)  # the client holds that one
    with pytest.raises(httpx.TransportError):
        httpx.get(http.base_url.join("/health"), trust_env=False)
    assert http.get("/health").status_code == 200


def test_multipart(http):
    files = [("f", ("a.csv", b"\0\r\n\xff")), ("g", ("../b c", b""))]
    assert http.post("/open", data={"who": "mé"}, files=files).status_code == 202
    (chore,) = http.chores
    assert chore.form.fields == {"who": "mé"}
    saved = [(file.name, file.content) for file in chore.form.files]
    assert saved == [("a.csv", b"\0\r\n\xff"), ("upload.bin", b"")]
    assert type(chore).model_validate_json(chore.model_dump_json()) == chore
    assert http.post("/open", files={"f": ("a", b"x" * 1025)}).status_code == 413
    assert http.post("/open", files=[("f", b"")] * 101).status_code == 400
    assert http.post("/ci", files=files, headers=TOKEN).status_code == 400


@pytest.mark.parametrize("body", [b"", b"junk", b"--b\r\n\r\ncut off", b"--b\r\nbad\r\n\r\n"])
@pytest.mark.parametrize("kind", ["multipart/form-data", "multipart/form-data; boundary=b"])
def test_bad_multipart(http, body, kind):
    assert http.post("/open", content=body, headers={"Content-Type": kind}).status_code == 400
