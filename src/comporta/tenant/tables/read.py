"""Reads a tenant's tables, by id or with SQL, as they are now or as of a run."""

import re
from collections.abc import Callable
from datetime import tzinfo
from itertools import islice

import pyarrow as pa

from comporta.api.jobs import Rows
from comporta.api.records import Commit, RunWarning
from comporta.api.runs import Watch
from comporta.columnar.json_rows import first_rows
from comporta.columnar.outputs import node_output
from comporta.columnar.stream import Stream, find_column, quote_name
from comporta.columnar.types import columns_of
from comporta.model.errors import ComportaError, NotFoundError, SourceError, UsageError
from comporta.model.i18n import _
from comporta.model.resources import Table
from comporta.model.sql.tokens import DUCKDB, scan
from comporta.model.values import Body
from comporta.tenant.state import TenantState
from comporta.warehouse.history import commits
from comporta.warehouse.read import query_tables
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


def sql(
    tenant: TenantState, query: str, limit: int | None, watch: Watch, as_of: int | None, take: Take = first_rows
) -> Rows:
    """Runs a user's query, in which tables go by their names."""
    tables = tenant.resources().all(Table)
    words = {token.text.casefold() for token in scan(query, DUCKDB, ())}
    lists_tables = words & {"show", "information_schema", "duckdb_views", "duckdb_columns"}
    named: dict[str, list[int]] = {}
    for id, table in tables.items():
        for name in (table.nome, f"table:{id}"):
            if {name.casefold(), quote_name(name).casefold()} & words or (lists_tables and name == table.nome):
                same = next((known for known in named if known.encode().lower() == name.encode().lower()), name)
                named.setdefault(same, []).append(id)
    found = {name: rows_as_of(tenant, ids[0], as_of) for name, ids in named.items() if len(ids) == 1}
    loaded = {name: rows for name, rows in found.items() if rows.schema.names}
    try:
        with (
            tenant.work(watch.cancellation) as (_holder, runtime),
            query_tables(query, loaded, limit, runtime, "user") as stream,
        ):
            warnings: list[RunWarning] = []
            stream = node_output(
                _distinct_names(stream), False, lambda code, text: warnings.append(RunWarning(code=code, message=text))
            )
            return take(stream, limit, runtime.zone).model_copy(update={"warnings": warnings})
    except SourceError as error:
        if (missing := re.search(r'Table with name "?(.+?)"? does not exist', error.cause)) is None:
            raise
        raise _missing_table(missing[1], tables, named) from None


def _distinct_names(stream: Stream) -> Stream:
    """A row in JSON cannot hold one name twice."""
    names: list[str] = []
    for name in stream.schema.names:
        while find_column(name, names):
            name += "_"
        names.append(name)
    return stream.renamed(names)


def _missing_table(name: str, tables: dict[int, Table], named: dict[str, list[int]]) -> ComportaError:
    match named.get(find_column(name, named) or name):
        case None:
            names = ", ".join(sorted(table.nome for table in tables.values())) or "-"
            return NotFoundError(_("no table is called {name}.", name=name), _("The tables are {names}.", names=names))
        case [id]:
            return NotFoundError(_("{name} has not been loaded yet.", name=tables[id].nome), _("Run its flow first."))
        case ids:
            names = ", ".join(f'"table:{id}"' for id in ids)
            cause = _("several tables are called {name}.", name=tables[ids[0]].nome)
            return UsageError(cause, _("Write one of {names}.", names=names))
