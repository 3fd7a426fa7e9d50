"""`publish --copy-data`. It is a run of the original, so that it is on record and can be undone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from comporta.api.desks import Publishing
from comporta.api.records import RunRecord, RunWarning
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import Lineage
from comporta.model.contexts import OPEN
from comporta.model.counts import changes
from comporta.model.errors import ComportaError, RefusedError, UnconfirmedError
from comporta.model.flow import Flow
from comporta.model.i18n import _, rows
from comporta.model.resources import Table
from comporta.model.sinks import sink_key
from comporta.model.writer_state import WriterState
from comporta.tenant.desks.doubts import behind, doubts
from comporta.tenant.desks.succession import Succession
from comporta.tenant.runs.commit import Ending, commit_changes
from comporta.tenant.runs.doubts import doubt_in, of_table
from comporta.tenant.runs.gate import TableChange, ended
from comporta.tenant.runs.record import HeldRun, close, with_versions
from comporta.tenant.runs.recovery import close_failed_run
from comporta.tenant.state import TenantState
from comporta.warehouse.changes import Planner, change_set
from comporta.warehouse.filters import from_runs
from comporta.warehouse.gate import BrakeError, check_arithmetic, pass_gate
from comporta.warehouse.plans.arrival import Load
from comporta.warehouse.plans.publish import plan_copy, stamped_for
from comporta.warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Copy:
    tables: dict[int, TableChange]
    """They have passed the gate. Their rows are still the clone's, in its files, so they are not committed as such."""
    planners: dict[int, Planner]
    warnings: list[RunWarning]
    lineage: Lineage
    accept: list[str]


def planned_copy(tenant: TenantState, change: Succession, planners: dict[int, Planner], asked: Publishing) -> Copy:
    after, id = change.revision.after, change.original.id
    flow = after.get(Flow, id)
    sources = {to: tenant.snapshot(source) for source, to in change.tables.items() if source != to}
    advice = _("Nothing was changed. Load it first: comporta flow run {ref} --context Total", ref=change.clone)
    if empty := [each.table for each in sources.values() if each.delta is None]:
        raise RefusedError(_("table:{id} of the clone has not been loaded.", id=empty[0]), advice)

    warnings, planned = list(doubts(tenant, change, sources)), {}
    for sink, to, table in (each for each in after.sinks(flow) if each[1] in sources):
        key, planner = sink_key(sink, table), planners[to]
        cursor = flow.cursor_column
        share = after.share(id, after.own_agent(flow), to)
        load = Load("replace_all", share, key, OPEN, cursor_column=cursor, key_kept=key == table.key)
        with _before_any_change():
            planned[to] = change_set(planner, plan_copy(planner, sources[to].rows, load))
        late = behind(tenant, change, planned[to], share, key, planner.runtime)
        warnings += [of_table(table.nome, each) for each in late]

    tables, limit = {}, None if asked.force else flow.loss_limit
    of_plans = [of_table(after.get(Table, to).nome, each) for to in planned for each in planned[to].plan.warnings]
    with _before_any_change():
        _stop_on_doubts([*warnings, *of_plans], [*flow.accept_warnings, *asked.accept])
        for to, each in planned.items():
            table = after.get(Table, to)
            tables[to] = TableChange(table.nome, each, pass_gate(each, table, limit, planners[to].runtime))
    return Copy(tables, planners, warnings, _lineage(tenant, change, sources), asked.accept)


@contextmanager
def _before_any_change() -> Iterator[None]:
    try:
        yield
    except ComportaError as error:
        advice = _("To go ahead anyway, run with --force.") if isinstance(error, BrakeError) else error.advice
        error.advice = f"{_('Nothing was changed.')} {advice}".strip()
        raise


def _stop_on_doubts(warnings: list[RunWarning], accepted: list[str]) -> None:
    if doubt := doubt_in(warnings, accepted):
        codes = dict.fromkeys(each.code for each in warnings if each.doubt and each.code not in accepted)
        raise UnconfirmedError(doubt.cause, doubt.advice, codes)


def _lineage(tenant: TenantState, change: Succession, sources: dict[int, Snapshot]) -> Lineage:
    """The clone's, in the original's terms."""
    history, flow = tenant.catalog.history, change.revision.after.get(Flow, change.original.id)
    agent = change.revision.after.own_agent(flow)
    other_types = history.under_other_load_types(change.clone.id, "Incremental")
    mixed = flow.load_kind.has_cursor and any(from_runs(each.rows, other_types) for each in sources.values())
    # Even where the clone has none, the original's must go: it tells of the rows that are leaving.
    state = tenant.catalog.writers.state(change.clone.id, agent) or WriterState()
    state = state.model_copy(update={"tables": [change.tables.get(id, id) for id in state.tables]})
    return Lineage(
        load_type="Total" if mixed else flow.load_type, definition=state.definition, read_all=True, state=state
    )


def copy_rows(tenant: TenantState, change: Succession, copy: Copy, holder: Holder) -> RunRecord:
    run = HeldRun(tenant, holder, tenant.catalog.runs.open(_opening(tenant, change), holder.name))
    try:
        stamped = []
        for id, each in copy.tables.items():
            planner = copy.planners[id]
            stamped.append(change_set(planner, stamped_for(planner, each.change.plan, run.record)))
            check_arithmetic(stamped[-1])
        if len(stamped) > 1:
            # A cut between the commits would leave the clone's rows in one table, and the old ones in another.
            before, id = change.revision.before, change.original.id
            tenant.catalog.writers.disown_rows(id, before.own_agent(before.get(Flow, id)))
        record = _ending(run.record, change, copy)
        versions = commit_changes(holder, stamped, Ending(run, record, copy.lineage))
    except BaseException as error:
        if not (record := close_failed_run(run, error)).success:
            raise ComportaError(record.message, _("The clone is still there. Publish it again.")) from error
        return record
    return close(tenant, with_versions(record, versions), holder.name, copy.lineage)


def _opening(tenant: TenantState, change: Succession) -> RunRecord:
    after, last = change.revision.after, tenant.catalog.history.last_load(change.clone.id)
    return RunRecord(
        job_id=0,
        flow_id=change.original.id,
        agent_id=after.own_agent(after.get(Flow, change.original.id)),
        action="publish",
        context="Publish",
        status="running",
        requested_by=tenant.actor.name if tenant.actor else None,
        started_when=datetime.now(UTC),
        # The next run takes from here the types that nodes told from their rows.
        nodes=last.nodes if last else [],
    )


def _ending(opened: RunRecord, change: Succession, copy: Copy) -> RunRecord:
    plans = [each.change.plan for each in copy.tables.values()]
    count = sum(len(plan.added) for plan in plans)
    facts = {"rows": rows(count), "ref": change.clone, "changes": changes([plan.counts for plan in plans])}
    message = _("{rows} came from the clone {ref}: {changes}", **facts)
    counted = opened.model_copy(update={"rows_in": count, "rows_out": count})
    flow = change.revision.after.get(Flow, change.original.id)
    return ended(counted, flow, message, copy.warnings, list(copy.tables.values()), copy.accept)
