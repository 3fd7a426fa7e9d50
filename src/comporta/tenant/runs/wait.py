"""Runs that other threads or processes carry out: waiting for them, and stopping them."""

from dataclasses import replace

from comporta.api.cancellation import Cancellation
from comporta.api.records import RunRecord
from comporta.api.runs import RunState
from comporta.catalog.notifier import RUNS
from comporta.catalog.runs.records import NOBODY
from comporta.model.errors import CancelledError, NotFoundError, RefusedError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.tenant.desks.privacy import require_seen
from comporta.tenant.runs.recovery import close_cut_run, close_killed_runs, close_known_runs
from comporta.tenant.state import TenantState


def run_state(tenant: TenantState, id: int, flow: int | None = None) -> RunState:
    state = tenant.catalog.history.state(id)
    if state is None or flow not in (None, state.record.flow_id):
        advice = _("See its runs with: comporta flow logs flow:{id}", id=flow) if flow else ""
        raise NotFoundError(_("there is no run {id}.", id=id), advice)
    require_seen(tenant, Ref("flow", state.record.flow_id))
    return state


def ask_to_stop(tenant: TenantState, flow: int, id: int | None) -> list[int]:
    """Gives the runs that were asked. One that has begun to commit goes on to its end."""
    close_known_runs(tenant)
    runs = tenant.catalog.runs
    if not (found := runs.unclosed(flow, id)):
        raise RefusedError(
            _("run {id} has ended.", id=run_state(tenant, id, flow).record.job_id)
            if id
            else _("the flow has no run that is queued or running."),
            _("See its runs with: comporta flow logs flow:{id}", id=flow),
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
