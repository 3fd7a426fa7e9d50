"""Reads a tenant's tables, by id or with SQL, as they are now or as of a run."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import tzinfo
from itertools import islice
from typing import Any

import pyarrow as pa

from comporta.api.jobs import Rows
from comporta.api.records import Commit, RunWarning
from comporta.api.runs import Watch
from comporta.columnar.json_rows import first_rows
from comporta.columnar.outputs import node_output
from comporta.columnar.stream import Stream, find_column, mapped, quote_name
from comporta.columnar.types import columns_of, data_fields
from comporta.model.errors import ComportaError, NotAllowedError, NotFoundError, SourceError, UsageError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.refs import history_id, is_history, owner_id
from comporta.model.resources import Table
from comporta.model.sql.tokens import DUCKDB, scan
from comporta.model.values import Body
from comporta.tenant.retention.gone import refuse_if_deleted
from comporta.tenant.state import TenantState
from comporta.tenant.tables.access import may_read, require_readable, view_over
from comporta.tenant.tables.earlier import earlier_rows
from comporta.tenant.tables.rules import acting_as, has_every_row, ruled_sources
from comporta.warehouse.history import commits
from comporta.warehouse.read import query_tables
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.snapshot import no_longer_kept
from comporta.warehouse.states import states_at
from comporta.warehouse.views import View, unappliable

Take = Callable[[Stream, int | None, tzinfo], Rows]
"""Takes up to so many rows of a stream, as `first_rows` does."""


def describe_table(tenant: TenantState, id: int) -> Body:
    snapshot = tenant.snapshot(id)
    schema = _view(tenant, id, snapshot.rows).schema if may_read(tenant, id) else pa.schema([])
    stored: Body = {
        "version": snapshot.version,
        "rows": len(snapshot.rows) if has_every_row(tenant, id) else None,
        "columns": [column.as_json() for column in columns_of(schema)],
    }
    if (sources := ruled_sources(tenant.as_it_stands(), id)) not in ([], [owner_id(id)]):
        stored["closedBy"] = sources
    described: Body = {"location": tenant.storage.location(id), "_stored": stored}
    if history := tenant.resources().readable_tables.get(own := history_id(id)):
        described["_history"] = {"id": own, "nome": history.nome, "location": tenant.storage.location(own)}
    return described


def describe_history(tenant: TenantState, id: int) -> Body:
    return {
        "id": id,
        "nome": tenant.resources().get(Table, id).nome,
        "_historyOf": owner_id(id),
        **describe_table(tenant, id),
    }


def _view(tenant: TenantState, id: int, rows: RowSet) -> View:
    """Earlier rows too are judged by today's rules and lookup tables, so that access which was taken away is gone."""
    return view_over(tenant, id, rows, lambda other: tenant.snapshot(other).rows)


def _view_as_of(tenant: TenantState, id: int, run: int | None, user: str | None, held: ExitStack) -> View:
    require_readable(reader := acting_as(tenant, user), id)
    return replace(_view(reader, id, _rows_as_of(tenant, id, run, held)), explains=tenant.by_admin)


def _rows_as_of(tenant: TenantState, id: int, run: int | None, held: ExitStack) -> RowSet:
    """The table as it stood when that run, of any flow, ended; without one, as it is."""
    tenant.resources().get(Table, id)
    now = tenant.snapshot(id)
    if run is None:
        return now.rows
    if (record := tenant.catalog.history.find(run)) is None:
        refuse_if_deleted(tenant, run)
    if record is None or record.finished_when is None:
        raise NotFoundError(
            _("no run {id} has ended.", id=run),
            advise(_("See the runs with: comporta table history"), _("The table's history lists its runs.")),
        )
    if is_history(id):
        holder, _runtime = held.enter_context(tenant.work())
        with tenant.storage.reaching():
            return states_at(
                now.rows, record.finished_when, held.enter_context(tenant.storage.staging_for(holder.name))
            )
    version = next((table.version for table in record.tables if table.id == id), None)
    oldest = 0
    for each in commits(now) if version is None else ():
        oldest = each.version
        if each.at <= record.finished_when:
            version = each.version
            break
    if version is None and oldest > 0:
        raise no_longer_kept(id)
    return earlier_rows(tenant, now, version, held) if version is not None else now.rows.none()


@contextmanager
def _shown(tenant: TenantState, view: View, limit: int | None = None) -> Iterator[Stream]:
    if view.is_whole:
        yield view.rows.stream(view.rows.data_columns)
        return
    schema = pa.schema(data_fields(view.schema))
    with tenant.work() as (_holder, runtime), query_tables("FROM t", {"t": view}, limit, runtime, "user") as stream:
        yield mapped(stream, schema, lambda batch: batch.cast(schema))


