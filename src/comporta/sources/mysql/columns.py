"""The table type of each of the server's types, and how its values are read."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.convert import cannot_hold, cast, storable_type
from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.sources.dbapi.fields import Field, decimal_field
from comporta.sources.mysql.wire import Block, Cells, Column, Numbers, array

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
Nulled = Callable[[int, str], None]
"""Is called with the count of dates that do not exist, and one of them."""
_DAY = {"year": (0, "<u2"), "month": (2, "u1"), "day": (3, "u1")}
_CLOCK = {"hour": (4, "u1"), "minute": (5, "u1"), "second": (6, "u1"), "micro": (7, "<u4")}
_SPAN = {"negative": (0, "u1"), "days": (1, "<u4")} | {name: (at + 1, type) for name, (at, type) in _CLOCK.items()}


class Reading(NamedTuple):
    field: Field
    read: Callable[[Cells], pa.Array]


def reading(column: Column, nulled: Nulled, offset: timedelta) -> Reading:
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
        return Reading(Field(name, pa.date32()), partial(_dates, nulled=nulled))
    if code in (_DATETIME, TIMESTAMP):
        type, offset = (INSTANT, offset) if code == TIMESTAMP else (WALL_TIME, timedelta())
        return Reading(Field(name, type), partial(_moments, nulled=nulled, type=type, offset=offset))
    if code == _TIME:
        return Reading(Field(name, pa.string()), partial(_spans, digits=column.scale))
    if column.charset == _BINARY_CHARSET and code not in (_JSON, _NULL):
        return Reading(Field(name, pa.binary()), Cells.strings)
    return Reading(Field(name, pa.string()), lambda cells: _text(cells.strings(), name))


def wrapped_reading(asked: Column, sent: Column, nulled: Nulled) -> Reading:
    """How to read a column that an outer query sends as another integer."""
    name = asked.name
    if asked.code == TIMESTAMP:
        return Reading(Field(name, INSTANT), partial(_instants, nulled=nulled))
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
    """Reads 64 bits, and refuses the narrow type's limits: a temporary table clips to them with no warning."""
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


@cache
def _first_days() -> Numbers:
    """The first day of each month since the year 0, in days since 1970."""
    return np.arange("0000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)


def _days(parts: dict[str, Numbers], present: Numbers, nulled: Nulled) -> tuple[Numbers, Numbers]:
    """The days since 1970, and which of them exist: a server may keep 0000-00-00, 2026-03-00 and 2026-02-31."""
    year, month, day = parts["year"], parts["month"], parts["day"]
    months = year * 12 + month - 1
    days = _first_days().take(months, mode="clip") + day - 1
    real = (year > 0) & (month > 0) & (month <= 12) & (day > 0) & (days < _first_days().take(months + 1, mode="clip"))
    if len(unreal := np.flatnonzero(present & ~real)):
        nulled(len(unreal), f"{year[unreal[0]]:04}-{month[unreal[0]]:02}-{day[unreal[0]]:02}")
    return days, real


def _dates(cells: Cells, nulled: Nulled) -> pa.Array:
    days, real = _days(cells.record(**_DAY), cells.present, nulled)
    return array(days.astype(np.int32), pa.date32(), real)


def _moments(cells: Cells, nulled: Nulled, type: pa.DataType, offset: timedelta) -> pa.Array:
    """Reads dates and times from a clock that is `offset` ahead of the type's."""
    parts = cells.record(**_DAY, **_CLOCK)
    days, real = _days(parts, cells.present, nulled)
    seconds = days * 86400 + parts["hour"] * 3600 + parts["minute"] * 60 + parts["second"] - int(offset.total_seconds())
    return array(seconds * 1_000_000 + parts["micro"], type, real)


def _instants(cells: Cells, nulled: Nulled) -> pa.Array:
    """Reads microseconds since 1970 as instants; 0 is the zero date."""
    values = cells.fixed("<i8")
    if count := int(np.count_nonzero(cells.present & (values == 0))):
        nulled(count, "0000-00-00")
    return array(values, INSTANT, cells.present & (values != 0))


def _spans(cells: Cells, digits: int) -> pa.Array:
    """A TIME as the server prints it. It is no time of day: it runs from -838:59:59 to 838:59:59."""
    parts = cells.record(**_SPAN)

    def padded(values: Numbers, width: int) -> pa.Array:
        return pc.ascii_lpad(array(values, pa.int64(), cells.present).cast(pa.string()), width, "0")

    clock = [padded(each, 2) for each in (parts["days"] * 24 + parts["hour"], parts["minute"], parts["second"])]
    text = pc.binary_join_element_wise(*clock, ":")
    if digits := min(digits, 6):
        text = pc.binary_join_element_wise(text, padded(parts["micro"] // 10 ** (6 - digits), digits), ".")
    return pc.if_else(pa.array(parts["negative"] > 0), pc.binary_join_element_wise("-", text, ""), text)
