"""Drafts, clones, publishing and earlier versions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from comporta.api.desks import Cloned, Cloning, Published, Publishing, Restoring, Version
from comporta.api.resources import Saved
from comporta.api.runs import Watch
from comporta.model.refs import MAX_ID, Ref
from comporta.server.guard import Editor, Viewer
from comporta.server.long_calls import long_call
from comporta.server.parameters import FLOW, RESOURCE, TENANT, Kind, PageSize, PathId, ResourceId

router = APIRouter(tags=["desks"])


@router.get(TENANT + "/hidden-flows")
def list_hidden_flows(tenant: Viewer) -> list[int]:
    """The ids of other users' drafts, so that a workspace does not take them for removed."""
    return tenant.desks.hidden_flows()


@router.get(RESOURCE + "/dependents")
def list_dependents(tenant: Viewer, kind: Kind, id: ResourceId) -> list[Ref]:
    """What uses the resource, other users' drafts included; for a desk, what it holds."""
    return tenant.desks.dependents(Ref(kind, id))


@router.post(FLOW + "/clone", response_model=Cloned)
async def clone_flow(tenant: Editor, flow_id: PathId, asked: Cloning, request: Request) -> Response:
    subjects = request.state.subjects = [Ref("flow", flow_id)]

    def clone(_watch: Watch) -> Cloned:
        made = tenant.desks.clone(flow_id, asked)
        subjects.extend(each.target.ref for each in (made.flow, *made.tables))
        return made

    return await long_call(request, clone)


@router.post(FLOW + "/publish", response_model=Published)
async def publish_flow(tenant: Editor, flow_id: PathId, asked: Publishing, request: Request) -> Response:
    """Waits for the runs of the flow and, for a clone, of its original."""
    subjects = request.state.subjects = [Ref("flow", flow_id), Ref("dw-desk", asked.desk_id)]

    def publish(watch: Watch) -> Published:
        done = tenant.desks.publish(flow_id, asked, watch)
        subjects.extend(each.target.ref for each in (done.flow, *done.tables) if each.target.ref not in subjects)
        return done

    return await long_call(request, publish)


@router.get(RESOURCE + "/versions")
def list_versions(
    tenant: Viewer,
    kind: Kind,
    id: ResourceId,
    limit: PageSize = 20,
    before: Annotated[int | None, Query(ge=1, le=MAX_ID, description="A version: only older ones.")] = None,
) -> list[Version]:
    """The newest first, each with its body."""
    return tenant.desks.versions(Ref(kind, id), limit, before)


@router.get(RESOURCE + "/versions/{version}")
def show_version(tenant: Viewer, kind: Kind, id: ResourceId, version: PathId) -> Version:
    return tenant.desks.version(Ref(kind, id), version)


@router.post(FLOW + "/restore", response_model=Saved)
async def restore_flow(tenant: Editor, flow_id: PathId, asked: Restoring, request: Request) -> Response:
    """Saves an earlier version as the newest, under the rules of any other change."""
    request.state.subjects = [Ref("flow", flow_id)]
    return await long_call(request, lambda _watch: tenant.desks.restore(flow_id, asked))
