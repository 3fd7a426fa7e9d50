"""The tenant itself, and the lists that are sent from their items' cached JSON."""

from collections.abc import Iterable

from fastapi import APIRouter, Response

from comporta.api.requests import Kind
from comporta.api.resources import About, CachedJson
from comporta.server.guard import Viewer
from comporta.server.parameters import TENANT
from comporta.server.routes.operations import Admitted, route

router = APIRouter()


@router.get(TENANT, tags=["resources"])
def show_tenant(tenant: Viewer) -> About:
    return About(id=tenant.id, nome=tenant.state.catalog.about.nome, timezone=tenant.timezone, identity=tenant.identity)


@route(router, "list_resources")
def list_resources(tenant: Admitted, kind: Kind | None = None) -> Response:
    return _json_list(each for each in tenant.resources() if kind in (None, each.ref.kind))


@route(router, "list_schedule_states")
def list_schedule_states(tenant: Admitted) -> Response:
    return _json_list(tenant.schedules.states())


def _json_list(items: Iterable[CachedJson]) -> Response:
    return Response(b"[%b]" % b",".join(each.json_text for each in items), media_type="application/json")
