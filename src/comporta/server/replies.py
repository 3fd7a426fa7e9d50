"""Rows in a reply."""

import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from datetime import tzinfo
from tempfile import SpooledTemporaryFile

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from comporta.api.jobs import Rows
from comporta.api.wire import MOST_ROWS
from comporta.columnar.stream import Stream
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, number

MOST_BYTES = 64 << 20
_CHUNK_BYTES = 1 << 18
_JSON = "application/json"


def bounded(limit: int | None, read: Callable[[int], Rows]) -> Rows:
    """Reads the rows for one reply. A caller who asks for more than it holds is refused, and not given a part."""
    rows = read(min(limit or MOST_ROWS, MOST_ROWS))
    if rows.truncated and (limit is None or limit > MOST_ROWS):
        raise RefusedError(
            _("a server gives at most {count} rows at once, and there are more.", count=number(MOST_ROWS)),
            _("Ask for fewer, or use 'comporta table export'."),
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
