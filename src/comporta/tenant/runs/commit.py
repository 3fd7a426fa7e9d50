"""The one door to a table: every change to one is committed here."""

import logging
from typing import Literal, NamedTuple

from comporta.api.records import RunRecord, RunWarning
from comporta.catalog.leases import Holder
from comporta.catalog.runs.records import Intent, Lineage
from comporta.columnar.runtime import Runtime
from comporta.model.errors import ComportaError, explain
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.model.refs import history_id, is_history, owner_id
from comporta.model.resources import Table
from comporta.tenant.runs.record import HeldRun
from comporta.tenant.state import TenantState
from comporta.tenant.tables import states
from comporta.warehouse.changes import ChangeSet, Planner
from comporta.warehouse.commit import commit
from comporta.warehouse.gate import check_arithmetic
from comporta.warehouse.plans.compaction import SMALL_FILES, crowded, plan_compaction
from comporta.warehouse.snapshot import StaleSnapshotError
from comporta.warehouse.wall_times import as_stored

Chore = Literal["truncate", "compaction", "publish", "erasure"]
"""A change that is no run, and so has no record, brake or checks."""


class Ending(NamedTuple):
    """A run that has passed the gate, with the record and lineage to save once its changes are committed."""

    run: HeldRun
    record: RunRecord
    lineage: Lineage | None


def commit_changes(
    holder: Holder, changes: list[ChangeSet], cause: Ending | Chore, tenant: TenantState
) -> dict[int, int]:
    """Commits the changes, and brings their tables' histories up to date. Gives each changed table's new version.

    The caller holds the tables. After a StaleSnapshotError, none has changed.
    """
    tables = [change.snapshot.table for change in changes]
    # Also before, so that a history which was just turned on, or given other columns, has the rows that are leaving.
    stopped = {id: _followed(tenant, holder, id) for id in tables}
    versions = _commit_all(tenant, holder, changes, cause)
    stopped |= {id: _followed(tenant, holder, id) for id in versions}
    warnings = [each for each in stopped.values() if each]
    for change in changes:
        if table := states.kept_history(tenant, change.snapshot.table):
            warnings += states.unknown_columns(table, change.result)
    if isinstance(cause, Ending):
        cause.run.late_warnings = warnings
    else:
        for warning in warnings:
            logging.getLogger("comporta").warning("%s", warning.message)
    return versions


def catch_up(tenant: TenantState, holder: Holder, id: int) -> None:
    """Brings the history of a table that the caller holds up to date, if it keeps one."""
    if (table := states.kept_history(tenant, id)) is None:
        return
    runtime = Runtime(tenant.catalog.zone, holder.scratch, holder.cancellation)

    def planner(of: int) -> Planner:
        return Planner(tenant.snapshot(of), runtime, tenant.storage.staging(holder.name))

    last = None
    for last, note in states.steps(tenant, table, tenant.snapshot(id), planner):
        stored = _as_stored(tenant, holder, last)
        holder.confirm()
        # Even with no file, since the note is what moves the history on.
        commit(stored, f"{holder.name}-history", note)
    if last and crowded(last.result, SMALL_FILES, Planner(last.snapshot, runtime, tenant.storage.staging(holder.name))):
        merged = plan_compaction(planner(history_id(id)), SMALL_FILES, divide=False)
        _commit_all(tenant, holder, [merged], "compaction")


def _followed(tenant: TenantState, holder: Holder, id: int) -> RunWarning | None:
    """A history's failure must not fail the change that it follows."""
    try:
        catch_up(tenant, holder, id)
    except Exception as error:
        logging.getLogger("comporta").debug("the history of table:%s stopped", id, exc_info=True)
        failure = explain(error)
        text = (
            _("the history of table:{id} is behind: {reason}")
            + " "
            + advise(_("The next run or 'table maintain' tries again."), _("The next run tries again."))
        )
        reason = sentences(failure.cause, failure.advice)
        return RunWarning(code="history-behind", message=text.format(id=id, reason=reason))
    return None


def _as_stored(tenant: TenantState, holder: Holder, change: ChangeSet) -> ChangeSet:
    table = tenant.resources().find(Table, owner_id(change.snapshot.table))
    as_timestamp = table.wall_times == "timestamp" if table else bool(change.snapshot.rows.in_utc)
    return as_stored(change, as_timestamp, lambda: tenant.storage.staging(holder.name))


def _commit_all(tenant: TenantState, holder: Holder, changes: list[ChangeSet], cause: Ending | Chore) -> dict[int, int]:
    """Confirms the lease, writes a run's record ahead, and commits."""
    pending = [change for change in changes if not change.is_empty]
    stored = [_as_stored(tenant, holder, change) for change in pending]
    # The last chance to cancel: past here, stopping would leave some tables old and some new.
    holder.cancellation.check()
    if not pending:
        return {}
    holder.confirm()
    if isinstance(cause, Ending):
        _write_ahead(cause, pending)
        token = holder.name
        note = cause.record.model_dump(include={"action", "job_id", "flow_id", "agent_id", "undoes"}, exclude_none=True)
    else:
        for change in pending:
            check_arithmetic(change)
        # Recovery must not take a chore's commit for that of the holder's run.
        token, note = f"{holder.name}-{cause}", {"action": cause}
    versions: dict[int, int] = {}
    for change in stored:
        mark = states.mark_note(change.snapshot) if is_history(change.snapshot.table) else {}
        try:
            versions[change.snapshot.table] = commit(change, token, note | mark)
        except StaleSnapshotError as error:
            if versions:
                raise ComportaError(error.cause, error.advice) from error
            raise
    return versions


def _write_ahead(ending: Ending, changes: list[ChangeSet]) -> None:
    """Stores how the run will end, so that recovery can close its record if it is killed among its commits."""
    planned_on = {change.snapshot.table: change.snapshot.version for change in changes}
    record = ending.record.model_copy(update={"samples": []})
    ending.run.intent = Intent(record=record, planned_on=planned_on, lineage=ending.lineage)
    ending.run.write_record()
