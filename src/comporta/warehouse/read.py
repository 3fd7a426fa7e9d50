"""Reads tables for people and for flows: by SQL, or by a condition."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa

from comporta.api.files import STAMPS
from comporta.api.host import TableRead
from comporta.columnar.stream import Stream, require_column
from comporta.columnar.types import data_fields
from comporta.columnar.workbench import Workbench
from comporta.model.errors import NotFoundError, SourceError
from comporta.model.i18n import _, number
from comporta.warehouse.conditions import meeting
from comporta.warehouse.rowset import RowSet, damaged
from comporta.warehouse.storage import lost_file


@contextmanager
def selected(rows: RowSet, read: TableRead, bench: Workbench, log: Callable[[str], None]) -> Iterator[Stream]:
    """Without the stamps."""
    if not rows.schema.names:
        raise NotFoundError(_("table:{id} has never been loaded.", id=read.table_id), _("Run its flow first."))
    names = [require_column(name, rows.data_columns, "Columns") for name in read.columns] or rows.data_columns
    if read.sql is not None:
        visible = rows.read_as(pa.schema([rows.schema.field(name) for name in dict.fromkeys(names)]))
        with query_tables(read.sql, {"input": visible}, None, bench) as stream:
            yield stream
        return
    found = meeting(rows, read.where, bench) if read.where else rows
    facts = {"count": number(len(found.parts)), "all": number(len(rows.parts)), "id": read.table_id}
    log(_("Files of table:{id} with rows to read: {count} of {all}.", **facts))
    yield found.stream(list(dict.fromkeys(names)))


@contextmanager
def query_tables(
    sql: str, tables: Mapping[str, RowSet], limit: int | None, bench: Workbench, seconds: int | None = None
) -> Iterator[Stream]:
    """The query sees these tables and no file. It sees the stamps only if it names one."""
    from pyarrow import dataset

    from comporta.warehouse.confinement import beyond_the_tables, confine, time_limited

    try:
        with time_limited(seconds, bench) as timed, timed.duckdb() as duck:
            confine(duck, sql, bench)
            for name, rows in tables.items():
                stamped = any(stamp in sql.casefold() for stamp in STAMPS)
                schema = rows.schema if stamped else pa.schema(data_fields(rows.schema))
                if lost := lost_file(rows.filesystem, rows.files):
                    raise damaged(lost)
                duck.attach(name, dataset.dataset(list(rows.parts), schema, "parquet", rows.filesystem))
            yield duck.stream(sql, limit and limit + 1, exact_quotients=True)
    except SourceError as error:
        if error.cause.startswith("Permission Error"):
            raise beyond_the_tables(_("reading files")) from None
        error.cause = error.cause.replace(str(bench.scratch), "…")
        raise
