"""The column types that a table holds, under Delta Lake's names, and how one widens into another."""

import re

import pyarrow as pa

from comporta.api.files import AGENT_ID, FLOW_ID, LOADED_AT, RUN_ID, STAMPS, Column

WALL_TIME = pa.timestamp("us")
INSTANT = pa.timestamp("us", "UTC")
MAX_DIGITS = 38
WIDE_DIGITS = 76
"""The digits of a 256-bit decimal, which is used in conversions and never stored."""

_BY_NAME = {
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp_ntz": WALL_TIME,
    "timestamp": INSTANT,
}
_NAMES = {type: name for name, type in _BY_NAME.items()}
_INTEGER_DIGITS = {8: 3, 16: 5, 32: 10, 64: 19}

STAMP_FIELDS = [
    pa.field(FLOW_ID, pa.int32()),
    pa.field(AGENT_ID, pa.int32()),
    pa.field(RUN_ID, pa.int64()),
    pa.field(LOADED_AT, INSTANT),
]


def is_storable(type: pa.DataType) -> bool:
    return type in _NAMES or (pa.types.is_decimal128(type) and 0 <= type.scale <= type.precision)


def is_number(type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type) or pa.types.is_decimal(type) or pa.types.is_floating(type))


def is_time(type: pa.DataType) -> bool:
    return type in (pa.date32(), WALL_TIME, INSTANT)


def type_name(type: pa.DataType) -> str:
    return f"decimal({type.precision},{type.scale})" if pa.types.is_decimal(type) else _NAMES.get(type, str(type))


def arrow_type(name: str) -> pa.DataType:
    found = re.fullmatch(r"decimal\((\d+),(\d+)\)", name)
    return pa.decimal128(int(found[1]), int(found[2])) if found else _BY_NAME[name]


def columns_of(schema: pa.Schema) -> list[Column]:
    """The schema's columns, without the four that Comporta stamps on each row."""
    return [Column(name=field.name, type=type_name(field.type)) for field in data_fields(schema)]


def data_fields(schema: pa.Schema) -> list[pa.Field]:
    return [field for field in schema if field.name not in STAMPS]


def stamped_schema(columns: list[Column]) -> pa.Schema:
    return pa.schema([*(pa.field(column.name, arrow_type(column.type)) for column in columns), *STAMP_FIELDS])


def common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    """The narrowest type for the values of both. Past 38 digits, whether they fit is up to the values."""
    if one == other:
        return one
    pair = {one, other}
    if pair == {pa.date32(), WALL_TIME}:
        return WALL_TIME
    if all(map(pa.types.is_integer, pair)):
        return max(pair, key=lambda type: type.bit_width)
    if pair <= {pa.float32(), pa.float64(), pa.int8(), pa.int16(), pa.int32()}:
        return pa.float64()
    if all(pa.types.is_integer(type) or pa.types.is_decimal(type) for type in pair):
        scale = max(getattr(type, "scale", 0) for type in pair)
        return pa.decimal128(min(max(map(_whole_digits, pair)) + scale, MAX_DIGITS), scale)
    return None


def _whole_digits(type: pa.DataType) -> int:
    return int(type.precision - type.scale) if pa.types.is_decimal(type) else _INTEGER_DIGITS[type.bit_width]
