"""Checks the variables that a Configurator sets, above all the window and the cursor, which decide what is loaded."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time, tzinfo
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.convert import cast
from comporta.columnar.stream import Stream, find_column
from comporta.columnar.types import is_number, is_time
from comporta.model.contexts import Window
from comporta.model.errors import DataError
from comporta.model.i18n import _, number
from comporta.model.variables import EmptyCursor, EndOfDay, plain

_BOUNDS = ("StartDate", "EndDate", "LastDataPoint")
_EMPTY_TIME = datetime(1901, 1, 1)
_MOMENT = re.compile(
    r"\b(?:\d{4}[-/]\d\d(?:[-/]\d\d)?|\d\d?[-/.]\d\d?[-/.]\d{4}|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]))"
    r"(?:[T ]?\d\d:?\d\d[\d:.]*(?:Z|[-+]\d\d:?\d\d)?)?(?!\d)|\A-?[12]\d{9}(?:\d{3})?\Z"
)
_STAND_IN_YEAR = re.compile(r"(?<!\d)(?:1899|190[01])")


def refuse_bounds(given: Mapping[str, Any]) -> None:
    for name in _BOUNDS:
        if name in given:
            raise DataError(
                _("a Configurator with an input cannot set {name}, as other nodes have used it already.", name=name),
                _("Set it in a Configurator without inputs, or give the variable another name."),
            )


def with_bounds(
    given: Mapping[str, Any], before: Mapping[str, Any], zone: tzinfo, warn: Callable[[str, str], None]
) -> dict[str, Any]:
    """The variables, with the window as whole days and the cursor in the terms of the one that it replaces."""
    taken = dict(given)
    if "StartDate" in given:
        taken["StartDate"] = _day("StartDate", given["StartDate"], zone)
    if "EndDate" in given:
        taken["EndDate"] = EndOfDay(_day("EndDate", given["EndDate"], zone))
    window = window_of({**before, **taken})
    if window.first > window.last:
        raise DataError(_("the window {text} ends before it starts.", text=window), _("Put the earlier day first."))
    if "LastDataPoint" in given:
        old = before["LastDataPoint"]
        new = taken["LastDataPoint"] = _cursor(given["LastDataPoint"], old, zone)
        if _is_ahead(new, old):
            message = _(
                "the cursor was moved ahead, from {old} to {new}. Rows in between are not read.",
                old=plain(old),
                new=plain(new),
            )
            warn("cursor-skipped", message)
    return taken


def window_of(variables: Mapping[str, Any]) -> Window:
    return Window(first=variables["StartDate"], last=variables["EndDate"].day)


def from_empty_cursor(name: str, value: Any, empty: EmptyCursor, warn: Callable[[str, str], None]) -> Any:
    """What a script made of the stand-in is an empty cursor too, so that a comparison with it brings every row."""
    moments = [found[0] for found in _MOMENT.finditer(plain(value)) if _STAND_IN_YEAR.search(found[0])]
    if moments == [plain(value)] or (empty.numeric and _is_number(value) and value < 0):
        return EmptyCursor(empty.numeric, value)
    if moments:
        message = _(
            "{name} holds {value}, made from the empty cursor, so rows with a null or older cursor may be missed. "
            "Set LastDataPoint itself, and use that in the query.",
            name=name,
            value=moments[0],
        )
        warn("cursor-stand-in", message)
    return value


def _moment(value: Any) -> datetime | None:
    if isinstance(value, str):
        with suppress(ValueError):
            return datetime.fromisoformat(value.strip())
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    return None


def _day(name: str, value: Any, zone: tzinfo) -> date:
    moment = _moment(value)
    if moment is None or not 1 < moment.year < 9999:
        raise DataError(
            _("{name} was set to {value}, which cannot bound a window.", name=name, value=repr(plain(value))),
            _("Give it a date, or text such as 2026-08-11."),
        )
    return (moment.astimezone(zone) if moment.tzinfo else moment).date()


def _cursor(value: Any, old: Any, zone: tzinfo) -> Any:
    empty = old if isinstance(old, EmptyCursor) else EmptyCursor(_is_number(old))
    if value is None:
        return empty
    if isinstance(value, bool | list | dict):
        raise DataError(
            _("LastDataPoint was set to {value}, which cannot be a cursor.", value=plain(value)),
            _("Give it a time, a number or a text."),
        )
    moment = None if isinstance(old, str) else _moment(value)
    if old is empty:
        # A script is shown a stand-in for the empty cursor. Stepping back from that must still bring every row.
        still_empty = moment.replace(tzinfo=None) <= _EMPTY_TIME if moment else _is_number(value) and value <= 0
        return empty if still_empty else value
    if moment is None or not isinstance(old, date):
        return value
    if isinstance(old, datetime) and old.tzinfo:
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    wall = moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
    return wall if isinstance(old, datetime) else wall.date()


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal)


def _is_ahead(new: Any, old: Any) -> bool:
    comparable = type(new) is type(old) or (_is_number(new) and _is_number(old))
    return comparable and not isinstance(old, EmptyCursor) and bool(new > old)


def watching_stand_in(stream: Stream, column: str, warn: Callable[[str, str], None]) -> Stream:
    """Warns of rows that a script would drop by comparing them with the empty cursor's stand-in: nulls, or 1899."""
    name = find_column(column, stream.schema.names)

    def batches() -> Iterator[pa.RecordBatch]:
        count = 0
        for batch in stream.batches:
            values = batch.column(name)
            least = 0 if is_number(values.type) else _EMPTY_TIME.date()
            count += len(values) - pc.greater(values, cast(pa.array([least]), values.type, column)[0]).true_count
            yield batch
        if count:
            message = _(
                "rows whose {column} is null or not past the stand-in for the empty cursor: {count}. "
                "A script that compares them with LastDataPoint drops them; compare in the query instead.",
                column=name,
                count=number(count),
            )
            warn("cursor-stand-in", message)

    comparable = name is not None and (is_number(type := stream.schema.field(name).type) or is_time(type))
    return Stream(stream.schema, batches()) if comparable else stream
