"""When a table's upkeep runs."""

from datetime import UTC, datetime, timedelta

from comporta.api.records import Upkeep
from comporta.catalog.leases import Holder
from comporta.model.resources import Table
from comporta.tenant.runs.record import close_killed_runs
from comporta.tenant.state import TenantState
from comporta.warehouse.changes import Planner
from comporta.warehouse.commit import commit
from comporta.warehouse.gate import check_arithmetic
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.upkeep import SMALL_FILES, compaction, crowded, vacuum

_LONGEST_BETWEEN_VACUUMS = timedelta(hours=6)


def is_due(tenant: TenantState, planner: Planner, table: Table, rows: RowSet) -> bool:
    return bool(crowded(rows, SMALL_FILES, planner)) or _vacuum_is_due(tenant, planner.snapshot.table, table)


def _vacuum_is_due(tenant: TenantState, id: int, table: Table) -> bool:
    return datetime.now(UTC) - tenant.catalog.vacuums.last(id) > min(table.kept_for / 4, _LONGEST_BETWEEN_VACUUMS)


def keep_up(tenant: TenantState, planner: Planner, table: Table, holder: Holder, asked: bool) -> Upkeep:
    """The caller holds the table. Unless `asked`, only what is due is done."""
    id = planner.snapshot.table
    merged = compaction(planner, 2 if asked else SMALL_FILES, divide=asked)
    if not merged.is_empty:
        check_arithmetic(merged)
        commit(merged, f"{holder.name}-compaction", {"action": "compaction"})
    deleted = freed = 0
    if asked or _vacuum_is_due(tenant, id, table):
        # A killed run's fate is read from the log, so it is settled before the log is cut.
        close_killed_runs(tenant)
        now = datetime.now(UTC)
        deleted, freed = vacuum(tenant.snapshot(id), now - table.kept_for)
        tenant.catalog.vacuums.note(id, now)
    return Upkeep(
        files_merged=len(merged.remove), files_written=len(merged.add), files_deleted=deleted, bytes_freed=freed
    )
