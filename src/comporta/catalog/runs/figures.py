"""Totals for monitoring, updated as each run is closed so that reading them is cheap."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from comporta.api.records import RunRecord
from comporta.catalog.database import TenantStore, upsert
from comporta.catalog.schema.alerts import freshness, last_runs, run_counts


class TableState(NamedTuple):
    loaded_when: datetime | None = None
    loaded_by: int | None = None
    changed_when: datetime | None = None
    rows: int | None = None


class LastRun(NamedTuple):
    status: str
    finished_at: datetime
    duration: int


# Every run uses them, so they are built once.
_STATE = freshness.select().filter_by(tenant_id=sa.bindparam("tenant"), table_id=sa.bindparam("table"))
_COUNT = run_counts.update().filter_by(tenant_id=sa.bindparam("tenant"), status=sa.bindparam("ended"))
_COUNT = _COUNT.values(runs=run_counts.c.runs + 1)


class Figures(TenantStore):
    def tables(self) -> dict[int, TableState]:
        return {id: TableState(*rest) for id, *rest in self._columns(freshness, "table_id", *TableState._fields)}

    def last_runs(self) -> dict[int, LastRun]:
        """The last run of each flow, not counting dry runs and verifies."""
        return {id: LastRun(*rest) for id, *rest in self._columns(last_runs, "flow_id", *LastRun._fields)}

    def closed_runs(self) -> dict[str, int]:
        """Counts the closed runs by status."""
        return dict(self._columns(run_counts, "status", "runs"))

    def note_change(self, table: int, version: int, rows: int) -> None:
        """Records a commit made outside any run. The caller holds the table's lease."""
        now = datetime.now(UTC)
        values = {"changed_when": now, "rows": rows, "version": version, "noted_at": now}
        with self.database.write() as connection:
            upsert(connection, freshness, tenant_id=self.tenant, table_id=table, **values)

    def _columns(self, table: sa.Table, *columns: str) -> list[Any]:
        query = sa.select(*(table.c[name] for name in columns)).where(table.c.tenant_id == self.tenant)
        return list(self.database.rows(query))


def is_load(record: RunRecord) -> bool:
    """Whether the run counts as its tables' last load. The rows that a publish copies may be of any age."""
    return record.success and record.action == "load" and record.context != "Publish"


def note_run(connection: sa.Connection, tenant: int, record: RunRecord) -> None:
    """Updates the totals, in the transaction that closes the run."""
    if not connection.execute(_COUNT, {"tenant": tenant, "ended": record.status}).rowcount:
        connection.execute(run_counts.insert().values(tenant_id=tenant, status=record.status, runs=1))
    if record.dry_run or record.action == "verify":
        return
    at = record.finished_when or datetime.now(UTC)
    last = LastRun(record.status, at, record.duration or 0)
    upsert(connection, last_runs, tenant_id=tenant, flow_id=record.flow_id, **last._asdict())
    for table in record.tables:
        known = connection.execute(_STATE, {"tenant": tenant, "table": table.id}).first()
        values: dict[str, Any] = {"noted_at": at}
        if is_load(record):
            values |= {"loaded_when": at, "loaded_by": record.job_id}
        # A killed run is closed late, maybe after another has changed the table.
        if not (known and known.noted_at > record.started_when and (known.version or 0) > (table.version or 0)):
            values |= {"rows": table.rows, "version": table.version}
            if table.changed_rows:
                values["changed_when"] = at
        upsert(connection, freshness, tenant_id=tenant, table_id=table.id, **values)
