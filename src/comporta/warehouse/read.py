"""Reads tables for people and for flows: by SQL, or by a condition."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from comporta.api.files import STAMPS
from comporta.api.host import TableRead
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, require_column
from comporta.model.disk import writing_to
from comporta.model.errors import NotFoundError
from comporta.model.i18n import _, number
from comporta.warehouse.conditions import meeting
from comporta.warehouse.queries.askers import Asker
from comporta.warehouse.rowset import RowSet, damaged
from comporta.warehouse.storage import lost_file
from comporta.warehouse.vectors import damaged_vector

if TYPE_CHECKING:
    from comporta.warehouse.views import View


@contextmanager
def selected(
    rows: RowSet, read: TableRead, runtime: Runtime, log: Callable[[str], None], asker: Asker = "load"
) -> Iterator[Stream]:
    """The rows and columns that a node asks of a table, without the stamps unless it wants them."""
    if not rows.schema.names:
        raise NotFoundError(_("table:{id} has never been loaded.", id=read.table_id), _("Run its flow first."))
    shown = rows.schema.names if read.stamps else rows.data_columns
    names = [require_column(name, shown, "Columns") for name in read.columns] or shown
    if read.sql is not None:
        visible = rows.read_as(pa.schema([rows.schema.field(name) for name in dict.fromkeys(names)]))
        with queried(read.sql, {"input": visible}, None, runtime, asker) as stream:
            yield stream
        return
    found = meeting(rows, read.where, runtime) if read.where else rows
    facts = {"count": number(len(found.parts)), "all": number(len(rows.parts)), "id": read.table_id}
    if not read.names:
        log(_("Files of table:{id} with rows to read: {count} of {all}.", **facts))
    yield found.stream(list(dict.fromkeys(names)))


@contextmanager
def queried(
    sql: str, tables: Mapping[str, RowSet], limit: int | None, runtime: Runtime, asker: Asker
) -> Iterator[Stream]:
    """Runs a node's query."""
    with query_tables(sql, tables, limit, runtime, asker) as stream:
        if not (runtime.served and asker == "load"):
            yield stream
            return
        # A load may take hours over its rows, and must not hold a worker meanwhile.
        _save(stream, path := runtime.scratch / "rows.arrow")
    with pa.OSFile(str(path)) as file:
        yield Stream(stream.schema, iter(pa.ipc.open_stream(file)))


def _save(stream: Stream, path: Path) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with (
        writing_to(path.parent),
        pa.OSFile(str(path), "wb") as file,
        pa.ipc.new_stream(file, stream.schema, options=options) as writer,
    ):
        for batch in stream.batches:
            writer.write_batch(batch)


@contextmanager
def query_tables(
    sql: str,
    tables: Mapping[str, "RowSet | View"],
    limit: int | None,
    runtime: Runtime,
    asker: Asker,
    seconds: int | None = None,
) -> Iterator[Stream]:
    """Runs a query that sees these tables and no file. It sees the stamps only if it names one.

    On a server it runs in a worker, which always has a time limit. Elsewhere it has one if `seconds` are given.
    """
    from comporta.warehouse.queries.protocol import Query
    from comporta.warehouse.views import View

    stamped, given, filesystem = any(stamp in sql.casefold() for stamp in STAMPS), {}, None
    for name, table in tables.items():
        view = table if isinstance(table, View) else View(table)
        filesystem, files = view.rows.filesystem, view.rows.files
        if lost := lost_file(filesystem, files) or damaged_vector(filesystem, files):
            raise damaged(lost.replace(runtime.served.removeprefix("s3://"), "…") if runtime.served else lost)
        given[name] = view.for_query(stamped)
    query = Query(sql=sql, tables=given, limit=limit and limit + 1)
    if runtime.served:
        from comporta.warehouse.queries.pool import run_in_worker

        with run_in_worker(query, asker, runtime) as stream:
            yield stream
    else:
        from comporta.warehouse.queries.limits import time_limited
        from comporta.warehouse.queries.query import run_query

        with time_limited(seconds, runtime) as timed, timed.duckdb() as duck:
            yield run_query(query, duck, filesystem, runtime.scratch)
