"""Rows of tables and of queries, which are streamed, sent as a file, or held to what one reply takes."""

import re
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from comporta.api import wire
from comporta.api.requests import Limit, PathId
from comporta.api.runs import Watch
from comporta.api.uploads import BYTES
from comporta.columnar.stream import Stream, pieces
from comporta.columnar.wire import sent
from comporta.model.resources import Table
from comporta.server.guard import Viewer
from comporta.server.long_calls import long_call
from comporta.server.parameters import TABLE
from comporta.server.replies import ChunkedReply, RowsReply, UntilSent
from comporta.server.routes.operations import Admitted, route
from comporta.server.turns import TABLE_READS, brief_step, on_own_thread, queries

router = APIRouter()
AsOf = Annotated[int | None, Query(alias="asOf", ge=1, le=2**62, description="A run: as it stood when that ended.")]
_PIECE_BYTES = 1 << 20
FileType = Literal["csv", "csv-br", "parquet", "xlsx"]


@route(router, "preview_table")
async def preview_table(
    tenant: Admitted, table_id: PathId, request: Request, limit: Limit = 100, as_of: AsOf = None
) -> Response:
    def reply() -> RowsReply:
        from comporta.tenant.tables import read

        return RowsReply(limit, lambda most, take: read.preview_table(tenant.state, table_id, most, as_of, take))

    with await TABLE_READS.turn(request):
        return (await on_own_thread(reply)).response()


@route(
    router,
    "read_table",
    response_model=None,
    response_class=StreamingResponse,
    responses={200: {"content": {wire.ARROW: {}}}},
)
async def read_table(
    tenant: Admitted, table_id: PathId, request: Request, held: UntilSent, as_of: AsOf = None
) -> StreamingResponse:
    """Every row, as an Arrow IPC stream. It is whole if its last batch has the metadata `end`, and that is empty."""
    held.enter_context(await TABLE_READS.turn(request))
    reader = await on_own_thread(lambda: tenant.read_table(table_id, as_of))
    batches = (piece for batch in reader for piece in pieces(batch, _PIECE_BYTES))
    return ChunkedReply(sent(Stream(reader.schema, batches)), wire.ARROW, TABLE_READS.places.is_wanted)


@router.get(TABLE + "/export", tags=["tables"], response_class=FileResponse, responses={200: {"content": {BYTES: {}}}})
async def export_table(
    tenant: Viewer, table_id: PathId, request: Request, type: FileType = "csv", as_of: AsOf = None
) -> FileResponse:
    """`X-Comporta-Guarded` counts the cells of a CSV that got an apostrophe, lest they be taken for formulas."""
    table = await brief_step(lambda: tenant.state.resources().get(Table, table_id))
    headers = {"Cache-Control": "no-store"}
    # It is written whole first, so that a failure is an error and never half a file.
    with ExitStack() as cleanup:
        path = Path(cleanup.enter_context(TemporaryDirectory(prefix="comporta-", ignore_cleanup_errors=True))) / "rows"

        def write(watch: Watch) -> None:
            from comporta.library import export

            done = export.export_table(tenant, table_id, path, type, as_of, False, watch)
            headers.update({"X-Comporta-Rows": str(done.rows), "X-Comporta-Guarded": str(done.guarded)})

        # Without its Accept header, since a file cannot come as events.
        await long_call(Request({**request.scope, "headers": []}, request.receive), write, TABLE_READS)
        response = _Download(path, headers=headers, media_type=BYTES, filename=_file_name(table.nome, type))
        response.cleanup = cleanup.pop_all()
        return response


@route(router, "query_tables")
async def query_tables(tenant: Admitted, asked: wire.TableQuery, request: Request) -> Response:
    def reply(watch: Watch) -> RowsReply:
        from comporta.tenant.tables.read import sql

        return RowsReply(asked.limit, lambda most, take: sql(tenant.state, asked.sql, most, watch, asked.as_of, take))

    return await long_call(request, reply, queries())


class _Download(FileResponse):
    cleanup: ExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A background task would not run after a caller who hangs up.
        with self.cleanup:
            await super().__call__(scope, receive, send)


def _file_name(nome: str, type: FileType) -> str:
    """A name for the file, with no character that is special in a header, a path or a shell."""
    stem = re.sub(r"[^\w-]+", "_", nome)[:60].strip("_-") or "table"
    return f"{stem}.{type.removesuffix('-br')}"
