"""Runs one query over the files of its tables, in a DuckDB session."""

import re
from base64 import b64decode
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from contextvars import Context, copy_context
from functools import cache, partial
from itertools import accumulate
from operator import call
from pathlib import Path
from threading import Lock
from types import SimpleNamespace
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
from pyarrow import dataset

from comporta.columnar.ahead import map_ahead
from comporta.columnar.duck import Duck
from comporta.columnar.runtime import Runtime
from comporta.columnar.scans import Scanned, is_over, needed_fields
from comporta.columnar.stream import Stream, quote_name
from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import DataError, RefusedError, SourceError, UsageError
from comporta.model.sql.row_conditions import STORED
from comporta.model.sql.tokens import DUCKDB, without_terminator
from comporta.warehouse.queries.limits import limit_spill
from comporta.warehouse.queries.protocol import Query, QueryTable
from comporta.warehouse.vectors import live_mask, split
from comporta.warehouse.views import unappliable

_FOOTERS_AT_ONCE = 8
"""On S3, most of the time for one is waiting."""
_KEY = re.compile(r"[0-9a-f]{16,}")


def run_query(query: Query, duck: Duck, filesystem: Any, scratch: Path, at_once: int = 1) -> Stream:
    """Starts the query. `at_once` queries may be spilling."""
    limit_spill(duck, scratch, at_once)
    is_ruled = any(table.select for table in query.tables.values())
    zone = duck.rows("SELECT current_setting('TimeZone')")[0][0] if is_ruled else "UTC"
    duck.lock(scope="tables")
    for name, table in query.tables.items():
        attach(duck, name, table, filesystem, Runtime(ZoneInfo(zone), scratch, duck.cancellation))
    return duck.stream(without_terminator(query.sql, DUCKDB), query.limit, exact_quotients=True)


def attach(duck: Duck, name: str, table: QueryTable, filesystem: Any, runtime: Runtime) -> None:
    """Makes what the asker may see of a table one of this name. `runtime` has the tenant's time zone.

    Its rules run in a DuckDB of their own. In the asker's, the optimizer could test the asker's conditions on hidden
    rows, and the asker could name the stored rows or read the rules' SQL.
    """
    if table.select is None:
        duck.attach(name, _files(table, filesystem))
        return
    shown = Scanned([], _schema(table.shown), dataset.ParquetFileFormat(), filesystem)
    # DuckDB's threads lack this one's context, which has the asker's language.
    scans, context = duck.results.enter_context(ExitStack()), copy_context()

    def scan(wanted: pa.Schema, filter: Any) -> Iterator[pa.RecordBatch]:
        return duck.watched(
            _closed_with(scans, _shown_rows(table, wanted, filter, filesystem, runtime), context.copy())
        )

    shown.scan = scan
    duck.attach(name, shown)


def _schema(encoded: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(b64decode(encoded)))


def _files(table: QueryTable, filesystem: Any) -> "_Paced":
    parquet = dataset.ParquetFileFormat()
    fragments = [parquet.make_fragment(split(path)[0], filesystem) for path in table.paths]
    files = _Paced(fragments, _schema(table.columns), parquet, filesystem)
    files.paths = table.paths
    return files


class _Paced(dataset.FileSystemDataset):  # type: ignore[misc]
    """A table's files, to which DuckDB hands its columns and filters. They are read only a little ahead of the query.

    Arrow's own scanner reads on however slow the query is, and hundreds of megabytes pile up.
    """

    paths: list[str]
    """Those of its fragments, with their vectors."""

    def scanner(self, columns: list[str] | None = None, filter: Any = None) -> Any:
        schema = self.schema
        wanted = schema if columns is None else pa.schema([schema.field(name) for name in columns])

        needed = cache(lambda: [each.name for each in needed_fields(schema, wanted, filter)])

        def reads(named: tuple[Any, str]) -> list[Callable[[], pa.Table]]:
            """One for each row group that the filter may find rows in."""
            file, alive = named[0], _live_by_group(*named)
            labelled = [] if filter is None else _labelled(file, schema)
            if not labelled or is_over(filter, pa.schema([each for each in schema if each.name not in labelled])):
                groups = file.split_by_row_group(filter, schema)
                if not alive:
                    options = {"columns": columns, "filter": filter, "use_threads": False}
                    return [partial(group.to_table, schema, **options) for group in groups]
            else:
                # Arrow would compare the filter's wall times with statistics in UTC, and fail.
                groups = [each for each in file.split_by_row_group() if _may_meet(each, labelled, schema, filter)]
            return [partial(read_and_filter, each, alive[each.row_groups[0].id] if alive else None) for each in groups]

        def read_and_filter(group: Any, alive: pa.Array | None) -> pa.Table:
            rows = group.to_table(schema, columns=needed() or schema.names[:1], use_threads=False)
            rows = rows if alive is None else rows.filter(alive)
            return (rows if filter is None else rows.filter(filter)).select(wanted.names)

        files = zip(self.get_fragments(), self.paths, strict=True)
        found = (read for each in map_ahead(reads, files, _FOOTERS_AT_ONCE) for read in each)
        batches = (batch for table in map_ahead(call, found) for batch in table.to_batches())
        return SimpleNamespace(to_reader=lambda: pa.RecordBatchReader.from_batches(wanted, batches))


