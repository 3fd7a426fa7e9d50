"""Load pairs, what each does to sample rows, and what an undo would take back."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query

from comporta.api.loads import LoadChoices, Simulation, Undoable
from comporta.api.parameters import PathId
from comporta.api.runs import RunRequest
from comporta.model.loads import LoadType, WriteMode
from comporta.model.refs import MAX_ID, Ref
from comporta.server.guard import Viewer
from comporta.server.parameters import FLOW, TENANT
from comporta.tenant.desks.privacy import seen
from comporta.tenant.runs.request import runnable_spec
from comporta.tenant.runs.undo import commits_to_undo
from comporta.tenant.screens.load_choices import load_choices
from comporta.tenant.screens.simulation import simulation

router = APIRouter(tags=["loads"])


@router.get(FLOW + "/load-choices")
def list_load_choices(
    tenant: Viewer,
    flow_id: PathId,
    table_ids: Annotated[list[int] | None, Query(alias="tableId", max_length=200)] = None,
    rekeyed: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Taken to have the other key type.")] = None,
) -> LoadChoices:
    """Lint's verdict on each pair, were the flow to load these tables."""
    return load_choices(tenant.state, flow_id, table_ids or [], rekeyed)


@router.get(TENANT + "/load-simulation")
def simulate_load(
    tenant: Viewer,
    load_type: Annotated[LoadType, Query(alias="loadType")],
    mode: WriteMode,
    unique: bool = False,
    sweep: bool = False,
) -> Simulation:
    """What a pair, refused or not, does to a few sample rows. No table of the tenant is read."""
    return simulation(tenant.state, load_type, mode, unique, sweep)


@router.get(FLOW + "/undoable")
def show_undoable(tenant: Viewer, flow_id: PathId) -> Undoable:
    """Refused, with the reason, if there is nothing to take back."""
    seen(tenant.state, Ref("flow", flow_id))
    spec = runnable_spec(tenant.state, RunRequest(flow_id=flow_id, action="undo"), datetime.now(UTC))
    [run] = {commit.job_id or 0 for commit in commits_to_undo(spec, spec.snapshots()).values()}
    return Undoable(job_id=run)
