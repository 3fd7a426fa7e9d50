"""Conversions that keep every value or fail, naming the column and the value."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.rescale import exact_cast
from comporta.columnar.stream import Stream, find_column, mapped
from comporta.columnar.types import INSTANT, MAX_DIGITS, WALL_TIME, is_storable, is_time, type_name
from comporta.columnar.values import python_values
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.values import to_json

# A source marks a date that does not exist (infinity, a zero date) with the extreme of its type, as DuckDB does.
NO_DATE = 2**31 - 1
NO_TIME = 2**63 - 1

_EPOCH = datetime(1970, 1, 1)
_DAYS = ((date.min - _EPOCH.date()).days, (date.max - _EPOCH.date()).days)
_MICROSECONDS = tuple((edge - _EPOCH) // timedelta(microseconds=1) for edge in (datetime.min, datetime.max))
_SIGNED = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}

Nulled = Callable[[str, int, str], None]
"""Called with the column, how many of its values became null, and an example."""


def cannot_hold(column: str, value: object, type: str) -> DataError:
    return DataError(
        _(
            "the column {column} holds {value}, which {type} cannot hold exactly.",
            column=column,
            value=value,
            type=type,
        ),
        _("Correct the value at the source, or cast the column in the query: to text, if every digit matters."),
    )


def too_fine(column: str, value: object, type: str) -> DataError:
    """For a number that does not fit because its column has too many places."""
    advice = advise(
        _(
            "Set Scale on the database's extractor, such as Scale: 10, to round numbers whose type declares"
            " no scale; if the table already has more places, then run once with --context Total. Scale "
            "rounds no key and no cursor. Or round or cast the column in the query: to text, if every digit"
            " matters."
        ),
        _(
            "Set Scale on the database's extractor, such as 10, to round numbers whose type declares no "
            "scale; if the table already has more places, then run once as Total. Scale rounds no key and "
            "no cursor. Or round or cast the column in the query: to text, if every digit matters."
        ),
        "open",
    )
    return DataError(cannot_hold(column, value, type).cause, advice)


def cast(values: pa.Array, type: pa.DataType, column: str) -> pa.Array:
    if values.type == type:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), type)
    if pa.types.is_nested(values.type):
        try:
            return pa.array([None if value is None else to_json(value) for value in python_values(values)], type)
        except OverflowError:
            raise cannot_hold(column, _("a time outside the years 1 to 9999"), "JSON") from None
    if isinstance(values, pa.ExtensionArray):
        uuids = isinstance(values.type, pa.UuidType)
        return (
            pa.array([each and str(each) for each in values.to_pylist()], type) if uuids else values.storage.cast(type)
        )
    if pa.types.is_integer(values.type) and pa.types.is_decimal(type):
        # Arrow would judge by the integer's type rather than by its values.
        values = values.cast(pa.decimal128(20, 0))
    try:
        return exact_cast(values, type)
    except pa.ArrowInvalid:
        widened = pa.types.is_decimal(values.type) and getattr(type, "precision", 0) == MAX_DIGITS and type.scale
        raise (too_fine if widened else cannot_hold)(column, _first_misfit(values, type), type_name(type)) from None


def _first_misfit(values: pa.Array, type: pa.DataType) -> str:
    while len(values) > 1:
        half = values[: len(values) // 2]
        try:
            exact_cast(half, type)
        except pa.ArrowInvalid:
            values = half
        else:
            values = values[len(half) :]
    return str(values.cast(pa.string())[0].as_py())


def as_schema(stream: Stream, schema: pa.Schema) -> Stream:
    """Casts a stream to a schema. Columns match by name, and one that the stream lacks is null."""
    names = [find_column(name, stream.schema.names) for name in schema.names]

    def column(batch: pa.RecordBatch, name: str | None, field: pa.Field) -> pa.Array:
        return pa.nulls(len(batch), field.type) if name is None else cast(batch.column(name), field.type, name)

    pairs = list(zip(names, schema, strict=True))
    return mapped(stream, schema, lambda batch: pa.record_batch([column(batch, *each) for each in pairs], schema))


def storable(stream: Stream, nulled: Nulled) -> Stream:
    """The stream in the types that a table holds."""
    schema = pa.schema([(field.name, storable_type(field.name, field.type)) for field in stream.schema])

    def converted(batch: pa.RecordBatch) -> pa.RecordBatch:
        pairs = zip(batch.columns, schema, strict=True)
        return pa.record_batch([_storable_values(values, field, nulled) for values, field in pairs], schema=schema)

    return mapped(stream, schema, converted)


def storable_type(column: str, type: pa.DataType) -> pa.DataType:
    kinds = pa.types
    if is_storable(type):
        return type
    if type in _SIGNED:
        return _SIGNED[type]
    if kinds.is_dictionary(type):
        return storable_type(column, type.value_type)
    if kinds.is_timestamp(type):
        return INSTANT if type.tz else WALL_TIME
    if kinds.is_date(type):
        return pa.date32()
    if kinds.is_decimal(type):
        return pa.decimal128(min(type.precision, MAX_DIGITS), min(max(type.scale, 0), MAX_DIGITS))
    if kinds.is_large_binary(type) or kinds.is_binary_view(type) or kinds.is_fixed_size_binary(type):
        return pa.binary()
    if kinds.is_large_string(type) or kinds.is_string_view(type) or kinds.is_time(type) or kinds.is_null(type):
        return pa.string()
    if kinds.is_nested(type) or isinstance(type, pa.UuidType | pa.JsonType):
        return pa.string()
    if kinds.is_float16(type):
        return pa.float32()
    raise DataError(
        _("the column {column} has the type {type}, which no table can hold.", column=column, type=type),
        _("Cast it to text in the query."),
    )


def _storable_values(values: pa.Array, field: pa.Field, nulled: Nulled) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if not is_time(field.type):
        return cast(values, field.type, field.name)
    values = cast(_existing(values, field.name, nulled), field.type, field.name)
    low, high = _DAYS if field.type == pa.date32() else _MICROSECONDS
    for edge in _extremes(values):
        if not low <= edge <= high:
            shown = pa.array([edge], _numbers(values).type).view(values.type).cast(pa.string())[0]
            raise cannot_hold(field.name, shown, type_name(field.type))
    return values


def _existing(values: pa.Array, column: str, nulled: Nulled) -> pa.Array:
    mark = NO_DATE if values.type.bit_width == 32 else NO_TIME
    found = [edge for edge in _extremes(values) if abs(edge) >= mark]
    if not found:
        return values
    marked = pc.or_(pc.greater_equal(_numbers(values), mark), pc.less_equal(_numbers(values), -mark))
    nulled(column, marked.true_count, "infinity" if found[-1] > 0 else "-infinity")
    return pc.if_else(marked, pa.scalar(None, values.type), values)


def _numbers(times: pa.Array) -> pa.Array:
    return times.view(pa.int32() if times.type.bit_width == 32 else pa.int64())


def _extremes(times: pa.Array) -> list[int]:
    return [edge for edge in pc.min_max(_numbers(times)).as_py().values() if edge is not None]
