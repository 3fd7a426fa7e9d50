"""Reads a tenant's tables, as they are now or as of a run."""

from collections.abc import Callable
from datetime import tzinfo
from itertools import islice

import pyarrow as pa

from comporta.api.jobs import Rows
from comporta.api.records import Commit
from comporta.columnar.json_rows import first_rows
from comporta.columnar.stream import Stream
from comporta.columnar.types import columns_of
from comporta.model.errors import NotFoundError
from comporta.model.i18n import _
from comporta.model.resources import Table
from comporta.model.values import Body
from comporta.tenant.state import TenantState
from comporta.warehouse.history import commits
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.snapshot import earlier_snapshot, no_longer_kept

Take = Callable[[Stream, int | None, tzinfo], Rows]
"""Takes up to so many rows of a stream, as `first_rows` does."""


def describe_table(tenant: TenantState, id: int) -> Body:
    snapshot = tenant.snapshot(id)
    stored = {
        "version": snapshot.version,
        "rows": len(snapshot.rows),
        "columns": [column.as_json() for column in columns_of(snapshot.schema)],
    }
    return {"location": tenant.storage.location(id), "_stored": stored}


def rows_as_of(tenant: TenantState, id: int, run: int | None) -> RowSet:
    """The table as it stood when that run, of any flow, ended; without one, as it is."""
    tenant.resources().get(Table, id)
    now = tenant.snapshot(id)
    if run is None:
        return now.rows
    record = tenant.catalog.history.find(run)
    if record is None or record.finished_when is None:
        raise NotFoundError(_("no run {id} has ended.", id=run), _("See the runs with: comporta table history"))
    version = next((table.version for table in record.tables if table.id == id), None)
    oldest = 0
    for each in commits(now) if version is None else ():
        oldest = each.version
        if each.at <= record.finished_when:
            version = each.version
            break
    if version is None and oldest > 0:
        raise no_longer_kept(id)
    return earlier_snapshot(now, version).rows if version is not None else now.rows.none()


def read_table(tenant: TenantState, id: int, as_of: int | None) -> pa.RecordBatchReader:
    rows = rows_as_of(tenant, id, as_of)
    stream = rows.stream(rows.data_columns)
    return pa.RecordBatchReader.from_batches(stream.schema, stream.batches)


def preview_table(tenant: TenantState, id: int, limit: int, as_of: int | None, take: Take = first_rows) -> Rows:
    rows = rows_as_of(tenant, id, as_of)
    shown = take(rows.stream(rows.data_columns), limit, tenant.catalog.zone)
    return shown.model_copy(update={"row_count": len(rows)})


def history(tenant: TenantState, id: int, limit: int) -> list[Commit]:
    tenant.resources().get(Table, id)
    return list(islice((each for each in commits(tenant.snapshot(id)) if each.action != "schema"), limit))
