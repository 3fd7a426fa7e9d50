"""`publish --copy-data`. It is a run of the original, so that it is on record and can be undone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile

from comporta.api.desks import Publishing
from comporta.api.records import RunRecord, RunWarning
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import Lineage
from comporta.columnar.runtime import Runtime
from comporta.model.contexts import OPEN
from comporta.model.counts import changes
from comporta.model.errors import ComportaError, RefusedError, UnconfirmedError
from comporta.model.flow import Flow
from comporta.model.i18n import _, rows
from comporta.model.messages import advise, sentences
from comporta.model.refs import Ref
from comporta.model.resources import Table
from comporta.model.share import Share
from comporta.model.sinks import sink_key
from comporta.model.values import digest
from comporta.model.writer_state import WriterState
from comporta.tenant.desks.clone import Replacement
from comporta.tenant.erasures.arrivals import as_files, erased_among
from comporta.tenant.runs.commit import Ending, commit_changes
from comporta.tenant.runs.doubts import doubt_in, of_table
from comporta.tenant.runs.gate import TableChange, ended, gone_columns
from comporta.tenant.runs.record import HeldRun, close, with_versions
from comporta.tenant.runs.recovery import close_failed_run
from comporta.tenant.state import TenantState
from comporta.warehouse.changes import ChangeSet, Planner, change_set
from comporta.warehouse.difference import planned_difference
from comporta.warehouse.filters import from_runs, from_spans, in_share, of_flows
from comporta.warehouse.gate import BrakeError, check_arithmetic, pass_gate
from comporta.warehouse.history import commits
from comporta.warehouse.load_warnings import about
from comporta.warehouse.plans.arrival import Load
from comporta.warehouse.plans.publish import plan_copy, stamped_for
from comporta.warehouse.snapshot import Snapshot

_MOST_VERSIONS = _MOST_RUNS = 1000


@dataclass(frozen=True)
class Copy:
    tables: dict[int, TableChange]
    """They have passed the gate. Their rows are still the clone's, in its files, so they are not committed as such."""
    planners: dict[int, Planner]
    warnings: list[RunWarning]
    lineage: Lineage
    accept: list[str]


def planned_copy(tenant: TenantState, change: Replacement, planners: dict[int, Planner], asked: Publishing) -> Copy:
    after, id, flow = change.revision.after, change.original.id, change.flow
    sources = {to: tenant.snapshot(source) for source, to in change.tables.items() if source != to}
    advice = sentences(
        _("Nothing was changed."),
        advise(
            _("Load it first: comporta flow run {ref} --context Total", ref=change.clone),
            _("Load it first."),
            "run",
            change.clone,
            context="Total",
        ),
    )
    if empty := [each.table for each in sources.values() if each.delta is None]:
        raise RefusedError(_("table:{id} of the clone has not been loaded.", id=empty[0]), advice)

    warnings, planned = list(_doubts(tenant, change, sources)), {}
    for sink, to, table in (each for each in after.sinks(flow) if each[1] in sources):
        key, planner = sink_key(sink, table), planners[to]
        share = after.share(id, after.own_agent(flow), to)
        load = Load("replace_all", share, key, OPEN, cursor_column=flow.cursor_column, key_kept=key == table.key)
        with _before_any_change():
            coming = as_files(sources[to].rows - erased_among(tenant, to, key, sources[to].rows), planner.staging)
            planned[to] = change_set(planner, plan_copy(planner, coming, load))
        late = _behind(tenant, change, planned[to], share, key, planner.runtime)
        warnings += [of_table(table.nome, each) for each in (*late, *gone_columns(tenant, to, planned[to].plan))]

    tables, limit = {}, None if asked.force else flow.loss_limit
    of_plans = [of_table(after.get(Table, to).nome, each) for to in planned for each in planned[to].plan.warnings]
    with _before_any_change():
        if doubt := doubt_in(found := warnings + of_plans, accepted := [*flow.accept_warnings, *asked.accept]):
            codes = dict.fromkeys(each.code for each in found if each.doubt and each.code not in accepted)
            raise UnconfirmedError(doubt.cause, doubt.advice, codes)
        for to, each in planned.items():
            table = after.get(Table, to)
            tables[to] = TableChange(table.nome, each, pass_gate(each, table, limit, planners[to].runtime))
    return Copy(tables, planners, warnings, _lineage(tenant, change, sources), asked.accept)


