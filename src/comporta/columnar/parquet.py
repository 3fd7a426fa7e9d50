"""Writes a stream as Parquet files that are ready to join a table."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from comporta.api.files import Bounds, DataFile, Folder
from comporta.columnar.stream import Stream
from comporta.columnar.types import is_time

# Small files make an upsert rewrite little; the bound on unpacked bytes keeps a file's columns cheap to hold.
FILE_BYTES = 16 << 20
FILE_UNPACKED_BYTES = 96 << 20
GROUP_BYTES = 8 << 20
_FULL = "-full.parquet"
"""Ends the name of a file that packed so well that its size does not show it to be full."""
_SAMPLE_ROWS = 4096
_LONGEST_BOUND = 64


def is_small(file: DataFile) -> bool:
    return file.size < FILE_BYTES // 8 and not file.path.endswith(_FULL)


def row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The batches in tables of about `GROUP_BYTES`."""
    waiting, size = [], 0
    for batch in batches:
        if not batch.num_rows:
            continue
        step = max(1, batch.num_rows * 2 * GROUP_BYTES // max(batch.nbytes, 1))
        for start in range(0, batch.num_rows, step):
            waiting.append(batch.slice(start, step))
            size += waiting[-1].nbytes
            if size >= GROUP_BYTES:
                yield pa.Table.from_batches(waiting)
                waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def write_files(stream: Stream, folder: Folder) -> list[DataFile]:
    """In the order of the rows. No rows, no file."""
    groups = row_groups(stream.batches)
    return [_write_file(first, groups, folder) for first in groups]


def _write_file(group: pa.Table, more: Iterator[pa.Table], folder: Folder) -> DataFile:
    path = f"{folder.path}/{uuid.uuid4().hex}.parquet"
    schema = group.schema
    footers: list[pq.FileMetaData] = []
    with ExitStack() as stack:
        output = stack.enter_context(folder.filesystem.open_output_stream(path, compression=None))
        writer = pq.ParquetWriter(
            output,
            schema,
            compression="snappy",
            use_dictionary=_repetitive(group),
            store_decimal_as_integer=True,
            store_schema=False,
            write_batch_size=8192,
            metadata_collector=footers,
        )
        stack.enter_context(writer)
        unpacked = 0
        while group is not None:
            writer.write_table(group, row_group_size=group.num_rows)
            unpacked += group.nbytes
            group = next(more, None) if output.tell() < FILE_BYTES and unpacked < FILE_UNPACKED_BYTES else None
    if unpacked >= FILE_UNPACKED_BYTES:
        path, plain = path.removesuffix(".parquet") + _FULL, path
        folder.filesystem.move(plain, path)
    [footer] = footers
    stats = {field.name: _bounds(footer, index, field.type) for index, field in enumerate(schema)}
    return DataFile(path, folder.filesystem.get_file_info(path).size, footer.num_rows, stats)


def _repetitive(group: pa.Table) -> list[str]:
    """The columns that repay a dictionary. Building one for the others is a third of the writer's time."""
    sample = group.slice(0, _SAMPLE_ROWS)
    return [
        name
        for name, values in zip(sample.column_names, sample.columns, strict=True)
        if pc.count_distinct(values).as_py() * 4 <= len(values) - values.null_count
    ]


def _bounds(footer: pq.FileMetaData, index: int, type: pa.DataType) -> Bounds:
    """Low and high only where other engines read them right: not for decimals, floats or long text."""
    groups = [footer.row_group(group).column(index).statistics for group in range(footer.num_row_groups)]
    if not all(group is not None and group.has_null_count for group in groups):
        return Bounds()
    nulls = sum(group.null_count for group in groups)
    filled = [group for group in groups if group.num_values]
    bounded = pa.types.is_integer(type) or is_time(type) or type == pa.string()
    if not (bounded and filled and all(group.has_min_max for group in filled)):
        return Bounds(nulls)
    low, high = min(group.min for group in filled), max(group.max for group in filled)
    if type == pa.string() and max(len(low), len(high)) > _LONGEST_BOUND:
        return Bounds(nulls)
    return Bounds(nulls, low, high)
