"""Runs and firings, which a server queues and its callers then follow."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request

from comporta.api import wire
from comporta.api.records import RunRecord, Status
from comporta.api.requests import Before, PageSize, PathId, Serial
from comporta.api.runs import LogLine, RunFilter, RunRequest, RunState
from comporta.api.schedules import Firing
from comporta.catalog.notifier import RUNS
from comporta.catalog.schedules.firings import FIRINGS
from comporta.model.flow import Flow
from comporta.model.refs import MAX_ID, Ref
from comporta.server.guard import Editor, Viewer
from comporta.server.long_calls import long_poll
from comporta.server.parameters import TENANT, Wait
from comporta.server.routes.operations import Admitted, route
from comporta.tenant.desks.privacy import hidden_flows, require_seen
from comporta.tenant.runs import queue
from comporta.tenant.runs import wait as following
from comporta.tenant.schedules import operations as schedules
from comporta.tenant.tables.discretion import told_runs

router = APIRouter()
FlowId = Annotated[int | None, Query(alias="flowId", ge=1, le=MAX_ID)]
_FIRING = TENANT + "/firings/{firing_id}"


@route(router, "start_run", status_code=202)
def start_run(tenant: Admitted, asked: RunRequest, request: Request) -> RunRecord:
    request.state.subjects = [flow := Ref("flow", asked.flow_id)]
    require_seen(tenant.state, flow)
    return queue.submit(tenant.state, asked)


@route(router, "list_runs")
def list_runs(
    tenant: Admitted,
    flow_id: FlowId = None,
    schedule_id: Annotated[int | None, Query(alias="scheduleId", ge=1, le=MAX_ID)] = None,
    status: Annotated[list[Status] | None, Query()] = None,
    writing_only: Annotated[bool, Query(alias="writingOnly")] = False,
    before: Before = None,
    limit: PageSize = 20,
) -> list[RunRecord]:
    state = tenant.state
    require_seen(state, Ref("flow", flow_id or 0))
    wanted = RunFilter(
        flow_id=flow_id,
        schedule_id=schedule_id,
        status=status or [],
        writing_only=writing_only,
        before=before,
        limit=limit,
    )
    found = state.catalog.history.search(wanted, hidden_flows(state))
    if flow_id and not (found or before):
        state.resources().get(Flow, flow_id)
    return told_runs(state, found)


@router.get(TENANT + "/runs/{run_id}", tags=["runs"])
async def show_run(tenant: Viewer, run_id: Serial, wait: Wait = 0) -> RunState:
    """With `wait`, it answers as soon as the run has ended."""
    look = partial(following.run_state, tenant.state, run_id)
    return await long_poll(tenant.state.catalog.site.notifier, RUNS, wait, look, lambda state: state.record.ended)


@route(router, "list_log_lines", response_model=list[LogLine])
def list_log_lines(
    tenant: Admitted, run_id: Serial, flow_id: FlowId = None, after: Annotated[int, Query(ge=0, le=2**62)] = 0
) -> list[LogLine]:
    """Up to 5,000 lines after the line whose id is `after`."""
    is_open = following.has_open_log(tenant.state, run_id, flow_id)
    return tenant.state.catalog.history.lines(run_id, after, 5000) if is_open else []


@route(router, "cancel_runs", status_code=202)
def cancel_runs(tenant: Admitted, flow_id: PathId, asked: wire.Cancelling) -> list[RunRecord]:
    require_seen(tenant.state, Ref("flow", flow_id))
    ids = following.ask_to_stop(tenant.state, flow_id, asked.job_id)
    return [following.run_state(tenant.state, id).record for id in ids]


@route(router, "fire_schedule", status_code=202)
def fire_schedule(tenant: Admitted, schedule_id: PathId) -> Firing:
    return schedules.fire(tenant.state, schedule_id)


@router.get(_FIRING, tags=["schedules"])
async def show_firing(tenant: Viewer, firing_id: Serial, wait: Wait = 0) -> Firing:
    """With `wait`, it answers as soon as the firing has ended."""
    look = partial(schedules.find_firing, tenant.state, firing_id)
    return await long_poll(tenant.state.catalog.site.notifier, FIRINGS, wait, look, lambda firing: firing.ended)


@router.post(_FIRING + "/cancel", tags=["schedules"], status_code=202)
def cancel_firing(tenant: Editor, firing_id: Serial, request: Request) -> Firing:
    """Stops the run that is under way, and skips the flows after it."""
    firing = schedules.cancel(tenant.state, firing_id)
    request.state.subjects = [Ref("schedule", firing.schedule_id)] if firing.schedule_id else []
    return firing
