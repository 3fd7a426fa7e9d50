"""Reading and emptying a tenant's tables."""

from comporta.api.jobs import Rows
from comporta.api.records import RunWarning
from comporta.api.tenant import Progress, Watch
from comporta.columnar.json_rows import first_rows
from comporta.columnar.stream import Stream, find_column, quote_name
from comporta.columnar.types import columns_of
from comporta.engine.outputs import node_output
from comporta.model.errors import ComportaError, NotFoundError, SourceError, UsageError
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resources import Table
from comporta.model.sql_tokens import DUCKDB, tokens
from comporta.model.values import Body
from comporta.tenant.estate import Estate
from comporta.warehouse.changes import Planner
from comporta.warehouse.commit import commit
from comporta.warehouse.gate import check_change
from comporta.warehouse.plan_load import plan_truncate
from comporta.warehouse.read import query_tables, read_table


def describe_table(estate: Estate, id: int) -> Body:
    snapshot = estate.snapshot(id)
    stored = {
        "version": snapshot.version,
        "rows": len(snapshot.rows),
        "columns": [column.as_json() for column in columns_of(snapshot.schema)],
    }
    return {"location": estate.storage.location(id), "_stored": stored}


def table_rows(estate: Estate, id: int) -> Stream:
    estate.resources().get(Table, id)
    return read_table(estate.snapshot(id))


def preview_table(estate: Estate, id: int, limit: int) -> Rows:
    estate.resources().get(Table, id)
    snapshot = estate.snapshot(id)
    rows = first_rows(read_table(snapshot), limit, estate.catalog.zone)
    return rows.model_copy(update={"row_count": len(snapshot.rows)})


def truncate(estate: Estate, id: int, watch: Watch) -> int:
    resources = estate.resources()
    resources.get(Table, id)

    def waiting(_lease: str) -> None:
        watch.progress(Progress(step="waiting"))

    with (
        estate.work(watch.cancellation) as (holder, bench),
        holder.hold([Ref("flow", flow) for flow in resources.writers(id)], waiting),
        holder.hold([Ref("table", id)], waiting),
    ):
        snapshot = estate.snapshot(id)
        if snapshot.rows:
            try:
                change = plan_truncate(Planner(snapshot, bench, estate.storage.staging(holder.name)))
                check_change(change)
                watch.cancellation.check()
                commit(change, holder.name, {"action": "truncate"})
            finally:
                estate.storage.clear_staging(holder.name)
        return len(snapshot.rows)


def sql(estate: Estate, query: str, limit: int | None, watch: Watch) -> Rows:
    tables = estate.resources().all(Table)
    words = {token.text.casefold() for token in tokens(query, DUCKDB, ())}
    lists_tables = words & {"show", "information_schema", "duckdb_views", "duckdb_columns"}
    named: dict[str, list[int]] = {}
    for id, table in tables.items():
        for name in (table.nome, f"table:{id}"):
            if {name.casefold(), quote_name(name).casefold()} & words or (lists_tables and name == table.nome):
                same = next((known for known in named if known.encode().lower() == name.encode().lower()), name)
                named.setdefault(same, []).append(id)
    snapshots = {name: estate.snapshot(ids[0]) for name, ids in named.items() if len(ids) == 1}
    loaded = {name: snapshot for name, snapshot in snapshots.items() if snapshot.delta}
    try:
        with estate.work(watch.cancellation) as (_holder, bench), query_tables(query, loaded, limit, bench) as stream:
            warnings: list[RunWarning] = []
            stream = node_output(
                _distinct_names(stream), False, lambda code, text: warnings.append(RunWarning(code=code, message=text))
            )
            return first_rows(stream, limit, bench.zone).model_copy(update={"warnings": warnings})
    except SourceError as error:
        if "Table with name" not in error.cause:
            raise
        raise _missing_table(error, tables, {name: ids for name, ids in named.items() if name not in loaded}) from None


def _distinct_names(stream: Stream) -> Stream:
    """A row in JSON cannot hold one name twice."""
    names: list[str] = []
    for name in stream.schema.names:
        while find_column(name, names):
            name += "_"
        names.append(name)
    return stream.renamed(names)


def _missing_table(error: SourceError, tables: dict[int, Table], unusable: dict[str, list[int]]) -> ComportaError:
    for ids in unusable.values():
        name = tables[ids[0]].nome
        if len(ids) > 1:
            names = ", ".join(f'"table:{id}"' for id in ids)
            return UsageError(
                _("several tables are called {name}.", name=name), _("Write one of {names}.", names=names)
            )
        return NotFoundError(_("{name} has not been loaded yet.", name=name), _("Run its flow first."))
    names = ", ".join(sorted(table.nome for table in tables.values())) or "-"
    return NotFoundError(error.cause.partition("\n")[0], _("The tables are {names}.", names=names))
