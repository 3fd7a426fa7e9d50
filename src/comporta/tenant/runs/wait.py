"""Follows runs that other threads or processes carry out: lists them, waits for them and stops them."""

from dataclasses import replace

from comporta.api.cancellation import Cancellation
from comporta.api.records import RunRecord
from comporta.api.runs import RunFilter, RunState, Watch
from comporta.catalog.notifier import RUNS
from comporta.catalog.runs.records import NOBODY
from comporta.model.errors import CancelledError, NotFoundError, RefusedError
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import Ref
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.retention.gone import refuse_if_deleted
from comporta.tenant.runs.recovery import close_cut_run, close_killed_runs, close_known_runs
from comporta.tenant.state import TenantState
from comporta.tenant.tables.discretion import guarded_flows, told_runs


def list_runs(tenant: TenantState, flow_id: int, limit: int, writing_only: bool) -> list[RunRecord]:
    require_seen(tenant, Ref("flow", flow_id))
    close_known_runs(tenant)
    records = tenant.catalog.history.search(RunFilter(flow_id=flow_id, limit=limit, writing_only=writing_only))
    if not records:
        tenant.resources().get(Flow, flow_id)
    return told_runs(tenant, records)


def run_log(tenant: TenantState, flow_id: int, run_id: int) -> list[str]:
    return [line.text for line in tenant.catalog.history.lines(run_id)] if has_open_log(tenant, run_id, flow_id) else []


def has_open_log(tenant: TenantState, id: int, flow: int | None) -> bool:
    """Whether the caller may read the run's log. It raises if they may not see the run."""
    return not guarded_flows(tenant)(run_state(tenant, id, flow).record.flow_id)


def run_state(tenant: TenantState, id: int, flow: int | None = None) -> RunState:
    state = tenant.catalog.history.state(id)
    if state is None:
        refuse_if_deleted(tenant, id)
    if state is None or flow not in (None, state.record.flow_id):
        advice = (
            advise(
                _("See its runs with: comporta flow logs flow:{id}", id=flow),
                _("Look at the flow's runs."),
                "logs",
                ("flow", flow),
            )
            if flow
            else ""
        )
        raise NotFoundError(_("there is no run {id}.", id=id), advice)
    require_seen(tenant, Ref("flow", state.record.flow_id))
    [record] = told_runs(tenant, [state.record])
    return state if record is state.record else RunState(record=record)


def cancel(tenant: TenantState, flow_id: int, job_id: int | None, watch: Watch) -> list[RunRecord]:
    require_seen(tenant, Ref("flow", flow_id))
    return [ended(tenant, id, watch.cancellation) for id in ask_to_stop(tenant, flow_id, job_id)]


def ask_to_stop(tenant: TenantState, flow: int, id: int | None) -> list[int]:
    """Asks a run, or all of a flow's, to stop, and gives their ids. One that has begun to commit goes on to its end."""
    close_known_runs(tenant)
    runs = tenant.catalog.runs
    if not (found := runs.unclosed(flow, id)):
        raise RefusedError(
            _("run {id} has ended.", id=run_state(tenant, id, flow).record.job_id)
            if id
            else _("the flow has no run that is queued or running."),
            advise(
                _("See its runs with: comporta flow logs flow:{id}", id=flow),
                _("Look at the flow's runs."),
                "logs",
                ("flow", flow),
            ),
        )
    for run in reversed(found):
        runs.ask_to_stop(run.record.job_id)
        if run.holder == NOBODY:
            with tenant.work() as (holder, _runtime):
                if runs.claim(run.record.job_id, holder.name):
                    close_cut_run(tenant, replace(run, holder=holder.name), CancelledError())
    return [run.record.job_id for run in found]


def ended(tenant: TenantState, id: int, cancellation: Cancellation) -> RunRecord:
    with tenant.catalog.site.notifier.listening(RUNS) as wait:
        while not (record := run_state(tenant, id).record).ended:
            cancellation.check()
            wait(0.2)
            close_killed_runs(tenant)
    return record
