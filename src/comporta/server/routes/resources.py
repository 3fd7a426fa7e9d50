"""The tenant itself, the list of resources from their cached JSON, and saving, which is audited unless it is dry."""

from fastapi import APIRouter, Request, Response

from comporta.api import wire
from comporta.api.parameters import Kind
from comporta.api.resources import About
from comporta.server.audit import only_looks
from comporta.server.guard import Viewer
from comporta.server.long_calls import long_call
from comporta.server.parameters import TENANT
from comporta.server.routes.operations import Admitted, route

router = APIRouter()


@router.get(TENANT, tags=["resources"])
def show_tenant(tenant: Viewer) -> About:
    return About(id=tenant.id, nome=tenant.state.catalog.about.nome, timezone=tenant.timezone, identity=tenant.identity)


@route(router, "list_resources")
def list_resources(tenant: Admitted, kind: Kind | None = None) -> Response:
    found = (each.json_text for each in tenant.resources() if kind in (None, each.ref.kind))
    return Response(b"[" + b",".join(found) + b"]", media_type="application/json")


@route(router, "save_resources")
async def save_resources(tenant: Admitted, asked: wire.Changes, request: Request) -> Response:
    request.state.subjects = [change.ref for change in asked.changes]
    if asked.dry_run:
        only_looks(request)
    return await long_call(request, lambda _watch: tenant.save(asked.changes, asked.dry_run, asked.accept))