@contextmanager
def _before_any_change() -> Iterator[None]:
    try:
        yield
    except ComportaError as error:
        advice = (
            advise(_("To go ahead anyway, run with --force."), _("To go ahead anyway, lift the brake."), "force")
            if isinstance(error, BrakeError)
            else error.advice
        )
        error.advice = sentences(_("Nothing was changed."), advice)
        raise


def _lineage(tenant: TenantState, change: Replacement, sources: dict[int, Snapshot]) -> Lineage:
    """The clone's lineage, with the original's tables in place of its own."""
    history, flow = tenant.catalog.history, change.flow
    agent = change.revision.after.own_agent(flow)
    other_types = history.under_other_load_types(change.clone.id, "Incremental")
    mixed = flow.load_kind.has_cursor and any(
        from_spans(each.rows, change.clone.id, other_types) for each in sources.values()
    )
    # Even where the clone has none, the original's must go: it tells of the rows that are leaving.
    state = tenant.catalog.writers.state(change.clone.id, agent) or WriterState()
    state = state.model_copy(update={"tables": [change.tables.get(id, id) for id in state.tables]})
    return Lineage(
        load_type="Total" if mixed else flow.load_type, definition=state.definition, read_all=True, state=state
    )


def copy_rows(tenant: TenantState, change: Replacement, copy: Copy, holder: Holder) -> RunRecord:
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
        versions = commit_changes(holder, stamped, Ending(run, record, copy.lineage), tenant)
    except BaseException as error:
        if not (record := close_failed_run(run, error)).success:
            raise ComportaError(record.message, _("The clone is still there. Publish it again.")) from error
        return record
    return close(tenant, with_versions(run.warned(record), versions), holder.name, copy.lineage)


def _opening(tenant: TenantState, change: Replacement) -> RunRecord:
    last = tenant.catalog.history.last_load(change.clone.id)
    return RunRecord(
        job_id=0,
        flow_id=change.original.id,
        agent_id=change.revision.after.own_agent(change.flow),
        action="publish",
        context="Publish",
        status="running",
        requested_by=tenant.actor.name if tenant.actor else None,
        started_when=datetime.now(UTC),
        # The next run takes from here the types that nodes told from their rows.
        nodes=last.nodes if last else [],
    )


def _ending(opened: RunRecord, change: Replacement, copy: Copy) -> RunRecord:
    plans = [each.change.plan for each in copy.tables.values()]
    count = sum(len(plan.added) for plan in plans)
    facts = {"rows": rows(count), "ref": change.clone, "changes": changes([plan.counts for plan in plans])}
    message = _("{rows} came from the clone {ref}: {changes}", **facts)
    counted = opened.model_copy(update={"rows_in": count, "rows_out": count})
    return ended(counted, change.flow, message, copy.warnings, list(copy.tables.values()), copy.accept)


def _doubts(tenant: TenantState, change: Replacement, sources: dict[int, Snapshot]) -> Iterator[RunWarning]:
    """Reasons to think that the clone's rows would leave the original's tables wrong.

    `sources` are the clone's tables, by the original's that each is to fill.
    """
    after, original, flow = change.revision.after, change.original.id, change.flow
    agent = after.own_agent(flow)
    whole = tenant.catalog.history.last_full_read(change.clone.id, agent)
    emptied = (each.at for source in sources.values() for each in commits(source) if each.action == "truncate")
    reload = _load_first(change.clone, "Total")
    if whole is None or any(at > whole.started_when for at in emptied):
        cause = _("the clone has not read all of its source, so rows of the original would be lost.")
        yield RunWarning(code="copy-partial", message=sentences(cause, reload))
    # The next run of an Incremental flow reads again by itself.
    elif not flow.load_kind.has_cursor and _edited_since(tenant, change.clone, whole.started_when):
        cause = _("the clone was edited after it last read all of its source.")
        yield RunWarning(code="copy-partial", message=sentences(cause, reload))
    for to, source in sources.items():
        if len(of_flows(source.rows, {change.clone.id})) < len(source.rows):
            cause = _("table:{id} also holds rows that other flows wrote.", id=source.table)
            yield RunWarning(code="copy-mixed", message=sentences(cause, reload))
        written = of_flows(tenant.snapshot(to).rows, {original})
        if written and not in_share(written, after.share(original, agent, to)):
            message = sentences(
                _(
                    "the rows of table:{id} came from other agents than agent:{agent}, and would stay beside the copy.",
                    id=to,
                    agent=agent,
                ),
                advise(
                    _("Give the clone that agent's tokenId, or publish without --copy-data."),
                    _("Give the clone that agent, or publish without copying its rows."),
                ),
            )
            yield RunWarning(code="loaded-twice", message=message)


