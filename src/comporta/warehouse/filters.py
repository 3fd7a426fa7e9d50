"""Picks rows by share, window, range or condition. A file is read only if its statistics leave a doubt."""

import math
import operator
from collections.abc import Callable, Container
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal, InvalidOperation
from functools import reduce
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import AGENT_ID, FLOW_ID, RUN_ID, Bounds, DataFile
from comporta.api.host import Condition
from comporta.columnar.rescale import fitted
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import find_column, require_column
from comporta.columnar.times import window_edges
from comporta.columnar.types import INSTANT, MAX_DIGITS, WIDE_DIGITS, is_number, is_time, type_name
from comporta.model.contexts import Window, midnight
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.share import Share
from comporta.model.variables import plain
from comporta.warehouse.rowset import RowSet, RowTest

_COMPARISONS = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
"""Python's name for each, and Arrow's."""
_TICK = timedelta(microseconds=1)


def _only_value(bounds: Bounds) -> Any:
    return bounds.low if bounds.nulls == 0 and bounds.low == bounds.high else None


def _by_writer(accepts: Callable[[int | None, int | None], bool]) -> RowTest:
    def by_stats(file: DataFile) -> bool | None:
        flow, agent = _only_value(file.bounds(FLOW_ID)), _only_value(file.bounds(AGENT_ID))
        return None if flow is None or agent is None else accepts(flow, agent)

    def by_rows(batch: pa.RecordBatch) -> pa.Array:
        # One number per pair, so that each writer is judged once.
        flows, agents = (column.cast(pa.int64()).fill_null(0) for column in batch.columns)
        writers = pc.add(pc.shift_left(flows, 32), agents)
        accepted = [writer for writer in writers.unique().to_pylist() if accepts(*divmod(writer, 1 << 32))]
        return pc.is_in(writers, pa.array(accepted, pa.int64()))

    return RowTest([FLOW_ID, AGENT_ID], by_stats, by_rows)


def in_share(rows: RowSet, share: Share) -> RowSet:
    return rows if share.whole else rows.where(_by_writer(share.holds))


def written_by(rows: RowSet, share: Share) -> RowSet:
    """The rows of this very flow on this very agent."""
    return rows.where(_by_writer(share.wrote))


def of_flows(rows: RowSet, flows: Container[int | None]) -> RowSet:
    return rows.where(_by_writer(lambda flow, _agent: flow in flows)) if flows else rows.none()


def from_runs(rows: RowSet, runs: set[int]) -> RowSet:
    def by_stats(file: DataFile) -> bool | None:
        bounds = file.bounds(RUN_ID)
        if (only := _only_value(bounds)) is not None:
            return only in runs
        return None if bounds.low is None or any(bounds.low <= run <= bounds.high for run in runs) else False

    wanted = pa.array(runs, pa.int64())
    return rows.where(RowTest([RUN_ID], by_stats, lambda batch: pc.is_in(batch.column(0), wanted)))


def within(rows: RowSet, column: str, window: Window, zone: tzinfo) -> RowSet:
    first, after = window_edges(window, rows.schema.field(column).type, zone)
    return in_range(rows, column, ge=first, lt=after)


def in_range(rows: RowSet, column: str, **edges: Any) -> RowSet:
    """The rows whose value passes every comparison, as in `in_range(rows, "ID", ge=1, lt=10)`."""

    def by_stats(file: DataFile) -> bool | None:
        nulls, low, high = file.bounds(column)
        if nulls == file.rows:
            return False
        if not _comparable(low, high, *edges.values()):
            return None
        passed = [[getattr(operator, op)(bound, edge) for bound in (low, high)] for op, edge in edges.items()]
        if not all(map(any, passed)):
            return False
        return True if nulls == 0 and all(map(all, passed)) else None

    def by_rows(batch: pa.RecordBatch) -> pa.Array:
        values, given = _in_one_type(batch.column(0), list(edges.values()))
        masks = (pc.call_function(_COMPARISONS[op], [values, edge]) for op, edge in zip(edges, given, strict=True))
        return reduce(pc.and_, masks)

    return rows.where(RowTest([column], by_stats, by_rows))


