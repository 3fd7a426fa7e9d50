"""The table type of each of the server's types, and how its values are read."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from comporta.columnar.convert import cannot_hold, cast, storable_type
from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.sources.dbapi.fields import Field, decimal_field
from comporta.sources.mysql import times
from comporta.sources.mysql.cells import Cells, array
from comporta.sources.mysql.wire import Block, Column

# The protocol's codes.
TIMESTAMP, BIT = 7, 16
_NULL, _TIME, _DATETIME, _JSON = 6, 11, 12, 245
_DATES, _DECIMALS = (10, 14), (0, 246)
_INTEGER_BYTES = {1: 1, 2: 2, 3: 4, 8: 8, 9: 4, 13: 2}
_NEVER_PAST_SIGNED = (9, 13)
"""MEDIUMINT and YEAR."""
_FLOATS = {4: "<f4", 5: "<f8"}
UNSIGNED_FLAG = 32
_BINARY_CHARSET = 63


class Reading(NamedTuple):
    field: Field
    read: Callable[[Cells], pa.Array]


def reading(column: Column, nulled: times.Nulled, offset: timedelta) -> Reading:
    """`offset` is that of the session's zone."""
    name, code, unsigned = column.name, column.code, bool(column.flags & UNSIGNED_FLAG)
    if code in _INTEGER_BYTES:
        kind = "u" if unsigned and code not in _NEVER_PAST_SIGNED else "i"
        return _number(name, f"<{kind}{_INTEGER_BYTES[code]}")
    if code in _FLOATS:
        return _number(name, _FLOATS[code])
    if code in _DECIMALS:
        # The length counts the point and the sign.
        field = decimal_field(name, column.length - (column.scale > 0) - (not unsigned), column.scale)
        return Reading(field, lambda cells: cast(cells.strings().view(pa.string()), field.type, name))
    if code in _DATES:
        return Reading(Field(name, pa.date32()), partial(times.dates, nulled=nulled))
    if code in (_DATETIME, TIMESTAMP):
        type, offset = (INSTANT, offset) if code == TIMESTAMP else (WALL_TIME, timedelta())
        return Reading(Field(name, type), partial(times.moments, nulled=nulled, type=type, offset=offset))
    if code == _TIME:
        return Reading(Field(name, pa.string()), partial(times.spans, digits=column.scale))
    if column.charset == _BINARY_CHARSET and code not in (_JSON, _NULL):
        return Reading(Field(name, pa.binary()), Cells.strings)
    return Reading(Field(name, pa.string()), lambda cells: _text(cells.strings(), name))


def wrapped_reading(asked: Column, sent: Column, nulled: times.Nulled) -> Reading:
    """How to read a column that an outer query sends as another integer."""
    name = asked.name
    if asked.code == TIMESTAMP:
        return Reading(Field(name, INSTANT), partial(times.instants, nulled=nulled))
    if asked.code != BIT:
        return _widened(asked)
    type = pa.bool_() if asked.length == 1 else pa.int64() if asked.length < 64 else pa.decimal128(20, 0)
    return _number(name, f"<u{_INTEGER_BYTES[sent.code]}", type)


def checked_reading(asked: Column, type: pa.DataType, may_clip: bool) -> Reading:
    """How to read an integer that keeps its `type`, and is sent as a wider one to show that it fits."""
    wide = _widened(asked) if may_clip else _number(asked.name, "<i8")
    return Reading(Field(asked.name, type), lambda cells: cast(wide.read(cells), type, asked.name))


def read_block(block: Block, readings: list[Reading]) -> pa.RecordBatch:
    cells, arrays = Cells(block, len(readings)), []
    for each in readings:
        cells.advance()
        arrays.append(each.read(cells))
    return pa.RecordBatch.from_arrays(arrays, [each.field.name for each in readings])


def _number(name: str, dtype: str, wanted: pa.DataType | None = None) -> Reading:
    sent = pa.from_numpy_dtype(np.dtype(dtype))
    type = storable_type(name, sent) if wanted is None else wanted
    return Reading(Field(name, type), lambda cells: cast(array(cells.fixed(dtype), sent, cells.present), type, name))


def _widened(asked: Column) -> Reading:
    """In a temporary table, the server clips to the narrow type and leaves no warning."""
    limits = np.iinfo(f"{'u' if asked.flags & UNSIGNED_FLAG else 'i'}{_INTEGER_BYTES[asked.code]}")

    def read(cells: Cells) -> pa.Array:
        values = cells.fixed("<i8")
        if len(clipped := values[cells.present & np.isin(values, [limits.min or limits.max, limits.max])]):
            raise DataError(
                _("the server may have clipped the column {column} to {value}.", column=asked.name, value=clipped[0]),
                _("Cast it to DECIMAL(20)."),
            )
        return array(values, pa.int64(), cells.present)

    return Reading(Field(asked.name, pa.int64()), read)


def _text(values: pa.Array, column: str) -> pa.Array:
    try:
        return values.cast(pa.string())
    except pa.ArrowInvalid:
        # The server lets half of a surrogate pair through.
        broken = (each for each in values.drop_null().to_pylist() if each.decode(errors="ignore").encode() != each)
        raise cannot_hold(column, repr(next(broken)[:80]), "string") from None
