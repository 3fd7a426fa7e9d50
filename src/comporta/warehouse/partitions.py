"""Keeps each file of a partitioned table within one day, month or year.

The files' statistics then tell any engine which to skip, so the table needs no extra column and no folders.
"""

from collections.abc import Iterator
from datetime import date, datetime, tzinfo
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import DataFile, Folder
from comporta.columnar.parquet import write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, require_column
from comporta.columnar.types import is_time, type_name
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.sinks import Partitioning
from comporta.warehouse.rowset import RowSet

_PARTS = {"YEAR": 1, "MONTH": 2, "DAY": 3}


def fitted(partitioning: Partitioning, schema: pa.Schema) -> Partitioning:
    """With the column's name as the table spells it."""
    field = schema.field(require_column(partitioning.column, schema.names, "partition_column"))
    if not is_time(field.type):
        raise DataError(
            _("the partition column {column} is {type}, not a date.", column=field.name, type=type_name(field.type)),
            _("Name a date in the table's partition_column, or set PartitionType to NONE."),
        )
    return Partitioning(field.name, partitioning.period)


def period_of(file: DataFile, partitioning: Partitioning, zone: tzinfo) -> tuple[int, ...] | None:
    """Empty for the rows without a date; None if the file may hold more than one period."""
    column = next((name for name in file.stats if name.casefold() == partitioning.column.casefold()), "")
    nulls, low, high = file.bounds(column)
    if nulls == file.rows:
        return ()
    if nulls != 0 or not (isinstance(low, date) and isinstance(high, date)):
        return None
    first, last = (_day(edge, zone)[: _PARTS[partitioning.period]] for edge in (low, high))
    return first if first == last else None


def _day(value: date, zone: tzinfo) -> tuple[int, ...]:
    if isinstance(value, datetime) and value.tzinfo and 1 < value.year < 9999:
        value = value.astimezone(zone)
    return value.year, value.month, value.day


def write_partitioned(rows: RowSet, partitioning: Partitioning, folder: Folder, runtime: Runtime) -> list[DataFile]:
    """Sorted by DuckDB, so that rows in any order take bounded memory and one open file."""
    schema = rows.schema
    columns = ", ".join(f"c{place}" for place in range(len(schema)))
    period = f"date_trunc('{partitioning.period}', c{schema.names.index(partitioning.column)}::TIMESTAMP)"
    with runtime.duckdb() as duck:
        duck.attach("a", rows.numbered(schema.names))
        ordered = duck.stream(f"SELECT coalesce(epoch({period}), 0.5), {columns} FROM a ORDER BY 1, f, r")
        periods = groupby(_pieces(ordered, schema), key=lambda piece: piece[0])
        streams = (Stream(schema, (batch for _period, batch in pieces)) for _period, pieces in periods)
        return [file for stream in streams for file in write_files(stream, folder)]


def _pieces(ordered: Stream, schema: pa.Schema) -> Iterator[tuple[float, pa.RecordBatch]]:
    for batch in ordered.batches:
        rows, start = batch.remove_column(0).rename_columns(schema.names).cast(schema), 0
        for run in pc.value_counts(batch.column(0)).to_pylist():
            yield run["values"], rows.slice(start, run["counts"])
            start += run["counts"]
