"""Turns the rows of a binary COPY into a record batch, a whole column at a time.

A row is a count of its fields, and then each field's length and bytes. A null has the length -1.
Given where the rows start, one column's lengths tell where the next column lies in all of them.
"""

import struct
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from psycopg import DataError
from psycopg.types.numeric import NumericBinaryLoader

from comporta.columnar.convert import NO_DATE, NO_TIME, cannot_hold, cast
from comporta.columnar.types import is_time, type_name
from comporta.sources.postgresql.wire import Block

Numbers = NDArray[Any]
NARROW_DIGITS = 18
"""A decimal of more digits must come as text."""
_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_WINDOW = 32
_NEGATIVE = 0x4000
_EPOCH = date(2000, 1, 1)
_DAY = 86_400_000_000
_DAYS_IN_400_YEARS = 146_097


class _Fields:
    """Stands at one column of every row.

    A fetch from each row is the dear step, so it takes a window, which serves on while the rows' lengths are equal.
    """

    def __init__(self, data: bytearray, places: Numbers) -> None:
        self.data, self._places, self._offset = data, places, 0
        self._windows = np.ndarray(len(data) - _WINDOW + 1, f"V{_WINDOW}", data, strides=(1,))
        self._window: Numbers | None = None

    @property
    def places(self) -> Numbers:
        return self._places + self._offset

    def read(self, kind: str, skip: int = 0) -> Numbers:
        """The big-endian number that lies so many bytes ahead in each row."""
        if self._window is None or self._offset + skip + int(kind[1]) > _WINDOW:
            self._places, self._offset = self.places, 0
            self._window = self._windows[self._places]
        return np.ndarray(len(self._places), f">{kind}", self._window, self._offset + skip, (_WINDOW,)).astype(kind)

    def skip(self, lengths: int | Numbers) -> None:
        if isinstance(lengths, int):
            self._offset += lengths
        else:
            self._places, self._window = self._places + lengths, None


def read_block(block: Block, schema: pa.Schema, encoding: str) -> pa.RecordBatch:
    data, sizes = block.data, np.frombuffer(struct.pack(f"{len(block.sizes)}i", *block.sizes), np.int32)
    ends = sizes.cumsum()
    starts = ends - sizes
    if data.startswith(_HEADER):
        starts[0] = len(_HEADER)
    # The trailer has no field, nor has a header that comes by itself.
    is_row = ends - starts > 2
    if not is_row.any():
        return pa.RecordBatch.from_pylist([], schema)
    data += bytes(_WINDOW)
    fields = _Fields(data, starts[is_row] + 2)
    columns = [_column(fields, field, encoding) for field in schema]
    if not np.array_equal(fields.places, ends[is_row]):
        raise DataError("COPY did not send one row in each message")
    return pa.record_batch(columns, schema=schema)