def _live_by_group(file: Any, path: str) -> list[pa.Array]:
    """Each row group's mask of live rows. Empty without a vector."""
    parquet, vector = split(path)
    assert parquet == file.path or not vector
    if (live := vector and live_mask(file.filesystem, path, file.metadata.num_rows)) is None:
        return []
    sizes = [group.num_rows for group in file.row_groups]
    return [live.slice(end - size, size) for size, end in zip(sizes, accumulate(sizes), strict=True)]


def _labelled(file: Any, schema: pa.Schema) -> list[str]:
    """The wall times that the file labels as UTC."""
    walls = {field.name for field in schema if field.type == WALL_TIME}
    return [field.name for field in file.physical_schema if field.name in walls and field.type == INSTANT]


def _may_meet(group: Any, walls: list[str], schema: pa.Schema, filter: Any) -> bool:
    """Whether a row group's bounds on these wall times leave room for the filter."""
    about, within = group.metadata.row_group(group.row_groups[0].id), dataset.scalar(True)
    for name in walls:
        bounds, column = about.column(group.physical_schema.get_field_index(name)).statistics, dataset.field(name)
        if bounds is not None and bounds.has_min_max:
            low, high = (pa.scalar(edge, WALL_TIME) for edge in (bounds.min_raw, bounds.max_raw))
            within &= ((column >= low) | column.is_null()) & ((column <= high) | column.is_null())
    bounded = group.format.make_fragment(group.path, group.filesystem, within)
    alone = dataset.FileSystemDataset([bounded], schema, group.format, group.filesystem)
    return bool(list(alone.get_fragments(filter)))


def _shown_rows(
    table: QueryTable, wanted: pa.Schema, filter: Any, filesystem: Any, runtime: Runtime
) -> Generator[pa.RecordBatch, None, None]:
    """The asker's filter comes last. On the files, it would tell of hidden rows by time, or by a rule that fails."""
    shown = _schema(table.shown)
    read = pa.schema(needed_fields(shown, wanted, filter) or [shown.field(0)])
    try:
        with runtime.duckdb() as duck:
            duck.lock(scope="tables")
            duck.attach(STORED, _files(table, filesystem))
            for name, other in table.uses.items():
                duck.attach(name, _files(other, filesystem))
            for batch in duck.stream(f"SELECT {', '.join(map(quote_name, read.names))} FROM ({table.select})").batches:
                rows = pa.table(batch).cast(read)
                yield from (rows if filter is None else rows.filter(filter)).select(wanted.names).to_batches()
    except (SourceError, UsageError, RefusedError, DataError) as error:
        # DuckDB's words may quote a hidden row, or the query with its key.
        reason = _KEY.sub("…", error.cause.partition("\n")[0]) if table.explains else None
        raise unappliable(table.name, reason) from None


def _closed_with(
    stack: ExitStack, batches: Generator[pa.RecordBatch, None, None], context: Context
) -> Iterator[pa.RecordBatch]:
    """DuckDB drops a scan that it needs no more of, and one of its threads may still be reading it."""
    reading = Lock()

    def close() -> None:
        with reading:
            batches.close()

    def next_batch() -> pa.RecordBatch | None:
        with reading:
            return context.run(lambda: next(batches, None))

    stack.callback(close)
    while (batch := next_batch()) is not None:
        yield batch
