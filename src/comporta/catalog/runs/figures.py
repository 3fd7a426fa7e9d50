"""Totals for monitoring, updated as each run is closed so that reading them is cheap."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from comporta.api.records import RunRecord
from comporta.catalog.database import Database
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


def _keyed(table: sa.Table) -> sa.ColumnElement[bool]:
    tenant, key = table.primary_key
    return sa.and_(tenant == sa.bindparam("tenant"), key == sa.bindparam("key"))


# Every run uses them, so they are built once.
_STATE = freshness.select().where(_keyed(freshness))
_WRITES = {table: (table.update().where(_keyed(table)), table.insert()) for table in (freshness, last_runs)}
_COUNT = run_counts.update().where(_keyed(run_counts)).values(runs=run_counts.c.runs + 1)


@dataclass(frozen=True)
class Figures:
    database: Database
    tenant: int

    def tables(self) -> dict[int, TableState]:
        return {id: TableState(*rest) for id, *rest in self._rows(freshness, "table_id", *TableState._fields)}

    def last_runs(self) -> dict[int, LastRun]:
        """The last run of each flow, not counting dry runs and verifies."""
        return {id: LastRun(*rest) for id, *rest in self._rows(last_runs, "flow_id", *LastRun._fields)}

    def closed_runs(self) -> dict[str, int]:
        """Counts the closed runs by status."""
        return dict(self._rows(run_counts, "status", "runs"))

    def note_change(self, table: int, version: int, rows: int) -> None:
        """Records a commit made outside any run. The caller holds the table's lease."""
        now = datetime.now(UTC)
        with self.database.write() as connection:
            _put(connection, freshness, self.tenant, table, changed_when=now, rows=rows, version=version, noted_at=now)

    def _rows(self, table: sa.Table, *columns: str) -> list[Any]:
        query = sa.select(*(table.c[name] for name in columns)).where(table.c.tenant_id == self.tenant)
        return list(self.database.rows(query))


def note_run(connection: sa.Connection, tenant: int, record: RunRecord) -> None:
    """Updates the totals, in the transaction that closes the run."""
    if not connection.execute(_COUNT, {"tenant": tenant, "key": record.status}).rowcount:
        connection.execute(run_counts.insert().values(tenant_id=tenant, status=record.status, runs=1))
    if record.dry_run or record.action == "verify":
        return
    at = record.finished_when or datetime.now(UTC)
    last = LastRun(record.status, at, record.duration or 0)
    _put(connection, last_runs, tenant, record.flow_id, **last._asdict())
    for table in record.tables:
        known = connection.execute(_STATE, {"tenant": tenant, "key": table.id}).first()
        values: dict[str, Any] = {"noted_at": at}
        # The rows that a publish copies may be of any age.
        if record.success and record.action == "load" and record.context != "Publish":
            values |= {"loaded_when": at, "loaded_by": record.job_id}
        # A killed run is closed late, maybe after another has changed the table.
        if not (known and known.noted_at > record.started_when and (known.version or 0) > (table.version or 0)):
            values |= {"rows": table.rows, "version": table.version}
            if table.inserted or table.updated or table.deleted:
                values["changed_when"] = at
        _put(connection, freshness, tenant, table.id, **values)


def _put(connection: sa.Connection, table: sa.Table, tenant: int, key: int, **values: Any) -> None:
    update, insert = _WRITES[table]
    if not connection.execute(update, {"tenant": tenant, "key": key, **values}).rowcount:
        connection.execute(insert, dict(zip(table.primary_key.columns.keys(), (tenant, key), strict=True)) | values)
