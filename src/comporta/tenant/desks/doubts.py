"""Reasons to think that a clone's rows would leave its original's table wrong."""

from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile

from comporta.api.records import RunRecord, RunWarning
from comporta.columnar.runtime import Runtime
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.share import Share
from comporta.model.values import digest
from comporta.tenant.desks.succession import Succession
from comporta.tenant.state import TenantState
from comporta.warehouse.changes import ChangeSet
from comporta.warehouse.difference import planned_difference
from comporta.warehouse.filters import from_runs, in_share, of_flows
from comporta.warehouse.history import commits
from comporta.warehouse.load_warnings import about
from comporta.warehouse.snapshot import Snapshot

_MOST_VERSIONS = _MOST_RUNS = 1000


def doubts(tenant: TenantState, change: Succession, sources: dict[int, Snapshot]) -> Iterator[RunWarning]:
    """`sources` are the clone's tables, by the original's that each is to fill."""
    after, original = change.revision.after, change.original.id
    flow = after.get(Flow, original)
    agent = after.own_agent(flow)
    whole = tenant.catalog.history.last_full_read(change.clone.id, agent)
    emptied = (each.at for source in sources.values() for each in commits(source) if each.action == "truncate")
    reload = _load_first(change.clone, "Total")
    if whole is None or any(at > whole.started_when for at in emptied):
        cause = _("the clone has not read all of its source, so rows of the original would be lost.")
        yield RunWarning(code="copy-partial", message=f"{cause} {reload}")
    # The next run of an Incremental flow reads again by itself.
    elif not flow.load_kind.has_cursor and _edited_since(tenant, change.clone, whole.started_when):
        cause = _("the clone was edited after it last read all of its source.")
        yield RunWarning(code="copy-partial", message=f"{cause} {reload}")
    for to, source in sources.items():
        if len(of_flows(source.rows, {change.clone.id})) < len(source.rows):
            cause = _("table:{id} also holds rows that other flows wrote.", id=source.table)
            yield RunWarning(code="copy-mixed", message=f"{cause} {reload}")
        written = of_flows(tenant.snapshot(to).rows, {original})
        if written and not in_share(written, after.share(original, agent, to)):
            message = _(
                "the rows of table:{id} came from other agents than agent:{agent}, and would stay beside the copy. "
                "Give the clone that agent's tokenId, or publish without --copy-data.",
                id=to,
                agent=agent,
            )
            yield RunWarning(code="loaded-twice", message=message)


def behind(
    tenant: TenantState, change: Succession, planned: ChangeSet, share: Share, key: list[str], runtime: Runtime
) -> list[RunWarning]:
    """The copy would take back what the original has loaded or swept since the clone read its source."""
    if not (missed := _missed_runs(tenant, change, planned.snapshot, share)):
        return []
    found = planned_difference(planned.plan, key, runtime)
    rows = from_runs(found.lost | found.changed_from, {run.job_id for run in missed})
    # What those runs removed would come back.
    rows = rows or (found.gained if any(run.deleted for run in missed) else rows)
    before, after = (each.get(Flow, change.original.id) for each in (change.revision.before, change.revision.after))
    alike = len({run.context for run in missed}) == 1 and before.load_type == after.load_type
    context = missed[0].context if alike and missed[0].action == "load" else "Total"
    text = _(
        "run {run} of the original came after the clone read its source. "
        "Rows that the copy would take back: {count}, such as {example}. {cure}"
    )
    shown, cure = key or rows.data_columns[:3], _load_first(change.clone, context)
    return about(rows, shown, runtime, "copy-behind", text, run=str(missed[0].job_id), cure=cure)


def _missed_runs(tenant: TenantState, change: Succession, table: Snapshot, share: Share) -> list[RunRecord]:
    """The original's that changed the share, and that the clone has not done likewise since. The newest first."""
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
    return missed


def _load_first(clone: Ref, context: str) -> str:
    return _("Load the clone first: comporta flow run {ref} --context {context}", ref=clone, context=context)


def _edited_since(tenant: TenantState, ref: Ref, when: datetime) -> bool:
    versions = tenant.catalog.resources.versions.newest(ref, _MOST_VERSIONS)
    then = next((each for each in versions if each.saved_when <= when), None)
    return then is None or _deciding(Flow.model_validate(then.body)) != _deciding(tenant.resources().get(Flow, ref.id))


def _deciding(flow: Flow) -> str:
    """What decides its rows: not its name, its tags or where its nodes stand."""
    nodes = {node.id: [node.kind, node.inputs, node.options] for node in flow.nodes.processors}
    variables = {each.key: each.value for each in flow.development_variables}
    return digest([flow.load_type, flow.load_type_column, variables, nodes])
