"""What a flow's page asks: its findings, its YAML, its load pairs, and what an undo would take back."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import Field

from comporta.api.loads import LoadChoices, Simulation, Undoable
from comporta.api.requests import PathId
from comporta.api.resources import Stored
from comporta.api.runs import RunRequest
from comporta.model.findings import Finding
from comporta.model.loads import LoadType, WriteMode
from comporta.model.refs import MAX_ID, Ref
from comporta.model.values import Map, Value
from comporta.server.audit import only_looks
from comporta.server.guard import Viewer
from comporta.server.parameters import FLOW, TENANT
from comporta.tenant.desks.privacy import seen
from comporta.tenant.runs.request import runnable_spec
from comporta.tenant.runs.undo import commits_to_undo
from comporta.tenant.screens.editor import findings, load_choices
from comporta.tenant.screens.simulation import simulation
from comporta.workspace import flow_text

router = APIRouter()


class UnsavedFlow(Value):
    body: Map


class FlowText(Value):
    text: str = Field(max_length=4 << 20)


class TwoFlows(Value):
    before: Map
    after: Map


def _flow(tenant: Viewer, flow_id: PathId, request: Request) -> Stored:
    only_looks(request)
    return seen(tenant.state, Ref("flow", flow_id))


SeenFlow = Annotated[Stored, Depends(_flow)]


@router.post(FLOW + "/lint", tags=["editing"])
def lint_flow(tenant: Viewer, flow: SeenFlow, asked: UnsavedFlow) -> list[Finding]:
    """Saves nothing. What a change would do to stored rows or to other resources is told only by saving."""
    return findings(tenant.state, flow.ref, asked.body)


@router.post(FLOW + "/to-yaml", tags=["editing"])
def write_flow_yaml(tenant: Viewer, flow: SeenFlow, asked: UnsavedFlow) -> FlowText:
    return FlowText.model_construct(text=flow_text.written(flow, tenant.id, asked.body))


@router.post(FLOW + "/from-yaml", tags=["editing"], dependencies=[Depends(only_looks)])
def read_flow_yaml(tenant: Viewer, flow_id: PathId, asked: FlowText) -> flow_text.Reading:
    """It reads only the text, so edits to a flow that was removed can still be saved as a new one."""
    return flow_text.read(asked.text, Ref("flow", flow_id), tenant.id)


@router.post(FLOW + "/diff", tags=["editing"])
def compare_flows(_seen: SeenFlow, asked: TwoFlows) -> list[str]:
    """The lines of a unified diff of the two bodies' YAML."""
    return flow_text.differences(asked.before, asked.after)


@router.get(FLOW + "/load-choices", tags=["loads"])
def list_load_choices(
    tenant: Viewer,
    flow_id: PathId,
    table_ids: Annotated[list[int] | None, Query(alias="tableId", max_length=200)] = None,
    rekeyed: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Taken to have the other key type.")] = None,
) -> LoadChoices:
    """Lint's verdict on each pair, were the flow to load these tables."""
    return load_choices(tenant.state, flow_id, table_ids or [], rekeyed)


@router.get(TENANT + "/load-simulation", tags=["loads"])
def simulate_load(
    tenant: Viewer,
    load_type: Annotated[LoadType, Query(alias="loadType")],
    mode: WriteMode,
    unique: bool = False,
    sweep: bool = False,
) -> Simulation:
    """What a pair, refused or not, does to a few sample rows. No table of the tenant is read."""
    return simulation(tenant.state, load_type, mode, unique, sweep)


@router.get(FLOW + "/undoable", tags=["loads"])
def show_undoable(tenant: Viewer, flow_id: PathId) -> Undoable:
    """Refused, with the reason, if there is nothing to take back."""
    seen(tenant.state, Ref("flow", flow_id))
    spec = runnable_spec(tenant.state, RunRequest(flow_id=flow_id, action="undo"), datetime.now(UTC))
    [run] = {commit.job_id or 0 for commit in commits_to_undo(spec, spec.snapshots()).values()}
    return Undoable(job_id=run)