def _count(tenant: TenantState, view: View) -> int:
    if view.has_every_row:
        return len(view.rows)
    query = "SELECT count(*) FROM t"
    with tenant.work() as (_holder, runtime), query_tables(query, {"t": view}, None, runtime, "user") as stream:
        return sum(count for batch in stream.batches for count in batch.column(0).to_pylist())


@contextmanager
def reading(tenant: TenantState, id: int, as_of: int | None, user: str | None) -> Iterator[Stream]:
    """Every row that the caller sees, or that `user` does."""
    with ExitStack() as held, _shown(tenant, _view_as_of(tenant, id, as_of, user, held)) as stream:
        yield stream


def read_table(tenant: TenantState, id: int, as_of: int | None, user: str | None) -> pa.RecordBatchReader:
    def schema_and_batches() -> Iterator[Any]:
        with reading(tenant, id, as_of, user) as stream:
            yield stream.schema
            yield from stream.batches

    found = schema_and_batches()
    return pa.RecordBatchReader.from_batches(next(found), found)


def preview_table(
    tenant: TenantState, id: int, limit: int, as_of: int | None, user: str | None, take: Take = first_rows
) -> Rows:
    with ExitStack() as held:
        view = _view_as_of(tenant, id, as_of, user, held)
        with _shown(tenant, view, limit) as stream:
            shown = take(stream, limit, tenant.catalog.zone)
        return shown.model_copy(update={"row_count": _count(tenant, view)})


def history(tenant: TenantState, id: int, limit: int) -> list[Commit]:
    tenant.resources().get(Table, id)
    require_readable(tenant, id)
    found = list(islice((each for each in commits(tenant.snapshot(id)) if each.action != "schema"), limit))
    uncounted = {} if has_every_row(tenant, id) else dict.fromkeys(("inserted", "updated", "deleted", "rows"))
    caveats = tenant.catalog.history.caveats(each.job_id for each in found)
    return [each.model_copy(update={**uncounted, "caveats": caveats.get(each.job_id, [])}) for each in found]


def sql(
    tenant: TenantState,
    query: str,
    limit: int | None,
    watch: Watch,
    as_of: int | None,
    user: str | None,
    take: Take = first_rows,
) -> Rows:
    """Runs a user's query, in which tables go by their names."""
    acting_as(tenant, user)
    tables = tenant.resources().readable_tables
    words = {token.text.casefold() for token in scan(query, DUCKDB, ())}
    lists_tables = words & {"show", "information_schema", "duckdb_views", "duckdb_columns"}
    named: dict[str, list[int]] = {}
    for id, table in tables.items():
        for name in (table.nome, f"table:{id}"):
            if {name.casefold(), quote_name(name).casefold()} & words or (lists_tables and name == table.nome):
                same = next((known for known in named if known.encode().lower() == name.encode().lower()), name)
                named.setdefault(same, []).append(id)
    with ExitStack() as held:
        loaded, refusals = {}, dict[str, ComportaError]()
        for name, [id] in (each for each in named.items() if len(each[1]) == 1):
            # The word may be a column's, so a refusal waits until DuckDB misses the table.
            try:
                view = _view_as_of(tenant, id, as_of, user, held)
            except NotAllowedError as error:
                refusals[name] = error
                continue
            if view.fault:
                refusals[name] = unappliable(view.name, view.fault)
            elif view.schema.names:
                loaded[name] = view
        try:
            with (
                tenant.work(watch.cancellation) as (_holder, runtime),
                query_tables(query, loaded, limit, runtime, "user") as stream,
            ):
                warnings: list[RunWarning] = []
                stream = node_output(
                    _distinct_names(stream),
                    False,
                    lambda code, text: warnings.append(RunWarning(code=code, message=text)),
                )
                return take(stream, limit, runtime.zone).model_copy(update={"warnings": warnings})
        except SourceError as error:
            if (missing := re.search(r'Table with name "?(.+?)"? does not exist', error.cause)) is None:
                raise
            refusal = refusals.get(find_column(missing[1], refusals) or "")
            raise refusal or _missing_table(missing[1], tables, named) from None


def _distinct_names(stream: Stream) -> Stream:
    """A row in JSON cannot hold one name twice."""
    names: list[str] = []
    for name in stream.schema.names:
        while find_column(name, names):
            name += "_"
        names.append(name)
    return stream.renamed(names)


def _missing_table(name: str, tables: Mapping[int, Table], named: dict[str, list[int]]) -> ComportaError:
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
