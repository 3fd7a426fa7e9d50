"""Arrow batches in a reply, read on threads that no other request needs."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Annotated

from fastapi import Depends
from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from comporta.api.wire import ARROW
from comporta.server.turns import on_own_thread

_STALL_SECONDS = 20


async def _until_sent() -> AsyncIterator[ExitStack]:
    held = ExitStack()
    try:
        yield held
    finally:
        await on_own_thread(held.close)


UntilSent = Annotated[ExitStack, Depends(_until_sent)]
"""What it holds is let go when the reply has been sent, or its caller has hung up."""


class _StalledError(Exception):
    pass


class ArrowReply(StreamingResponse):
    """Streams chunks, and cuts off a caller who has stopped reading once `is_wanted` says that another waits."""

    def __init__(self, chunks: Iterator[bytes], is_wanted: Callable[[], bool] = bool) -> None:
        async def read() -> AsyncIterator[bytes]:
            while (chunk := await on_own_thread(lambda: next(chunks, None))) is not None:
                yield chunk

        super().__init__(read(), media_type=ARROW)
        self._is_wanted = is_wanted

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            sent, patience = asyncio.ensure_future(send(message)), _STALL_SECONDS
            try:
                while not (await asyncio.wait([sent], timeout=patience))[0]:
                    if self._is_wanted():
                        raise _StalledError
                    patience = 1
                sent.result()
            finally:
                sent.cancel()

        # The HTTP server closes the connection of a reply that was not ended.
        with suppress(_StalledError):
            await super().__call__(scope, receive, sending)
