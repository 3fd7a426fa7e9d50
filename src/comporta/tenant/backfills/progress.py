"""Whether what finished slices did to their tables is still there.

Only the first slices can stand: with a unique key, loading an earlier slice again could take keys from a later one.
"""

from collections.abc import Iterator
from typing import NamedTuple

from comporta.api.files import RUN_ID
from comporta.api.records import Commit, RunRecord
from comporta.catalog.backfills import PastRun
from comporta.model.contexts import OPEN, Window, resolve_context
from comporta.model.i18n import _
from comporta.tenant.runs.request import RunSpec, Target
from comporta.warehouse.history import commits
from comporta.warehouse.snapshot import Snapshot

_OWN_ACTIONS = {"load", "sweep", "repair", "reconcile", "undo", "publish", "compaction", "schema"}
_TAKING = {"keys-taken", "share-adopted"}


class Fall(NamedTuple):
    place: int
    """Of the first slice that does not stand."""
    reason: str


def first_fall(spec: RunSpec, slices: list[PastRun], others: list[PastRun]) -> Fall | None:
    """`others` are the flow's other runs since the first slice. The caller holds the tables."""
    falls = list(_by_own_runs(spec, slices, others))
    for target in spec.targets:
        falls += _in_table(spec, target, [each.record for each in slices])
    return min(falls, key=lambda fall: fall.place, default=None)


def _by_own_runs(spec: RunSpec, slices: list[PastRun], others: list[PastRun]) -> Iterator[Fall]:
    undone = {run.undoes for run, _definition in others if run.success}
    windows = [_window(spec, each.record) for each in slices]
    for run, definition in others:
        if not (run.inserted or run.updated or run.deleted) or run.job_id in undone:
            continue
        reach = OPEN if run.undoes else _window(spec, run)
        for place, ((loaded, its_definition), window) in enumerate(zip(slices, windows, strict=True)):
            if loaded.job_id > run.job_id:
                break
            # A slice that changed nothing rests on the runs before it.
            if run.undoes and run.undoes <= loaded.job_id:
                yield Fall(place, _("run {run} was taken back.", run=run.undoes))
                break
            alike = (run.agent_id, definition) == (loaded.agent_id, its_definition)
            elsewhere = all(run.agent_id in each.share.other_agents for each in spec.targets)
            if not (run.undoes or alike or elsewhere) and reach.first <= window.last and window.first <= reach.last:
                yield Fall(place, _("run {run} loaded those days with other queries or variables.", run=run.job_id))
                break


def _window(spec: RunSpec, run: RunRecord) -> Window:
    """The days that it may have changed."""
    reconciled_first = run.action == "load" and run.missing is not None
    if reconciled_first or not run.context.startswith("Temporal"):
        return OPEN
    context = resolve_context(run.context, "Temporal", run.started_when.astimezone(spec.tenant.catalog.zone).date())
    # A rolling window may have stretched back.
    return Window(first=OPEN.first, last=context.window.last) if context.rolling else context.window


def _in_table(spec: RunSpec, target: Target, slices: list[RunRecord]) -> Iterator[Fall]:
    """What happened to the table since the first slice that reached it."""
    reached = [(run, table) for run in slices for table in run.tables if table.id == target.id]
    reached = [(run, table) for run, table in reached if table.version is not None]
    if not reached:
        return
    (first, then), snapshot, name = reached[0], spec.tenant.snapshot(target.id), target.table.nome
    log = {commit.version: commit for commit in commits(snapshot)}
    made_anew = (snapshot.version or 0) < (reached[-1][1].version or 0) or not log
    if (origin := log.get(then.version or 0)) is not None:
        made_anew |= not _left_by(first, origin, changed=bool(then.inserted or then.updated or then.deleted))
    elif not _has_old_rows(snapshot, slices):
        yield Fall(0, _("the log of {table} no longer reaches back to run {run}.", table=name, run=first.job_id))
    if made_anew:
        yield Fall(0, _("{table} was deleted or put back from a copy.", table=name))
    own = {run.job_id for run in slices}
    for commit in log.values():
        if commit.version > (then.version or 0) and commit.job_id not in own and (harm := _harm(spec, target, commit)):
            yield Fall(0, harm)


def _left_by(run: RunRecord, commit: Commit, changed: bool) -> bool:
    """A table that is made anew counts its versions from 0 again."""
    return commit.job_id == run.job_id if changed else commit.at <= (run.finished_when or run.started_when)


def _has_old_rows(snapshot: Snapshot, slices: list[RunRecord]) -> bool:
    """Upkeep cuts the log. A row as old as the first slice with any proves that the table was not emptied since."""
    first = next((run for run in slices if run.rows_out), None)
    oldest = (file.bounds(RUN_ID).low for file in snapshot.rows.files)
    return first is None or any(run is not None and run <= first.job_id for run in oldest)


def _harm(spec: RunSpec, target: Target, commit: Commit) -> str | None:
    name = target.table.nome
    if commit.action == "truncate":
        return _("{table} was truncated.", table=name)
    if commit.action not in _OWN_ACTIONS:
        return _("another program wrote to {table}.", table=name)
    by_another = commit.flow_id != spec.ref.id or commit.agent_id in target.share.other_agents
    run = spec.tenant.catalog.history.find(commit.job_id) if by_another and commit.job_id else None
    if run and (run.action == "publish" or any(each.code in _TAKING for each in run.warnings)):
        return _("run {run}, of another writer, replaced rows in {table}.", run=run.job_id, table=name)
    return None