def _column(fields: _Fields, field: pa.Field, encoding: str) -> pa.Array:
    type, lengths = field.type, fields.read("i4")
    fields.skip(4)
    shortest, longest = int(lengths.min()), int(lengths.max())
    if longest < 0:
        return pa.nulls(len(lengths), type)
    nulls = None
    if shortest < 0:
        nulls, lengths = lengths < 0, np.maximum(lengths, 0)
    if type == pa.binary():
        values = _bytes(fields, lengths, nulls)
    elif type == pa.string() or getattr(type, "precision", 0) > NARROW_DIGITS:
        values = cast(_texts(_bytes(fields, lengths, nulls), encoding), type, field.name)
    elif pa.types.is_decimal(type):
        values = _decimals(fields, lengths, nulls, field)
    elif longest != max(type.bit_width // 8, 1):
        raise DataError(f"the type of the column {field.name} changed")
    elif type == pa.bool_():
        values = pa.array(fields.read("u1") != 0, mask=nulls)
    elif pa.types.is_floating(type):
        floats = fields.read(f"f{type.byte_width}")
        # The server's arithmetic may give a negative NaN, which some readers sort first.
        floats[np.isnan(floats)] = np.nan
        values = pa.array(floats, mask=nulls)
    else:
        numbers = fields.read(f"i{type.byte_width}")
        values = pa.array(_since_1970(numbers, nulls, field) if is_time(type) else numbers, mask=nulls).view(type)
    fields.skip(longest if shortest == longest else lengths)
    return values


def _bytes(fields: _Fields, lengths: Numbers, nulls: Numbers | None) -> pa.Array:
    # The block is an array as it is, whose values alternate with what lies between them.
    edges = np.empty(2 * len(lengths), np.int32)
    edges[::2] = places = fields.places
    edges[1::2] = places + lengths
    every = pa.Array.from_buffers(pa.binary(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(fields.data)])
    return pc.take(every, pa.array(np.arange(0, len(every), 2, dtype=np.int32), mask=nulls), boundscheck=False)


def _texts(values: pa.Array, encoding: str) -> pa.Array:
    if encoding == "utf-8":
        # The server has checked it.
        return values.view(pa.string())
    # All at once, with a NUL between them, which no text holds.
    [joined] = pc.binary_join(pa.ListArray.from_arrays([0, len(values)], values.fill_null(b"")), b"\0").to_pylist()
    texts = pc.split_pattern(pa.array([joined.decode(encoding)]), "\0").flatten()
    return pc.if_else(values.is_valid(), texts, None)


def _decimals(fields: _Fields, lengths: Numbers, nulls: Numbers | None, field: pa.Field) -> pa.Array:
    """Each is a count of its digits in base 10,000, the first one's exponent, a sign, a scale and the digits."""
    type = field.type
    count, exponent, sign, scale = (fields.read("i2", skip) for skip in range(0, 8, 2))
    if nulls is not None:
        count[nulls] = sign[nulls] = scale[nulls] = 0
    # A digit's slot counts from the last digit that the scale allows, which ends in `spare` zeros.
    spare = -type.scale % 4
    first, slots = exponent + np.intp((type.scale + spare) // 4), -(-(type.precision + spare) // 4)
    worth = np.array([0, *(10 ** (4 * slot - spare) for slot in range(1, slots))], np.int64)
    units, last = np.zeros(len(count), np.int64), np.zeros(len(count), np.int16)
    for place in range(min(count.max(), slots)):
        digit, slot = fields.read("i2", 8 + 2 * place) * (count > place), first - place
        units += worth.take(slot, mode="clip") * digit
        last += digit * (slot == 0)
    units += last // 10**spare
    odd = (sign & ~_NEGATIVE != 0) | (scale > type.scale) | (first >= slots) & (count > 0)
    if (odd := odd | (units.view(np.uint64) >= 10**type.precision)).any():
        start = fields.places[row := odd.argmax()]
        value = NumericBinaryLoader(0).load(fields.data[start : start + lengths[row]])
        raise cannot_hold(field.name, value, type_name(type))
    words = np.empty((len(units), 2), np.int64)
    units *= 1 - (sign >> 13)
    words[:, 0], words[:, 1] = units, units >> 63
    valid = None if nulls is None else pa.array(~nulls).buffers()[1]
    return pa.Array.from_buffers(type, len(units), [valid, pa.py_buffer(words)])


def _since_1970(numbers: Numbers, nulls: Numbers | None, field: pa.Field) -> Numbers:
    """Days or microseconds, which PostgreSQL counts from 2000. The extremes of their types are the infinities."""
    day, mark = (1, NO_DATE) if field.type == pa.date32() else (_DAY, NO_TIME)
    low, high, shift = ((edge - _EPOCH).days * day for edge in (date.min, date.max, date(1970, 1, 1)))
    if nulls is not None:
        numbers[nulls] = 0
    outside = (numbers < low) | (numbers >= high + day)
    moved: Numbers = numbers - shift
    if outside.any():
        beyond = numbers[outside]
        if len(finite := beyond[(beyond > -mark) & (beyond < mark)]):
            raise cannot_hold(field.name, _shown(int(finite[0]), day), type_name(field.type))
        moved[outside] = np.sign(beyond) * mark
    return moved


def _shown(number: int, day: int) -> str:
    """As PostgreSQL writes a time that Python cannot hold. The calendar repeats every 400 years."""
    days, microseconds = divmod(number, day)
    cycles, days = divmod(days, _DAYS_IN_400_YEARS)
    like = _EPOCH + timedelta(days)
    year = like.year + 400 * cycles
    clock = f" {str(timedelta(seconds=microseconds // 10**6)).zfill(8)}" * (day > 1)
    return f"{year if year > 0 else 1 - year:04}-{like:%m-%d}{clock}" + " BC" * (year <= 0)
