"""The requests that triggers make."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

import httpx

from actors.guards.addresses import AddressRefusedError, guarded_client
from actors.scheduler.failure import FailedError
from config.templates import render
from config.triggers import Fetch, Webhook
from config.triggers.values import CONTROL_CHARACTERS

FORWARD_SECONDS = 15
RETRY_DELAYS = (2, 4)


class PassingError(FailedError):
    """Another try may go better."""


@dataclass(frozen=True)
class Outbound:
    """Every method raises FailedError, whose text never holds the URL: that may be a secret."""

    client: Callable[..., httpx.Client] = guarded_client
    sleep: Callable[[float], None] = time.sleep

    def fetch(self, fetch: Fetch) -> str:
        deadline, content = time.monotonic() + fetch.timeout_seconds, bytearray()
        method, body = ("POST", fetch.body.encode()) if fetch.type == "http_post" else ("GET", None)
        headers = {"accept-encoding": "identity", **fetch.headers}
        with self._request(method, fetch.url or "", headers, body, fetch.timeout_seconds) as answer:
            for chunk in answer.iter_bytes():
                content += chunk
                if len(content) > fetch.max_bytes:
                    raise FailedError(f"the answer has more than {fetch.max_bytes} bytes")
                if time.monotonic() > deadline:
                    raise FailedError(f"timed out after {fetch.timeout_seconds:g}s")
        try:  # some of Python's codecs make no text, or halves of characters
            return content.decode(answer.encoding or "utf-8", "replace").encode().decode()
        except (LookupError, UnicodeError):
            raise FailedError(f"the answer's charset, {answer.encoding}, is not usable") from None

    def forward(self, hook: Webhook, data: object, body: bytes) -> int:
        url = render(hook.forward_url or "", data, partial(quote, safe=""))
        if {".", ".."} & set(url.partition("?")[0].split("/")):
            raise FailedError("the payload would lead the URL out of its path")
        headers = {"content-type": "application/json"}
        for name, template in hook.forward_headers.items():
            headers[name.lower()] = value = render(template, data).strip(" ")
            if CONTROL_CHARACTERS.search(value):
                raise FailedError(f"the header {name} would hold a control character")
        delays = list(RETRY_DELAYS)
        while True:
            try:
                with self._request(hook.forward_method, url, headers, body, FORWARD_SECONDS) as got:
                    return got.status_code
            except PassingError:
                if not delays:
                    raise
                self.sleep(delays.pop(0))

    @contextmanager
    def _request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, seconds: float
    ) -> Iterator[httpx.Response]:
        encoded = {name.lower().encode(): value.encode() for name, value in headers.items()}
        try:
            with (
                self.client(timeout=seconds) as client,
                client.stream(method, url, headers=encoded, content=body) as response,
            ):
                if not response.is_success:
                    kind = PassingError if response.is_server_error else FailedError
                    why = " (redirects are not followed)" * response.is_redirect
                    raise kind(f"HTTP {response.status_code}{why}")
                yield response
        except AddressRefusedError as refusal:
            raise FailedError(str(refusal)) from None
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError):
            raise FailedError("the URL or a header is not valid") from None
        except httpx.TimeoutException:
            raise PassingError(f"timed out after {seconds:g}s") from None
        except httpx.HTTPError as error:
            raise PassingError(f"the request failed: {error or type(error).__name__}") from None
