"""Outbound requests that reach only public addresses, whatever a name resolves to."""

import socket
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

import httpx

from config.addresses import Address, is_permitted, parse_address

Resolver = Callable[[str], Iterable[str]]


class AddressRefusedError(Exception):
    """Its text is for the user. It names the host, and nothing else of the URL."""


class BlockedAddressError(AddressRefusedError):
    def __init__(self, host: str, addresses: list[Address]) -> None:
        listed = ", ".join(map(str, addresses))
        super().__init__(f"{host} is blocked by the SSRF guard: {listed} is not a public address")
        self.host, self.addresses = host, addresses


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def guarded_client(
    *, timeout: float, allowlist: Collection[str] = (), resolver: Resolver = system_resolver
) -> httpx.Client:
    """It uses no proxy and follows no redirect. Its requests raise AddressRefusedError."""
    return httpx.Client(transport=_Pinned(tuple(allowlist), resolver), timeout=timeout)


def permitted_addresses(
    url: str | httpx.URL, allowlist: Collection[str] = (), resolver: Resolver = system_resolver
) -> list[Address]:
    """Those of the URL's addresses that may be reached. Raises AddressRefusedError if none may."""
    host = _host(url)
    try:
        found = [parse_address(host)]
    except ValueError:
        found = _look_up(host, resolver)
    if permitted := [address for address in found if is_permitted(address, allowlist)]:
        return permitted
    raise BlockedAddressError(host, found)


def _host(given: str | httpx.URL) -> str:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(given)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url.raw_host.decode()
    raise AddressRefusedError("the URL must be a valid http:// or https:// address")


def _look_up(host: str, resolver: Resolver) -> list[Address]:
    with suppress(OSError, UnicodeError):
        if found := list(dict.fromkeys(map(parse_address, resolver(host)))):
            return found
    raise AddressRefusedError(f"{host} could not be resolved")


class _Pinned(httpx.HTTPTransport):
    """Connects to the address that was checked, so a second look-up cannot change it."""

    def __init__(self, allowlist: tuple[str, ...], resolver: Resolver) -> None:
        # Connections are pooled by address, and a certificate vouches for one name only.
        super().__init__(limits=httpx.Limits(max_keepalive_connections=0))
        self._allowlist, self._resolver = allowlist, resolver

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = permitted_addresses(request.url, self._allowlist, self._resolver)
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return self._send_to(address, request)
        return self._send_to(last, request)

    def _send_to(self, address: Address, request: httpx.Request) -> httpx.Response:
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=str(address)),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        return super().handle_request(pinned)
