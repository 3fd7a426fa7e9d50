"""Undo: which run it takes back, and in which tables. It reads no source."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import takewhile

from comporta.api.records import Commit
from comporta.model.counts import changes
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.tenant.retention.gone import refuse_if_deleted
from comporta.tenant.runs.attempt import Attempt, Planned, Snapshots
from comporta.tenant.runs.request import RunSpec
from comporta.warehouse.history import commits as history
from comporta.warehouse.plans.undo import changed_rows, last_to_undo, plan_undo
from comporta.warehouse.snapshot import Snapshot


def plan(attempt: Attempt, spec: RunSpec, snapshots: Snapshots) -> Planned:
    commits = commits_to_undo(spec, snapshots)
    [run] = {commit.job_id for commit in commits.values()}
    if (run or 0) > attempt.record.job_id:
        raise RefusedError(
            _("run {run} changed the rows after this undo was asked for.", run=run),
            _("To take that one back, ask again."),
        )
    attempt.note(undoes=run)
    plans = {
        target.id: plan_undo(
            attempt.planner(snapshots[target.id]),
            commits[target.id],
            target.key,
            _idle_flows(spec, target.id, commits[target.id]),
        )
        for target in spec.targets
        if target.id in commits
    }
    counts = [each.counts for each in plans.values()]
    text = _("Taking run {run} back: {changes}") if spec.request.dry_run else _("Run {run} taken back: {changes}")
    return Planned(plans, text.format(run=run, changes=changes(counts)))


def _idle_flows(spec: RunSpec, table: int, since: Commit) -> Iterator[int]:
    """The other flows that have replaced their rows by equal ones since that commit, which the log does not show."""

    def has_run(flow: int) -> bool:
        ran = (run for run in spec.tenant.catalog.history.ended_runs(flow, 0) if run.success)
        later = takewhile(lambda run: (run.finished_when or run.started_when) > since.at, ran)
        return any(each.id == table and each.identical for run in later for each in run.tables)

    return filter(has_run, set(spec.resources.writers(table)) - {spec.ref.id})


def commits_to_undo(spec: RunSpec, snapshots: Snapshots) -> dict[int, Commit]:
    """The commits, by table, of the flow's last run that changed rows and has not been taken back."""
    now = datetime.now(UTC)
    found = {each.id: last_to_undo(snapshots[each.id], spec.ref.id, now - each.table.kept_for) for each in spec.targets}
    last = max((commit.job_id or 0 for commit in found.values() if commit), default=None)
    if last is None:
        raise RefusedError(
            _("no run of the flow that changed rows is left to take back."),
            sentences(
                _("Undo reaches back as far as the table's retention."),
                advise(_("See its runs with: comporta table history"), _("The table's history lists its runs.")),
            ),
        )
    if spec.request.undoes not in (None, last):
        raise RefusedError(
            _("an undo would now take back run {run}, not run {asked}.", run=last, asked=spec.request.undoes),
            _("Runs are taken back from the last one."),
        )
    commits = {id: commit for id, commit in found.items() if commit and commit.job_id == last}
    if (record := spec.tenant.catalog.history.find(last)) is None:
        # As when a table's retention was raised too late. The writer's earlier state went with the record.
        refuse_if_deleted(spec.tenant, last)
    for table in record.tables if record else ():
        # Half an undo would leave the flow's tables at odds; one that was cut between commits may go on.
        left_out = table.changed_rows and table.id not in commits
        if left_out and _still_stands(spec.tenant.snapshot(table.id), last):
            raise RefusedError(
                _("run {run} also changed {table}, where it can no longer be taken back.", run=last, table=table.nome),
                advise(
                    _("Load again with --context Total."), _("Load again with a Total run."), "run", context="Total"
                ),
            )
    return commits


def _still_stands(table: Snapshot, run: int) -> bool:
    """Whether what the run changed there has been neither taken back nor erased."""
    last = next((commit for commit in history(table) if run in (commit.undoes, commit.job_id)), None)
    return last is None or (last.job_id == run and changed_rows(table, last))
