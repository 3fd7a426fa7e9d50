"""Middleware between the network and the routes: limits, security headers, the audit log and the caller's language."""

import asyncio
import re
from collections.abc import Awaitable

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from comporta.api.wire import PREFIX
from comporta.model.errors import ComportaError
from comporta.model.i18n import _, number, speaking
from comporta.server.audit import AGENTS, AuditMiddleware
from comporta.server.failures import LimitError, failed
from comporta.server.guard import authenticate
from comporta.server.json_limits import screened
from comporta.server.repeats import RepeatsMiddleware
from comporta.server.turns import brief_step

_KB, _MB = 1024, 1024 * 1024
LONGEST_URL, LARGEST_HEADERS = 8 * _KB, 32 * _KB
SMALL_BODY = 16 * _KB
"""As much as is read from a caller who is not yet known."""
USUAL_BODY, CHANGES_BODY, AGENT_BODY = 4 * _MB, 32 * _MB, 256 * _MB
PAUSE_SECONDS = 60
_HEADERS = {"X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY", "Referrer-Policy": "same-origin"}
_API_HEADERS = {"Cache-Control": "no-store", "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'"}
_FILE = re.compile(rf"{PREFIX}/tenants/[^/]+/files/[^/]+")
_WISH = re.compile(r"\s*(en|pt)(?:[-_]\w+)*\s*(?:;\s*q=([01](?:\.[0-9]{0,3})?)\s*)?", re.IGNORECASE)


def protect(app: FastAPI) -> None:
    """Adds the handlers of errors, and the middleware. The last that is added is the outermost."""
    for kind in (ComportaError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, failed)
    app.add_middleware(RepeatsMiddleware)
    app.add_middleware(_within_limits)
    app.add_middleware(AuditMiddleware)
    app.add_middleware(_with_headers)
    app.add_middleware(_in_the_callers_language)


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in (_HEADERS | _API_HEADERS if scope["path"].startswith(PREFIX) else _HEADERS).items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, sending)

    return call


def _within_limits(app: ASGIApp) -> ASGIApp:
    """Holds a request's body to its limit.

    It answers for every failure too, since the framework's last resort lies outside the audit and the headers.
    """

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        request, answering = Request(scope, receive), False

        async def sending(message: Message) -> None:
            nonlocal answering
            answering = True
            await send(message)

        try:
            _check_head(scope)
            await app(scope, await _limited_body(request), sending)
        except ClientDisconnect:
            pass
        except Exception as error:
            if answering:
                raise
            await (await failed(request, error))(scope, receive, send)

    return call


def _check_head(scope: Scope) -> None:
    if len(scope["raw_path"]) + len(scope["query_string"]) > LONGEST_URL:
        raise LimitError(414, _("the URL is longer than {count} bytes.", count=number(LONGEST_URL)))
    if sum(len(name) + len(value) + 4 for name, value in scope["headers"]) > LARGEST_HEADERS:
        raise LimitError(431, _("the headers are larger than {count} bytes.", count=number(LARGEST_HEADERS)))
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:
        raise LimitError(400, _("the URL holds NUL."))


def _require_at_most(most: int, size: int) -> None:
    if size > most:
        raise LimitError(413, _("the request's body is larger than {count} bytes.", count=number(most)))


async def _limited_body(request: Request) -> Receive:
    """A file goes straight to the warehouse, under its route's own limit, once that has let its caller in."""
    is_agents = request.scope["path"].startswith(AGENTS)
    if request.method == "PUT" and (is_agents or _FILE.fullmatch(request.scope["path"])):
        return request.receive
    return _agents_body(request) if is_agents else await _with_body_read(request)


def _agents_body(request: Request) -> Receive:
    """Limits an agent's body as it is read, since those routes check the token first."""
    _require_at_most(AGENT_BODY, int(request.headers.get("content-length", 0)))
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        _require_at_most(AGENT_BODY, size := size + len(message.get("body", b"")))
        return message

    return receive


async def _with_body_read(request: Request) -> Receive:
    """Reads a user's body under a limit, since FastAPI would read all of it before it asks who sent it."""
    if "content-length" not in request.headers and "transfer-encoding" not in request.headers:
        return request.receive
    body = await _body(request)
    if body and "json" in request.headers.get("content-type", "").lower():
        value = screened(body) if len(body) <= SMALL_BODY else await brief_step(lambda: screened(body))
        if isinstance(value, dict) and isinstance(value.get("sql"), str):
            request.state.sql = value["sql"]
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive


async def _body(request: Request) -> bytes:
    path, most = request.scope["path"], SMALL_BODY
    if path.startswith(f"{PREFIX}/tenants/"):
        most = CHANGES_BODY if path.endswith(("/changes", "/deploys", "/deploy-plans")) else USUAL_BODY

    async def allow(size: int) -> None:
        _require_at_most(most, size)
        if size > SMALL_BODY and not hasattr(request.state, "caller"):
            await brief_step(lambda: authenticate(request))

    await allow(int(request.headers.get("content-length", 0)))
    parts, size, stream = [], 0, request.stream()
    while part := await in_time(anext(stream, b"")):
        await allow(size := size + len(part))
        parts.append(part)
    return b"".join(parts)


async def in_time(reading: Awaitable[bytes]) -> bytes:
    try:
        async with asyncio.timeout(PAUSE_SECONDS):
            return await reading
    except TimeoutError:
        raise LimitError(408, _("the request's body stopped coming for {count} s.", count=PAUSE_SECONDS)) from None


def _in_the_callers_language(app: ASGIApp) -> ASGIApp:
    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        with speaking(_preferred(Headers(scope=scope).get("accept-language", "")) if scope["type"] == "http" else None):
            await app(scope, receive, send)

    return call


def _preferred(accepted: str) -> str | None:
    """The language that an Accept-Language header prefers, of those that Comporta speaks."""
    wishes = filter(None, map(_WISH.fullmatch, accepted.split(",")))
    name, weight = max(((wish[1], float(wish[2] or 1)) for wish in wishes), key=lambda each: each[1], default=("", 0))
    return name if weight else None
