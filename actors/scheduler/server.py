"""The webhook server. Only a scheduler that listens imports it."""

import asyncio
import math
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aiohttp import BodyPartReader, MultipartReader, StreamReader, web
from aiohttp.http import HttpProcessingError

from actors.scheduler import admission
from actors.scheduler.chores import Chore
from actors.scheduler.desk import Desk
from actors.scheduler.payloads import BadPayloadError, Form, FormFile, parse_json, safe_name
from actors.scheduler.timetable import ALL
from actors.system.logs import log
from config.triggers import MIB, Webhook
from messages.base import short_id

READ_SECONDS = 5.0  # of silence, in the headers or in the body
BODY_SECONDS = 30.0  # for the whole body
MAX_BUFFERED = 32 * MIB  # over all requests that are being read
MAX_CONNECTIONS = 500  # each has buffers, and a descriptor that the store may need
MAX_BACKLOG = 1000  # deliveries that are stored and not yet done
MAX_PARTS = 100
LATER = {"Retry-After": "60"}


class Limited(web.Server):
    def connection_made(self, handler: web.RequestHandler, transport: asyncio.Transport) -> None:
        super().connection_made(handler, transport)
        if len(self.connections) > MAX_CONNECTIONS:
            asyncio.get_running_loop().call_soon(transport.abort)  # once its handler has started


class WebhookServer:
    """`save` writes the desk's store to disk, and says whether it could."""

    def __init__(self, desk: Desk, save: Callable[[], bool]) -> None:
        self._desk, self._save = desk, save
        self._rate = admission.RateLimit()
        self._buffered = 0

    async def serve(self, host: str, port: int) -> None:
        """Until it is cancelled. Raises OSError if it cannot listen."""
        server = Limited(
            self._answer,
            access_log=None,
            keepalive_timeout=READ_SECONDS,
            auto_decompress=False,
            read_bufsize=2**14,
        )
        runner = web.ServerRunner(server, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
            log.info("triggers.server.started", host=host, port=port)
            await asyncio.Future()
        finally:
            await runner.cleanup()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        desk, hooks = self._desk, self._desk.webhooks
        if request.path == "/health" and request.method in ("GET", "HEAD"):
            is_paused = desk.timetable.history(ALL).is_paused
            status = "paused" if is_paused else "ok"
            return web.json_response(
                {"status": status, "webhooks": len(hooks), "paused": is_paused}
            )
        if not (hook := hooks.get(request.path)):
            raise web.HTTPNotFound(text="not found")
        if request.method != "POST":
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        if desk.timetable.is_paused(hook.key):
            raise web.HTTPServiceUnavailable(text="paused", headers=LATER)
        try:
            chore = await self._admit(request, hook)
        except BadPayloadError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        if not admission.passes_filter(hook, request.headers):
            return web.Response(text="filtered")
        if len(desk.chores) >= MAX_BACKLOG:
            raise web.HTTPServiceUnavailable(text="too much is waiting", headers=LATER)
        if desk.accept(chore, time.time()) and not self._save():
            desk.take_back(chore)
            raise web.HTTPInternalServerError(text="cannot store the delivery")
        return web.Response(status=202, text="accepted")

    async def _admit(self, request: web.BaseRequest, hook: Webhook) -> Chore:
        settings, headers = self._desk.config.triggers.server, request.headers
        _limit(request.content_length or 0, settings.max_body_bytes)
        if hook.auth == "bearer" and not admission.has_token(hook, headers):
            raise _unauthorized(hook)  # without reading a stranger's body
        body = await self._read(request, settings.max_body_bytes)
        if hook.auth.startswith("hmac") and not admission.is_signed(hook, headers, body):
            raise _unauthorized(hook)
        if wait := self._rate.wait(settings.rate_limit, time.monotonic()):
            retry = {"Retry-After": str(math.ceil(wait))}
            raise web.HTTPTooManyRequests(text="rate limited", headers=retry)
        chore_id = short_id(hook.key, headers.get("X-GitHub-Delivery") or secrets.token_hex())
        if hook.accept_multipart and request.content_type.startswith("multipart/"):
            return Chore(id=chore_id, trigger=hook, form=await _form(request, hook, body))
        parse_json(body)
        return Chore(id=chore_id, trigger=hook, body=body)

    async def _read(self, request: web.BaseRequest, max_bytes: int) -> bytes:
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while chunk := await asyncio.wait_for(request.content.readany(), READ_SECONDS):
                    body += chunk
                    self._buffered += len(chunk)
                    _limit(len(body), max_bytes)
                    if self._buffered > MAX_BUFFERED:
                        raise web.HTTPServiceUnavailable(text="busy", headers=LATER)
            return bytes(body)
        except TimeoutError:
            raise web.HTTPRequestTimeout(text="the body came too slowly") from None
        except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
            raise BadPayloadError("the body broke off") from None
        finally:
            self._buffered -= len(body)
            body.clear()  # a refusal's traceback would hold it until the connection ends


def _limit(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise web.HTTPRequestEntityTooLarge(max_bytes, size, text=f"more than {max_bytes} bytes")


def _unauthorized(hook: Webhook) -> web.HTTPException:
    log.warning("triggers.webhook.unauthorized", trigger=hook.key)
    return web.HTTPUnauthorized(text="unauthorized")


async def _form(request: web.BaseRequest, hook: Webhook, body: bytes) -> Form:
    """From the bytes that were read before, since a signature covers those."""
    stream = StreamReader(request.protocol, limit=len(body) + 1)
    stream.feed_data(body)
    stream.feed_eof()
    fields, files = dict[str, str](), list[FormFile]()
    with _as_bad_payload():
        reader = MultipartReader(request.headers, stream)
        for _ in range(MAX_PARTS + 1):
            if (part := await reader.next()) is None:
                return Form(fields=fields, files=tuple(files))
            if not isinstance(part, BodyPartReader):
                raise ValueError("parts within parts")
            content = bytes(await part.read())
            if part.filename is None:
                name = (part.name or "").encode(errors="replace").decode()
                fields[name] = content.decode(errors="replace")
            else:
                _limit(len(content), hook.max_file_size_bytes)
                files.append(FormFile(name=safe_name(part.filename), content=content))
        raise ValueError(f"more than {MAX_PARTS} parts")


@contextmanager
def _as_bad_payload() -> Iterator[None]:
    try:
        yield
    except (ValueError, AssertionError, RuntimeError, HttpProcessingError) as error:
        raise BadPayloadError(f"invalid multipart: {ascii(str(error))[1:-1][:200]}") from None
