"""Picks the rows that meet a user's Filter, with its values fitted to their columns' types."""

import math
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal, InvalidOperation
from functools import reduce
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import DataFile
from comporta.api.host import Condition
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import require_column
from comporta.columnar.types import INSTANT, MAX_DIGITS, is_number, is_time, type_name
from comporta.model.contexts import midnight
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.variables import plain
from comporta.warehouse.filters import comparable, in_one_type, in_range, with_null
from comporta.warehouse.rowset import RowSet, RowTest

_TICK = timedelta(microseconds=1)


class _Span(NamedTuple):
    """The column's values that equal a given one. A day has many times; 1.5 has no integer, so least is past most."""

    least: Any
    most: Any


def meeting(rows: RowSet, condition: Condition, runtime: Runtime) -> RowSet:
    """The rows that meet a declarative condition. Values are compared exactly."""
    runtime.cancellation.check()
    op = condition.op
    if op == "and":
        return reduce(lambda left, part: meeting(left, part, runtime), condition.parts, rows)
    if op == "or":
        return rows - reduce(lambda left, part: left - meeting(left, part, runtime), condition.parts, rows)
    field = rows.schema.field(require_column(condition.column, rows.data_columns, "Filter"))
    if op in ("is_null", "not_null"):
        return with_null(rows, field.name) if op == "is_null" else rows - with_null(rows, field.name)
    spans = [_span(value, field, runtime.zone) for value in condition.values]
    if op == "like":
        if field.type != pa.string():
            raise _misfit(condition.values[0], field)
        like = RowTest([field.name], lambda _file: None, lambda batch: pc.match_like(batch[0], spans[0].least))
        return rows.where(like)
    if op == "between":
        return in_range(rows, field.name, ge=spans[0].least, le=spans[1].most)
    if op in ("lt", "le", "gt", "ge"):
        return in_range(rows, field.name, **{op: spans[0].least if op in ("lt", "ge") else spans[0].most})
    equal = rows.where(_among(field, spans))
    return rows - equal - with_null(rows, field.name) if op == "ne" else equal


def _among(field: pa.Field, spans: list[_Span]) -> RowTest:
    spans = [span for span in spans if span.least <= span.most]
    points = [span.least for span in spans if span.least == span.most]

    def by_stats(file: DataFile) -> bool | None:
        _nulls, low, high = file.bounds(field.name)
        apart = (comparable(low, high, least) and (most < low or high < least) for least, most in spans)
        return False if all(apart) else None

    def by_rows(batch: pa.RecordBatch) -> pa.Array:
        found = pc.is_in(*in_one_type(batch.column(0), points))
        for span in spans:
            if span.least != span.most:
                values, (least, most) = in_one_type(batch.column(0), list(span))
                found = pc.or_(found, pc.and_(pc.greater_equal(values, least), pc.less_equal(values, most)))
        return found

    return RowTest([field.name], by_stats, by_rows)


def _span(value: Any, field: pa.Field, zone: tzinfo) -> _Span:
    type = field.type
    with suppress(ValueError, InvalidOperation, OverflowError):
        if is_time(type) and isinstance(value, str | date):
            return _time_span(value, type, zone)
        if is_number(type) and not isinstance(value, bool) and math.isfinite(number := Decimal(plain(value))):
            return _number_span(number, type)
        if type == pa.bool_() and (truth := {"true": True, "false": False}.get(plain(value).lower())) is not None:
            return _Span(truth, truth)
        if type == pa.string() and isinstance(value, str | date):
            return _Span(plain(value), plain(value))
    raise _misfit(value, field)


def _number_span(number: Decimal, type: pa.DataType) -> _Span:
    if pa.types.is_floating(type):
        return _Span(float(number), float(number))
    step = Decimal(1).scaleb(-getattr(type, "scale", 0))
    edges = (number.quantize(step, rounding, Context(2 * MAX_DIGITS)) for rounding in (ROUND_CEILING, ROUND_FLOOR))
    return _Span(*(map(int, edges) if pa.types.is_integer(type) else edges))


def _time_span(value: str | date, type: pa.DataType, zone: tzinfo) -> _Span:
    if isinstance(value, str):
        value = date.fromisoformat(value) if len(value) <= len("2026-08-11") else datetime.fromisoformat(value)
    if not isinstance(value, datetime):
        if type == pa.date32():
            return _Span(value, value)
        if type == INSTANT:
            return _Span(midnight(value, zone), midnight(value + timedelta(days=1), zone) - _TICK)
        return _Span(datetime.combine(value, time.min), datetime.combine(value, time.max))
    if type == INSTANT:
        instant = (value if value.tzinfo else value.replace(tzinfo=zone)).astimezone(UTC)
        return _Span(instant, instant)
    wall = value.astimezone(zone).replace(tzinfo=None) if value.tzinfo else value
    if type == pa.date32():
        return _Span(wall.date() + timedelta(days=wall.time() != time.min), wall.date())
    return _Span(wall, wall)


def _misfit(value: Any, field: pa.Field) -> DataError:
    return DataError(
        _(
            "Filter compares {column}, which is {type}, with {value}.",
            column=field.name,
            type=type_name(field.type),
            value=repr(value) if isinstance(value, str) else plain(value),
        ),
        _("Write text in quotes, a number as 1234.5 and a date as 2026-08-11. Only text takes like."),
    )
