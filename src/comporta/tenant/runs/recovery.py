"""Closes the record of a run that failed or was killed, by what its tables' logs say that it committed."""

from contextlib import suppress
from dataclasses import replace

from comporta.api.records import RunRecord
from comporta.api.stores import InDoubtError, StoreError
from comporta.catalog.runs.records import Intent, Lineage, OpenRun
from comporta.lint.traits import traits_of
from comporta.model.errors import CancelledError, ComportaError, explain
from comporta.model.flow import Flow
from comporta.model.i18n import _, speaking
from comporta.model.messages import advise, sentences
from comporta.tenant.runs.record import HeldRun, clear_staging, close, failure_message, totals, unchanged, with_versions
from comporta.tenant.state import TenantState

MOST_RESUMED = 3
"""A run that keeps ending its server's process must not do so for ever."""


def close_known_runs(tenant: TenantState) -> None:
    """Closes killed runs, unless the warehouse is down: callers that only read records must work even then."""
    with suppress(StoreError):
        close_killed_runs(tenant)


def close_killed_runs(tenant: TenantState) -> None:
    catalog = tenant.catalog
    if catalog.leases.clear_dead():
        clear_staging(tenant, None)
    dead = {holder for holder in catalog.runs.holders() if not catalog.leases.is_alive(holder)}
    # Read again: a run may have gone on between the first read and its death.
    for run in catalog.runs.unclosed() if dead else ():
        if run.holder in dead:
            with speaking(run.queued.language if run.queued else None):
                ended = ComportaError(_("the run's process ended before the run did."))
                again = run.queued is not None and run.resumed < MOST_RESUMED and not run.cancelled
                close_cut_run(tenant, replace(run, resumed=run.resumed + 1), ended, again)


def close_failed_run(run: HeldRun, error: BaseException, resumed: int = 0, again: bool = False) -> RunRecord:
    """Closes a run that raised in this process. An interruption is raised again once the record is closed."""
    cut = OpenRun(run.record, run.holder.name, run.intent, resumed=resumed)
    record = close_cut_run(run.tenant, cut, explain(error), again)
    if not isinstance(error, Exception):
        raise error
    return record


def close_cut_run(tenant: TenantState, run: OpenRun, error: ComportaError, again: bool = False) -> RunRecord:
    """Closes a run that stopped early. With `again`, one that changed nothing goes back in the queue.

    While the tables' logs cannot be read, it raises, and the record stays open for `close_killed_runs`.
    """
    changed, lineage = [], None
    try:
        if isinstance(error, InDoubtError) and run.intent:
            raise error
        landed = _landed(tenant, run.intent, run.holder) if run.intent else {}
    except StoreError as failure:
        if isinstance(error, StoreError):
            tenant.catalog.runs.log(run.record.job_id, error.cause)
        text = _("Whether run {id} changed its tables is not known yet.", id=run.record.job_id)
        advice = advise(
            _("Once the store is back, see how it ended with: comporta flow status flow:{id}", id=run.record.flow_id),
            _("Once the store is back, the flow's runs tell how it ended."),
            "logs",
            ("flow", run.record.flow_id),
        )
        raise InDoubtError(failure.cause, sentences(text, advice)) from None
    if run.intent and landed:
        whole = with_versions(run.intent.record, landed)
        if len(landed) == len(run.intent.planned_on):
            return close(tenant, whole, run.holder, run.intent.lineage)
        changed = [table for table in whole.tables if table.id in landed]
        lineage = run.intent.lineage and _in_part(tenant, run.record, run.intent.lineage)
    if again and not changed:
        clear_staging(tenant, run.holder)
        tenant.catalog.runs.put_back(run, _("Back in the queue, with nothing changed: {cause}", cause=error.cause))
        return run.record.model_copy(update={"status": "queued"})
    state = unchanged(_has_code(tenant, run.record))
    if changed:
        names = ", ".join(f"{table.nome} (table:{table.id})" for table in changed)
        state = _("Only these tables were changed: {names}. Run again to load the others.", names=names)
    ending = {
        "status": "cancelled" if isinstance(error, CancelledError) and not changed else "failed",
        "message": failure_message(error, state),
        "tables": changed,
        **totals(changed),
    }
    return close(tenant, run.record.model_copy(update=ending), run.holder, lineage)


def _in_part(tenant: TenantState, record: RunRecord, lineage: Lineage) -> Lineage:
    """The lineage of a run that changed only some of its tables. Its cursors do not advance.

    If the flow had changed, its tables now hold rows of two definitions, so the next load must reconcile first.
    """
    resources, new = tenant.resources(), lineage.state
    agents = resources.agents(record.flow_id) if resources.find(Flow, record.flow_id) else set()
    state = tenant.catalog.writers.state(record.flow_id, record.agent_id, agents) if new else None
    if state and new:
        parts = {name: old if new.definition.get(name) == old else "mixed" for name, old in state.definition.items()}
        state = state.model_copy(update={"definition": parts})
    return lineage.model_copy(update={"read_all": False, "state": state})


def _has_code(tenant: TenantState, record: RunRecord) -> bool:
    resources = tenant.resources()
    flow = resources.find(Flow, record.flow_id)
    return flow is not None and record.action not in ("undo", "publish") and traits_of(flow, resources).has_code


def _landed(tenant: TenantState, intent: Intent, token: str) -> dict[int, int]:
    from comporta.warehouse.history import committed_version

    found = {id: committed_version(tenant.storage, id, token, after) for id, after in intent.planned_on.items()}
    return {table: version for table, version in found.items() if version is not None}
