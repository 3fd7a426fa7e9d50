"""SQL over a tenant's tables, which go by their names."""

import re

from comporta.api.jobs import Rows
from comporta.api.records import RunWarning
from comporta.api.runs import Watch
from comporta.columnar.json_rows import first_rows
from comporta.columnar.outputs import node_output
from comporta.columnar.stream import Stream, find_column, quote_name
from comporta.model.errors import ComportaError, NotFoundError, SourceError, UsageError
from comporta.model.i18n import _
from comporta.model.resources import Table
from comporta.model.sql.tokens import DUCKDB, scan
from comporta.tenant.state import TenantState
from comporta.tenant.tables.read import Take, rows_as_of
from comporta.warehouse.read import query_tables


def sql(
    tenant: TenantState, query: str, limit: int | None, watch: Watch, as_of: int | None, take: Take = first_rows
) -> Rows:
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
