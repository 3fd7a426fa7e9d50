"""Turns Firebird's messages, the fixed-width rows of its API, into Arrow a column at a time.

The driver's own conversion is several times slower, decodes every column alike, and goes through a zone's
wall time, which is ambiguous when clocks go back.
"""

import re
from collections.abc import Callable
from ctypes import c_uint, create_string_buffer, string_at
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.values import to_json
from comporta.sources.dbapi.fields import Field, decimal_field, text_field

_NONE, _OCTETS = 0, 1
_BYTES_A_CHARACTER = {3: 3, 4: 4, 69: 4} | dict.fromkeys((5, 6, 44, 56, 57, 67, 68), 2)
"""By the charset's id."""
_UNIX_DAY = (date(1970, 1, 1) - date(1858, 11, 17)).days
_TICK = 100
"""In microseconds."""
_INTEGERS = {"SHORT": ("i2", 5), "LONG": ("i4", 10), "INT64": ("i8", 19)}
"""The digits are the storage's: a NUMERIC(4,2) holds 327.67."""
_PLAIN = {"FLOAT": "f4", "DOUBLE": "f8", "BOOLEAN": "?"} | {kind: code for kind, (code, _d) in _INTEGERS.items()}
_UTF8_LETTER = re.compile(rb"\xc3[\x80-\xbf](?<![A-Z]\xc3[\x85\x96\x97\x99\xa0\xae])")
"""An accented letter in UTF-8, except what may be WIN1252: IRMÃ before an ellipsis, dash, mark or no-break space."""
_SEGMENT = 65_535


class Messages(NamedTuple):
    rows: list[bytes]
    joined: bytes

    def numbers(self, offset: int, code: str) -> Any:
        return np.ndarray(len(self.rows), code, self.joined, offset, (len(self.rows[0]),)).copy()


@dataclass(frozen=True)
class Column:
    field: Field
    meta: Any
    """The driver's ItemMetadata."""
    read: Callable[[Messages, int, Any], pa.Array] | None = None
    """Reads the column, given its offset and its nulls. None for a blob, and where the driver makes the value."""

    @property
    def is_blob(self) -> bool:
        return bool(self.meta.datatype.name == "BLOB")

    def array(self, messages: Messages) -> pa.Array:
        assert self.read
        return self.read(messages, self.meta.offset, messages.numbers(self.meta.null_offset, "i2") != 0)


@dataclass(frozen=True)
class Decoding:
    """The server converts text to the connection's charset, but for NONE, which it sends as it is."""

    charset: str
    codec: str
    doubted: dict[str, str]
    """Collects the columns whose bytes look like UTF-8 and are read otherwise, each with an example."""

    def text(self, column: str, unknown: bool, value: bytes) -> str:
        try:
            text = value.decode(self.codec)
        except UnicodeDecodeError as error:
            near = repr(value[max(0, error.start - 20) : error.start + 20])[1:]
            raise DataError(
                _(
                    "the column {column} holds {value}, which is not {charset} text.",
                    column=column,
                    value=near,
                    charset=self.charset,
                ),
                charset_advice(),
            ) from None
        if unknown and self.codec != "utf_8" and _UTF8_LETTER.search(value) and _is_utf8(value):
            self.doubted.setdefault(column, text[:40])
        return text


def charset_advice() -> str:
    return _("Set charset in the credential to what the application writes; in Brazil that is mostly WIN1252.")


def _is_utf8(value: bytes) -> bool:
    return value.decode(errors="ignore").encode() == value


