"""A POST that comes again with the same `Idempotency-Key` gets the first one's reply, and does nothing more."""

import asyncio
import hashlib
import re
import time
from dataclasses import dataclass, field

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from comporta.api.wire import PREFIX
from comporta.server.guard import authenticate
from comporta.server.turns import brief_step

KEY = "Idempotency-Key"
KEPT_SECONDS = 600
MOST_REPLIES, MOST_BYTES = 1000, 32 * 1024 * 1024
"""Beyond either, the oldest go."""
_TENANTS = f"{PREFIX}/tenants/"
_READS = re.compile(r"/(sql|sql/rows|previews|query|try-checks|test-sweep)$")
"""These change nothing. Kept, their rows would outlast an erasure or a new rule, and crowd out the other replies."""


@dataclass
class _Reply:
    messages: list[Message] = field(default_factory=list)
    size: int = 0
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    until: float = float("inf")


class RepeatsMiddleware:
    """Replies stay in memory alone, since one may hold a new token."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._replies: dict[tuple[object, ...], _Reply] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        posts = scope["type"] == "http" and scope["method"] == "POST" and scope["path"].startswith(_TENANTS)
        if not (posts and not _READS.search(scope["path"]) and (key := Headers(scope=scope).get(KEY))):
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        caller, body = await brief_step(lambda: authenticate(request)), await request.body()
        asked = (key, scope["path"], scope["query_string"], request.headers.get("accept"))
        name = (caller.id, caller.token_id, str(caller.roles), *asked, hashlib.sha256(body).digest())
        self._forget_old()
        while earlier := self._replies.get(name):
            await earlier.ended.wait()
            if self._replies.get(name) is earlier:
                for message in earlier.messages:
                    await send(dict(message))
                return
        await self._answer(name, scope, body, send)

    async def _answer(self, name: tuple[object, ...], scope: Scope, body: bytes, send: Send) -> None:
        reply = self._replies[name] = _Reply()
        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body, "more_body": False})
        succeeded = False

        async def sending(message: Message) -> None:
            if reply.size <= MOST_BYTES:
                reply.messages.append(dict(message))
                reply.size += len(message.get("body", b""))
            await send(message)

        try:
            # The route never hears that its caller has gone, so the work ends and its outcome can be told.
            await self._app(scope, unread.get, sending)
            succeeded = reply.messages[0]["status"] < 400
        finally:
            reply.until = time.monotonic() + KEPT_SECONDS
            if not succeeded or reply.size > MOST_BYTES:
                del self._replies[name]
            reply.ended.set()
            self._forget_old()

    def _forget_old(self) -> None:
        now, size = time.monotonic(), 0
        ended = [(name, reply) for name, reply in self._replies.items() if reply.ended.is_set()]
        for count, (name, reply) in enumerate(reversed(ended), 1):
            if (size := size + reply.size) > MOST_BYTES or count > MOST_REPLIES or reply.until < now:
                del self._replies[name]
