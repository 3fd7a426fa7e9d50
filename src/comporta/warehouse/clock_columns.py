"""Columns such as now(), which differ each time that a row is read, and so are left out of comparisons of rows."""

from collections.abc import Container
from datetime import UTC, datetime, timedelta, tzinfo

from comporta.api.files import LOADED_AT
from comporta.columnar.times import as_column_value
from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.warehouse.rowset import RowSet

_AHEAD = timedelta(minutes=1)
"""By which a source's clock may be fast."""


def steady_columns(arrived: RowSet, known: Container[str], kept: Container[str], zone: tzinfo) -> list[str]:
    """Less those that the flow's text shows to be the clock, and those that hold only times from during the read.

    `known` and `kept` are in lower case. The `kept` ones always count.
    """
    return [
        name
        for name in arrived.data_columns
        if name.casefold() in kept or not (name.casefold() in known or _is_clock(arrived, name, zone))
    ] or arrived.data_columns


def _is_clock(arrived: RowSet, name: str, zone: tzinfo) -> bool:
    type = arrived.schema.field(name).type
    if type not in (INSTANT, WALL_TIME) or not arrived:
        return False
    end = datetime.now(UTC) + _AHEAD

    def during_the_read(clock: tzinfo) -> bool:
        for file in arrived.files:
            (nulls, low, high), start = file.bounds(name), file.bounds(LOADED_AT).low
            if (
                nulls != 0
                or start is None
                or not isinstance(low, datetime)
                or (low.tzinfo is None) != (type == WALL_TIME)
            ):
                return False
            if low < as_column_value(start, type, clock) or high > as_column_value(end, type, clock):
                return False
        return True

    return during_the_read(zone) or during_the_read(UTC)