def column_of(meta: Any, decoding: Decoding) -> Column:
    """How to read a column. The driver must be set to decode as Latin-1, which loses no byte."""
    name, kind, scale, charset = meta.alias or meta.field, meta.datatype.name, -meta.scale, meta.charset & 0xFF
    decode = partial(decoding.text, name, charset == _NONE)

    def fixed(type: pa.DataType, read: Callable[[Messages, int, Any], pa.Array]) -> Column:
        return Column(Field(name, type), meta, read)

    def converted(field: Field, cut: Callable[[bytes, int], Any]) -> Column:
        def read(messages: Messages, at: int, nulls: Any) -> pa.Array:
            pairs = zip(messages.rows, nulls.tolist(), strict=True)
            return field.array([None if null else cut(row, at) for row, null in pairs])

        return Column(field, meta, read)

    match kind:
        case "TEXT" | "VARYING":
            cut = _varying if kind == "VARYING" else lambda row, at: row[at : at + meta.length]
            if charset == _OCTETS:
                return converted(Field(name, pa.binary()), cut)
            width = _BYTES_A_CHARACTER.get(charset, 1)
            if kind == "TEXT" and width > 1:
                # It is padded to its greatest size in bytes.
                size = meta.length // width
                return converted(Field(name, pa.string(), lambda raw: decode(raw).rstrip(" ").ljust(size)), cut)
            return converted(Field(name, pa.string(), decode), cut)
        case _ if kind in _INTEGERS and (scale or meta.subtype):
            code, digits = _INTEGERS[kind]
            type = pa.decimal128(max(digits, scale), scale)
            return fixed(type, partial(_scaled, code, type))
        case _ if kind in _PLAIN:
            type = pa.from_numpy_dtype(np.dtype(_PLAIN[kind]))
            return fixed(type, lambda messages, at, nulls: pa.array(messages.numbers(at, _PLAIN[kind]), mask=nulls))
        case "INT128":
            return converted(decimal_field(name, MAX_DIGITS, scale), partial(_int128, scale))
        case "DATE":
            return fixed(pa.date32(), _dates)
        case "TIMESTAMP":
            return fixed(WALL_TIME, partial(_moments, WALL_TIME))
        case "TIMESTAMP_TZ" | "TIMESTAMP_TZ_EX":
            # It is in UTC, with its zone after it.
            return fixed(INSTANT, partial(_moments, INSTANT))
    return Column(_other_field(name, kind, meta.subtype == 1 and charset != _OCTETS, decode), meta)


def _other_field(name: str, kind: str, text: bool, decode: Callable[[bytes], str]) -> Field:
    def recoded(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(recoded, value)]
        return decode(value.encode("latin-1")) if isinstance(value, str) else value

    match kind:
        case "BLOB":
            return Field(name, pa.string(), decode) if text else Field(name, pa.binary())
        case "ARRAY":
            return Field(name, pa.string(), lambda value: to_json(recoded(value)))
        case "DEC16" | "DEC34":
            return decimal_field(name, None, None)
        case "TIME":
            return text_field(name)
        case "TIME_TZ":
            return Field(name, pa.string(), _zoned_time)
    raise DataError(
        _("the column {column} has a type that cannot be read: {type}.", column=name, type=kind),
        _("Cast it to text in the query."),
    )


def _varying(row: bytes, at: int) -> bytes:
    return row[at + 2 : at + 2 + row[at] + (row[at + 1] << 8)]


def _scaled(code: str, type: pa.DataType, messages: Messages, at: int, nulls: Any) -> pa.Array:
    whole = pa.array(messages.numbers(at, code), mask=nulls).cast(pa.decimal128(MAX_DIGITS, 0))
    return whole.view(type)


def _int128(scale: int, row: bytes, at: int) -> Decimal:
    # Through text, since arithmetic would round to the context's precision.
    return Decimal(f"{int.from_bytes(row[at : at + 16], 'little', signed=True)}E{-scale}")


def _dates(messages: Messages, at: int, nulls: Any) -> pa.Array:
    return pa.array(messages.numbers(at, "i4") - _UNIX_DAY, mask=nulls).view(pa.date32())


def _moments(type: pa.DataType, messages: Messages, at: int, nulls: Any) -> pa.Array:
    days, ticks = (messages.numbers(at + step, "i4").astype("i8") for step in (0, 4))
    return pa.array((days - _UNIX_DAY) * 86_400_000_000 + ticks * _TICK, mask=nulls).view(type)


def _zoned_time(value: time) -> str:
    """With a zone's name, a time of day has no offset."""
    return f"{value.replace(tzinfo=None)} {getattr(value.tzinfo, '_timezone_', value.tzinfo)}"


class Blobs:
    """Reads blobs to their end. The driver trusts their length before conversion, and may then wait for ever."""

    def __init__(self, fb: Any, connection: Any) -> None:
        self._fb, self._connection = fb, connection
        self._buffer = create_string_buffer(_SEGMENT)

    def read(self, row: bytes, meta: Any) -> bytes | None:
        if row[meta.null_offset]:
            return None
        id = self._fb.fbapi.ISC_QUAD.from_buffer_copy(row, meta.offset)
        blob = self._connection._att.open_blob(self._connection.main_transaction._tra, id)
        parts, count = [], c_uint()
        while blob.get_segment(_SEGMENT, self._buffer, count) != self._fb.types.StateResult.NO_DATA:
            parts.append(string_at(self._buffer, count.value))
        blob.close()
        return b"".join(parts)