def _in_one_type(values: pa.Array, given: list[Any]) -> tuple[pa.Array, pa.Array]:
    """Both as arrays of the column's type, or of a wider one where a number is beyond it."""
    try:
        is_decimal = pa.types.is_decimal(values.type)
        return values, pa.array([fitted(each, values.type) for each in given] if is_decimal else given, values.type)
    except (pa.ArrowInvalid, OverflowError):
        wide = pa.decimal256(WIDE_DIGITS, getattr(values.type, "scale", 0))
        return values.cast(wide), pa.array(map(Decimal, given), wide)


def with_null(rows: RowSet, column: str) -> RowSet:
    def by_stats(file: DataFile) -> bool | None:
        return {0: False, file.rows: True, None: None}.get(file.bounds(column).nulls)

    return rows.where(RowTest([column], by_stats, lambda batch: batch.column(0).is_null()))


def has_values(rows: RowSet, column: str) -> bool:
    doubtful = rows.in_files(lambda file: file.bounds(column).nulls != file.rows)
    return any(batch.column(0).null_count < len(batch) for batch in doubtful.stream([column]).batches)


def oldest_day(rows: RowSet, column: str, zone: tzinfo) -> date | None:
    return _day(min, rows, column, zone)


def newest_day(rows: RowSet, column: str, zone: tzinfo) -> date | None:
    return _day(max, rows, column, zone)


def _day(pick: Callable[..., Any], rows: RowSet, column: str, zone: tzinfo) -> date | None:
    if (name := find_column(column, rows.schema.names)) is None or not is_time(rows.schema.field(name).type):
        return None
    edges = [edge for batch in rows.stream([name]).batches for edge in pc.min_max(batch.column(0)).as_py().values()]
    return day_of(pick(filter(None, edges), default=None), zone)


def day_of(value: date | None, zone: tzinfo) -> date | None:
    if isinstance(value, datetime):
        return (value.astimezone(zone) if value.tzinfo else value).date()
    return value


def beyond(rows: RowSet, column: str, edge: Any, zone: tzinfo, inclusive: bool = False) -> RowSet:
    """The rows whose value is greater than `edge`. As the edge of a column of times, a day stands for its start."""
    type = rows.schema.field(column).type
    if is_time(type) and not isinstance(edge, datetime):
        edge = window_edges(Window(first=edge, last=edge), type, zone)[0]
    elif pa.types.is_decimal(type) or pa.types.is_floating(type):
        edge = Decimal(edge) if pa.types.is_decimal(type) else float(edge)
    compare = pc.greater_equal if inclusive else pc.greater
    return rows.where(
        RowTest([column], lambda _file: None, lambda batch: compare(batch.column(0), pa.scalar(edge, type)))
    )


def near(rows: RowSet, others: RowSet, columns: list[str]) -> RowSet:
    """Those of `rows` in files that may hold the same values in these columns as one of `others`."""
    files = others.files
    return rows.in_files(lambda file: any(all(_may_meet(file, other, column) for column in columns) for other in files))


def _may_meet(one: DataFile, other: DataFile, column: str) -> bool:
    a, b = one.bounds(column), other.bounds(column)
    if (a.nulls != 0 and b.nulls != 0) or not _comparable(a.low, a.high, b.low, b.high):
        return True
    return bool(a.low <= b.high and b.low <= a.high)


def _comparable(*values: Any) -> bool:
    """Whether all are known and of one type. Bounds differ in type while a column is being widened."""
    return values[0] is not None and len({type(value) for value in values}) == 1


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
        apart = (_comparable(low, high, least) and (most < low or high < least) for least, most in spans)
        return False if all(apart) else None

    def by_rows(batch: pa.RecordBatch) -> pa.Array:
        found = pc.is_in(*_in_one_type(batch.column(0), points))
        for span in spans:
            if span.least != span.most:
                values, (least, most) = _in_one_type(batch.column(0), list(span))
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
