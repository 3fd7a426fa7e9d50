"""Rows of tables and of queries, which are streamed or held to what one reply takes."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse, StreamingResponse

from comporta.api import wire
from comporta.api.parameters import Limit, PathId
from comporta.api.runs import Watch
from comporta.columnar.stream import Stream, pieces
from comporta.columnar.wire import sent
from comporta.server.downloads import BYTES, FileType, download
from comporta.server.guard import Viewer
from comporta.server.long_calls import long_call
from comporta.server.parameters import TABLE
from comporta.server.replies import RowsReply, bounded
from comporta.server.routes.operations import Admitted, route
from comporta.server.streams import ArrowReply, UntilSent
from comporta.server.turns import TABLE_READS, on_own_thread, queries

router = APIRouter()
AsOf = Annotated[int | None, Query(alias="asOf", ge=1, le=2**62, description="A run: as it stood when that ended.")]
_PIECE_BYTES = 1 << 20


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
    return ArrowReply(sent(Stream(reader.schema, batches)), TABLE_READS.places.is_wanted)


@router.get(TABLE + "/export", tags=["tables"], response_class=FileResponse, responses={200: {"content": {BYTES: {}}}})
async def export_table(
    tenant: Viewer, table_id: PathId, request: Request, type: FileType = "csv", as_of: AsOf = None
) -> FileResponse:
    """`X-Comporta-Guarded` counts the cells of a CSV that got an apostrophe, lest they be taken for formulas."""
    return await download(request, tenant, table_id, type, as_of)


@route(router, "query_tables")
async def query_tables(tenant: Admitted, asked: wire.TableQuery, request: Request) -> Response:
    def reply(watch: Watch) -> RowsReply:
        from comporta.tenant.tables.query import sql

        return RowsReply(asked.limit, lambda most, take: sql(tenant.state, asked.sql, most, watch, asked.as_of, take))

    return await long_call(request, reply, queries())


@route(router, "query_credential")
async def query_credential(
    tenant: Admitted, credential_id: PathId, asked: wire.SourceQuery, request: Request
) -> Response:
    return await long_call(
        request,
        lambda watch: bounded(asked.limit, lambda most: tenant.query_credential(credential_id, asked.sql, most, watch)),
    )
