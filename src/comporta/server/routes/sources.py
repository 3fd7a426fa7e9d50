"""Looking into a credential's database, through its agent."""

from fastapi import APIRouter, Request, Response

from comporta.api import wire
from comporta.api.jobs import Inspection, Rows
from comporta.server.guard import Editor
from comporta.server.long_calls import long_call
from comporta.server.parameters import CREDENTIAL, PathId
from comporta.server.replies import bounded

router = APIRouter(tags=["credentials"])


@router.post(CREDENTIAL + "/inspect", response_model=Inspection)
async def inspect_credential(
    tenant: Editor, credential_id: PathId, asked: wire.Inspecting, request: Request
) -> Response:
    """Connects and, if asked, lists the tables."""
    return await long_call(
        request, lambda watch: tenant.inspect_credential(credential_id, asked.list_tables, watch, asked.counting)
    )


@router.post(CREDENTIAL + "/query", response_model=Rows)
async def query_credential(
    tenant: Editor, credential_id: PathId, asked: wire.SourceQuery, request: Request
) -> Response:
    return await long_call(
        request,
        lambda watch: bounded(asked.limit, lambda most: tenant.query_credential(credential_id, asked.sql, most, watch)),
    )
