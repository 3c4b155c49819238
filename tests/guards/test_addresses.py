"""Names are resolved by the tests, and the only connections are to a server of their own."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from actors.guards.addresses import (
    AddressRefusedError,
    BlockedAddressError,
    guarded_client,
    permitted_addresses,
)
from config.addresses import suggested_allowlist


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.seen.append((self.headers["Host"], self.path, body))
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.host = [], f"service.test:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def resolving_to(*addresses):
    return lambda _host: addresses


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "0.0.0.0"),
        *("100.64.0.1", "192.0.0.100", "192.0.2.1", "198.18.0.1", "224.0.0.1", "240.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "2001:db8::1", "::10.0.0.1"),
        *("::ffff:127.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::1"),
    ],
)
def test_an_address_that_is_not_public_is_blocked_by_name_and_as_written(address):
    with pytest.raises(BlockedAddressError, match=r"service\.test is blocked"):
        permitted_addresses("https://service.test/", resolver=resolving_to(address))
    with pytest.raises(BlockedAddressError):
        literal = f"[{address}]" if ":" in address else address
        permitted_addresses(f"http://{literal}/", resolver=resolving_to())


def test_only_a_names_public_addresses_are_kept():
    resolver = resolving_to("10.0.0.1", "93.184.216.34", "2606:2800::1")
    found = permitted_addresses("https://service.test/", resolver=resolver)
    assert list(map(str, found)) == ["93.184.216.34", "2606:2800::1"]


def test_a_link_local_address_is_never_suggested():
    with pytest.raises(BlockedAddressError) as blocked:
        permitted_addresses("http://a.test", resolver=resolving_to("169.254.1.1", "10.0.0.7"))
    assert suggested_allowlist(blocked.value.addresses) == ["10.0.0.7"]


@pytest.mark.parametrize("url", ["ftp://a.test/", "a.test", "http://", "http://a.test:99999", ""])
def test_only_web_addresses_pass(url):
    with pytest.raises(AddressRefusedError, match="valid http"):
        permitted_addresses(url, resolver=resolving_to("93.184.216.34"))


def test_an_unknown_name_is_reported():
    def failing(_host):
        raise OSError("no such name")

    with pytest.raises(AddressRefusedError, match=r"a\.test could not be resolved"):
        permitted_addresses("http://a.test", resolver=failing)


def test_a_blocked_server_hears_nothing(server):
    client = guarded_client(timeout=5, resolver=resolving_to("127.0.0.1"))
    with client, pytest.raises(BlockedAddressError):
        client.post(f"http://{server.host}/", content=b"x")
    assert server.seen == []


def test_the_request_goes_to_the_checked_address_under_its_own_name(server):
    answers = iter([["127.0.0.1"]])  # a second look-up would fail
    with guarded_client(
        timeout=5, allowlist=["127.0.0.0/8"], resolver=lambda _host: next(answers)
    ) as client:
        assert client.post(f"http://{server.host}/moved", content=b"x").status_code == 302
    assert server.seen == [(server.host, "/moved", b"x")]
