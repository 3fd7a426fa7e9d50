"""Runs: starting, following and stopping them, and jobs that only look."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from comporta.api import wire
from comporta.api.backfills import BackfillEnding, BackfillPlan, BackfillRequest
from comporta.api.jobs import Rows
from comporta.api.records import RunRecord, Status
from comporta.api.runs import LogLine, NodeRequest, RunFilter, RunRequest, RunState, SweepTest, Watch
from comporta.catalog.notifier import RUNS
from comporta.model.flow import Flow
from comporta.model.refs import MAX_ID, Ref
from comporta.server.guard import Editor, Viewer
from comporta.server.long_calls import long_call, long_poll
from comporta.server.parameters import (
    FLOW,
    TENANT,
    Before,
    PageSize,
    PathId,
    PathSerial,
    Wait,
)
from comporta.server.replies import bounded
from comporta.tenant.desks.privacy import hidden_flows, require_seen
from comporta.tenant.runs import queue
from comporta.tenant.runs import wait as following

router = APIRouter(tags=["runs"])
FlowId = Annotated[int | None, Query(alias="flowId", ge=1, le=MAX_ID)]


@router.post(TENANT + "/runs", status_code=202)
def start_run(tenant: Editor, asked: RunRequest, request: Request) -> RunRecord:
    """Queues a load, sweep, verify, repair or undo."""
    request.state.subjects = [flow := Ref("flow", asked.flow_id)]
    require_seen(tenant.state, flow)
    return queue.submit(tenant.state, asked)


@router.get(TENANT + "/runs")
def list_runs(
    tenant: Viewer,
    flow_id: FlowId = None,
    schedule_id: Annotated[int | None, Query(alias="scheduleId", ge=1, le=MAX_ID)] = None,
    status: Annotated[list[Status] | None, Query()] = None,
    writing_only: Annotated[bool, Query(alias="writingOnly")] = False,
    before: Before = None,
    limit: PageSize = 20,
) -> list[RunRecord]:
    """The newest first."""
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
    return found


@router.get(TENANT + "/runs/{run_id}")
async def show_run(tenant: Viewer, run_id: PathSerial, wait: Wait = 0) -> RunState:
    """With `wait`, it answers as soon as the run has ended."""
    look = partial(following.run_state, tenant.state, run_id)
    return await long_poll(tenant.state.catalog.site.notifier, RUNS, wait, look, lambda state: state.record.ended)


@router.get(TENANT + "/runs/{run_id}/log")
def list_log_lines(
    tenant: Viewer, run_id: PathSerial, flow_id: FlowId = None, after: Annotated[int, Query(ge=0, le=2**62)] = 0
) -> list[LogLine]:
    """Up to 5,000 lines after the line whose id is `after`."""
    following.run_state(tenant.state, run_id, flow_id)
    return tenant.state.catalog.history.lines(run_id, after, 5000)


@router.post(FLOW + "/cancel", status_code=202)
def cancel_runs(tenant: Editor, flow_id: PathId, asked: wire.Cancelling) -> list[RunRecord]:
    """One run, or all of the flow's that have not ended."""
    require_seen(tenant.state, Ref("flow", flow_id))
    ids = following.ask_to_stop(tenant.state, flow_id, asked.job_id)
    return [following.run_state(tenant.state, id).record for id in ids]


@router.post(TENANT + "/backfills/plan", response_model=BackfillPlan)
async def plan_backfill(tenant: Editor, asked: BackfillRequest, request: Request) -> Response:
    """Its slices, and those that are finished. Run each of the others in turn, with the plan's `backfill`."""
    request.state.subjects = [Ref("flow", asked.flow_id)]
    return await long_call(request, lambda watch: tenant.backfills.plan(asked, watch))


@router.post(TENANT + "/backfills/finish", response_model=wire.Done)
async def finish_backfill(tenant: Editor, asked: BackfillEnding, request: Request) -> Response:
    """Refused unless every slice still stands. After it, a plan for the same days skips none."""
    request.state.subjects = [Ref("flow", asked.request.flow_id)]

    def finish(watch: Watch) -> wire.Done:
        tenant.backfills.finish(asked, watch)
        return wire.Done()

    return await long_call(request, finish)


@router.post(TENANT + "/previews", response_model=Rows)
async def preview_node(tenant: Editor, asked: NodeRequest, request: Request) -> Response:
    """The rows that leave a node. Nothing is stored."""
    request.state.subjects = [Ref("flow", asked.flow_id)]
    return await long_call(
        request,
        lambda watch: bounded(
            asked.limit, lambda most: tenant.run_node(asked.model_copy(update={"limit": most}), watch)
        ),
    )


@router.post(FLOW + "/test-sweep", response_model=list[SweepTest])
async def test_sweep(tenant: Editor, flow_id: PathId, asked: wire.EditedFlow, request: Request) -> Response:
    return await long_call(request, lambda watch: tenant.test_sweep(flow_id, asked.body, watch))
