"""Rows to and from the C# host, as Arrow's own buffers.

A file is a run of batches. A batch is its count of rows and, for each column, three blocks: a byte for each row that
says whether it has a value, the offsets of values of varying length, and the values. A block starts with its size.
Counts are 32 bits, little-endian. On the way back a null takes no room among the values, and decimals are text.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.nodes.scripts.clock import Clock

_TYPES = {
    "Boolean": pa.uint8(),
    "Int16": pa.int16(),
    "Int32": pa.int32(),
    "Int64": pa.int64(),
    "Single": pa.float32(),
    "Double": pa.float64(),
    "String": pa.string(),
    "Byte[]": pa.binary(),
    "DateTime": WALL_TIME,
    "DateTimeOffset": INSTANT,
    "DateOnly": pa.date32(),
    "Decimal": pa.string(),
    "DBNull": pa.string(),
}
_SENT_AS = {pa.bool_(): "Boolean", pa.int8(): "Int16", pa.date32(): "DateTime", INSTANT: "DateTime"}
_VARYING = (pa.string(), pa.binary())
_BATCH_ROWS = 8192


def sent_as(type: pa.DataType) -> str:
    """The name of the .NET type."""
    if pa.types.is_decimal(type):
        return "Decimal"
    return _SENT_AS.get(type) or next((name for name, each in _TYPES.items() if each == type), "String")


def write(batches: Iterable[pa.RecordBatch], clock: Clock, path: Path) -> None:
    with path.open("wb") as file:
        for batch in batches:
            columns = [_sendable(column, clock) for column in batch.columns]
            for start in range(0, len(batch), _BATCH_ROWS):
                file.write(min(len(batch) - start, _BATCH_ROWS).to_bytes(4, "little"))
                for column in columns:
                    for block in _blocks(column.slice(start, _BATCH_ROWS)):
                        file.write(len(block).to_bytes(4, "little"))
                        file.write(block)


def _sendable(values: pa.Array, clock: Clock) -> pa.Array:
    if values.type == INSTANT:
        return clock.wall(values)
    return values if pa.types.is_decimal(values.type) else values.cast(_TYPES[sent_as(values.type)])


def _blocks(values: pa.Array) -> list[Any]:
    # A copy, whose buffers start at its first row.
    values = pa.concat_arrays([values])
    present = values.is_valid().cast(pa.uint8()).buffers()[1]
    *offsets, data = values.buffers()[1:]
    return [present, offsets[0] if offsets else b"", data or b""]


def read(path: Path, types: list[str]) -> list[pa.ChunkedArray]:
    with path.open("rb") as file:
        batches = list(_batches(file, [_TYPES[name] for name in types]))
    columns = [pa.chunked_array([batch[place] for batch in batches], _TYPES[name]) for place, name in enumerate(types)]
    return [each.cast(pa.bool_()) if name == "Boolean" else each for name, each in zip(types, columns, strict=True)]


def _batches(file: BinaryIO, types: list[pa.DataType]) -> Iterator[list[pa.Array]]:
    def block() -> pa.Buffer:
        return pa.py_buffer(file.read(int.from_bytes(file.read(4), "little")))

    while count := int.from_bytes(file.read(4), "little"):
        columns = []
        for type in types:
            present, offsets, data = block(), block(), block()
            valid = pa.Array.from_buffers(pa.uint8(), count, [None, present]).cast(pa.bool_())
            buffers = [None, offsets, data] if type in _VARYING else [None, data]
            values = pa.Array.from_buffers(type, valid.true_count, buffers)
            places = pc.subtract(pc.cumulative_sum(valid.cast(pa.int32())), 1)
            columns.append(values.take(pc.if_else(valid, places, None)))
        yield columns
