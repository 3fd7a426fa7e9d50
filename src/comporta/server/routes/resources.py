"""A tenant and its resources."""

from fastapi import APIRouter, Request, Response

from comporta.api import wire
from comporta.api.approvals import Approval, Waiting
from comporta.api.resources import About, Saved, Stored
from comporta.model.refs import Ref
from comporta.server.audit import only_looks
from comporta.server.guard import Admin, Editor, Viewer
from comporta.server.long_calls import long_call
from comporta.server.parameters import RESOURCE, TENANT, Kind, Numbered, ResourceId
from comporta.tenant.secrets.approvals import subjects_of

router = APIRouter(tags=["resources"])


@router.get(TENANT)
def show_tenant(tenant: Viewer) -> About:
    return About(id=tenant.id, nome=tenant.state.catalog.about.nome, timezone=tenant.timezone, identity=tenant.identity)


@router.get(TENANT + "/resources", response_model=list[Stored])
def list_resources(tenant: Viewer, kind: Kind | None = None) -> Response:
    found = (each.json_text for each in tenant.resources() if kind in (None, each.ref.kind))
    return Response(b"[" + b",".join(found) + b"]", media_type="application/json")


@router.get(RESOURCE)
def show_resource(tenant: Viewer, kind: Kind, id: ResourceId) -> wire.Described:
    return wire.Described(payload=tenant.describe(Ref(kind, id)))


@router.get(TENANT + "/last-id/{kind}")
def show_last_id(tenant: Viewer, kind: Numbered) -> wire.LastId:
    return wire.LastId(id=tenant.last_id(kind))


@router.post(TENANT + "/resources/{kind}")
def create_resource(tenant: Editor, kind: Numbered, asked: wire.Creation, request: Request) -> Stored:
    made = tenant.create(kind, asked.body, asked.above, asked.accept)
    request.state.subjects = [made.ref]
    return made


@router.post(TENANT + "/changes", response_model=Saved)
async def save_resources(tenant: Editor, asked: wire.Changes, request: Request) -> Response:
    """All or nothing. A change whose `baseVersion` is not the resource's own is a conflict."""
    request.state.subjects = [change.ref for change in asked.changes]
    if asked.dry_run:
        only_looks(request)
    return await long_call(request, lambda _watch: tenant.save(asked.changes, asked.dry_run, asked.accept))


@router.delete(RESOURCE, response_model=wire.Done)
async def remove_resource(
    tenant: Editor, kind: Kind, id: ResourceId, request: Request, force: bool = False
) -> Response:
    """Waits for the runs that use it. `force` removes it though others use it."""

    def remove(_watch: object) -> wire.Done:
        tenant.remove(Ref(kind, id), force)
        return wire.Done()

    return await long_call(request, remove)


@router.get(RESOURCE + "/approval")
def show_waiting(tenant: Viewer, kind: Kind, id: ResourceId) -> Waiting:
    """The scripts, ODBC connections, alerts' URLs and values in those that no admin saved or approved."""
    return tenant.waiting(Ref(kind, id))


@router.post(RESOURCE + "/approval", response_model=Waiting)
async def approve_resource(tenant: Admin, kind: Kind, id: ResourceId, asked: Approval, request: Request) -> Response:
    """Gives what it approved."""

    def approve(_watch: object) -> Waiting:
        approved = tenant.approve(Ref(kind, id), asked.digest)
        request.state.subjects = subjects_of(approved)
        return approved

    return await long_call(request, approve)