def _behind(
    tenant: TenantState, change: Replacement, planned: ChangeSet, share: Share, key: list[str], runtime: Runtime
) -> list[RunWarning]:
    """Warns if the copy would take back what the original has loaded or swept since the clone read its source."""
    if not (missed := _missed_runs(tenant, change, planned.snapshot, share)):
        return []
    found = planned_difference(planned.plan, key, runtime)
    rows = from_runs(found.lost | found.changed_from, {run.job_id for run in missed})
    # A load that replaces rows leaves the older stamp on those that it finds unchanged.
    if not rows and any(run.action == "load" and run.deleted for run in missed):
        rows = found.lost | found.changed_from
    # What those runs removed would come back.
    rows = rows or (found.gained if any(run.deleted for run in missed) else rows)
    before = change.revision.before.get(Flow, change.original.id)
    alike = len({run.context for run in missed}) == 1 and before.load_type == change.flow.load_type
    context = missed[0].context if alike and missed[0].action == "load" else "Total"
    text = _(
        "run {run} of the original came after the clone read its source. "
        "Rows that the copy would take back: {count}, such as {example}. {cure}"
    )
    shown, cure = key or rows.data_columns[:3], _load_first(change.clone, context)
    return about(rows, shown, runtime, "copy-behind", text, run=str(missed[0].job_id), cure=cure)


def _missed_runs(tenant: TenantState, change: Replacement, table: Snapshot, share: Share) -> list[RunRecord]:
    """The original's runs that changed the share, and that the clone has not repeated since. The newest first."""
    history = tenant.catalog.history
    whole = history.last_full_read(change.clone.id, share.agent)
    since = whole.started_when if whole else datetime.fromisoformat(tenant.stored()[change.clone].managed["criado_em"])
    later = list(takewhile(lambda commit: commit.at > since, commits(table)))
    own = [run for run in history.latest(change.clone.id, _MOST_RUNS) if run.success and not run.dry_run]
    undone = {each.undoes for each in later} | {run.undoes for run in own}
    # A refused sweep ends well too, with no table.
    done = [run for run in own if run.tables and run.agent_id == share.agent and run.job_id not in undone]
    last = {(run.action, run.context): run.started_when for run in reversed(done)}
    missed = []
    for commit in later:
        stands = commit.changed_rows and not commit.undoes and commit.job_id not in undone
        if stands and commit.flow_id == share.flow and commit.agent_id not in share.other_agents:
            run = history.find(commit.job_id or 0)
            if run and last.get((run.action, run.context), since) < commit.at:
                missed.append(run)
    # One that found every row unchanged is not in the log.
    ended = history.ended_runs(share.flow, 0)
    for run in takewhile(lambda run: (run.finished_when or since) > since, ended):
        is_identical = run.success and any(each.id == table.table and each.identical for each in run.tables)
        is_repeated = last.get((run.action, run.context), since) >= (run.finished_when or since)
        if is_identical and not is_repeated and run.agent_id not in share.other_agents:
            missed.append(run)
    return sorted(missed, key=lambda run: -run.job_id)


def _load_first(clone: Ref, context: str) -> str:
    return advise(
        _("Load the clone first: comporta flow run {ref} --context {context}", ref=clone, context=context),
        _("Load the clone first."),
        "run",
        clone,
        context=context,
    )


def _edited_since(tenant: TenantState, ref: Ref, when: datetime) -> bool:
    versions = tenant.catalog.resources.versions.newest(ref, _MOST_VERSIONS)
    then = next((each for each in versions if each.saved_when <= when), None)
    return then is None or _deciding(Flow.model_validate(then.body)) != _deciding(tenant.resources().get(Flow, ref.id))


def _deciding(flow: Flow) -> str:
    """What decides its rows: not its name, its tags or where its nodes stand."""
    nodes = {node.id: [node.kind, node.inputs, node.options] for node in flow.nodes.processors}
    variables = {each.key: each.value for each in flow.development_variables}
    return digest([flow.load_type, flow.load_type_column, variables, nodes])
