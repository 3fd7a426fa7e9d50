"""A proof in slices: which part of a large table a reconcile reads tonight."""

from datetime import date, timedelta, tzinfo
from decimal import Decimal
from math import floor, isfinite
from typing import Any

from comporta.api.jobs import Part
from comporta.columnar.stream import find_column
from comporta.model.contexts import OPEN, Window
from comporta.model.days import whole_periods
from comporta.model.writer_state import Proving
from comporta.tenant.runs.attempt import Attempt
from comporta.warehouse.filters import beyond, day_of, in_share
from comporta.warehouse.rowset import RowSet

_SAMPLE_ROWS, _SAMPLE_FILES = 4000, 40


def next_part(attempt: Attempt, proving: Proving | None) -> tuple[Part, float] | None:
    """The next slice, and the fraction of the rows that is proved after it. None if the table is proved whole."""
    spec, wanted = attempt.spec, attempt.spec.request.part
    if wanted is None or (wanted >= 1 and not proving) or spec.traits.by_period:
        return None
    with attempt.host.holder.hold(spec.table_refs):
        rows = max((in_share(spec.tenant.snapshot(each.id).rows, each.share) for each in spec.targets), key=len)
        values = _sample(rows, spec.flow.load_type_column or "", attempt.runtime.zone)
    if spec.flow.window_column:
        grain = spec.traits.grain
        values = [whole_periods(Window(first=day, last=day), grain).first for day in values if isinstance(day, date)]
    low = proving.through if proving else None
    if not values or (low is not None and type(low) is not type(values[0])):
        return None
    later = [value for value in values if low is None or value >= low]
    high = next((value for value in later[round(wanted * len(values)) :] if value > later[0]), None)
    if low is None and high is None:
        return None
    return Part(low=low, high=high), sum(high is None or value < high for value in values) / len(values)


def _sample(rows: RowSet, name: str, zone: tzinfo) -> list[Any]:
    """A sorted sample of the column, as days or whole numbers. Empty for a column of text."""
    if (column := find_column(name, rows.schema.names)) is None:
        return []
    values = [
        v for batch in rows.sample(_SAMPLE_ROWS, _SAMPLE_FILES).stream([column]).batches for v in batch[0].to_pylist()
    ]
    days = [day_of(value, zone) for value in values if isinstance(value, date)]
    numbers = [floor(value) for value in values if isinstance(value, int | float | Decimal) and isfinite(value)]
    return sorted(day for day in days if day and OPEN.first < day < OPEN.last) or sorted(numbers)


def days_of(part: Part) -> Window:
    return Window(first=part.low or OPEN.first, last=part.high - timedelta(days=1) if part.high else OPEN.last)


def in_part(rows: RowSet, name: str, part: Part, zone: tzinfo) -> RowSet:
    if (column := find_column(name, rows.schema.names)) is None:
        return rows
    if part.low is not None:
        rows = beyond(rows, column, part.low, zone, inclusive=True)
    return rows if part.high is None else rows - beyond(rows, column, part.high, zone, inclusive=True)
