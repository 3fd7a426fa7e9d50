"""Rows in a reply: as JSON, or as chunks that are read on threads which no other request needs."""

import asyncio
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, suppress
from datetime import tzinfo
from tempfile import SpooledTemporaryFile
from typing import Annotated

from fastapi import Depends, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from starlette.types import Message, Receive, Scope, Send

from comporta.api.jobs import Rows
from comporta.api.uploads import BYTES
from comporta.api.wire import MOST_ROWS
from comporta.columnar.stream import Stream
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, number
from comporta.model.messages import advise
from comporta.server.turns import on_own_thread

MOST_BYTES = 64 << 20
BINARY = {BYTES: {"schema": {"type": "string", "format": "binary"}}}
"""A body of plain bytes, in the OpenAPI document."""
_CHUNK_BYTES = 1 << 18
_JSON = "application/json"
_STALL_SECONDS = 20


def bounded(limit: int | None, read: Callable[[int], Rows]) -> Rows:
    """Reads the rows for one reply. A caller who asks for more than it holds is refused, and not given a part."""
    rows = read(min(limit or MOST_ROWS, MOST_ROWS))
    if rows.truncated and (limit is None or limit > MOST_ROWS):
        raise RefusedError(
            _("a server gives at most {count} rows at once, and there are more.", count=number(MOST_ROWS)),
            advise(
                _("Ask for fewer, or use 'comporta table export'."),
                _("Ask for fewer, or export the table from its page."),
            ),
        )
    return rows


class RowsReply:
    """`Rows` as JSON. The rows go to a temporary file as they come, so that the server never holds them all."""

    def __init__(self, limit: int | None, read: Callable[[int, Callable[[Stream, int | None, tzinfo], Rows]], Rows]):
        self._file = SpooledTemporaryFile(_CHUNK_BYTES)  # noqa: SIM115
        # The caller may hang up before any of it is sent.
        self._close = weakref.finalize(self, self._file.close)
        try:
            rows = bounded(limit, lambda most: read(most, self._take))
        except BaseException:
            self._close()
            raise
        self._before, _rows, self._after = to_json(rows).partition(b'"rows":[]')

    def _take(self, stream: Stream, limit: int | None, zone: tzinfo) -> Rows:
        from comporta.columnar.json_rows import write_rows

        return write_rows(stream, limit, zone, self._file, MOST_BYTES)

    def chunks(self) -> Iterator[bytes]:
        yield self._before + b'"rows":['
        self._file.seek(0)
        while chunk := self._file.read(_CHUNK_BYTES):
            yield chunk
        self._close()
        yield b"]" + self._after

    def response(self) -> Response:
        if self._file.tell() <= _CHUNK_BYTES:
            return Response(b"".join(self.chunks()), media_type=_JSON)

        async def chunks() -> AsyncIterator[bytes]:
            # The file has just been written, so reading it needs no thread.
            for chunk in self.chunks():
                yield chunk

        return StreamingResponse(chunks(), media_type=_JSON)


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


class ChunkedReply(StreamingResponse):
    """Streams chunks, and cuts off a caller who has stopped reading once `is_wanted` says that another waits."""

    def __init__(
        self,
        chunks: Iterator[bytes],
        media_type: str,
        is_wanted: Callable[[], bool] = bool,
        headers: dict[str, str] | None = None,
    ) -> None:
        async def read() -> AsyncIterator[bytes]:
            while (chunk := await on_own_thread(lambda: next(chunks, None))) is not None:
                yield chunk

        super().__init__(read(), media_type=media_type, headers=headers)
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
