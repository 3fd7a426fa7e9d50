"""Days and instants in the terms of a time column. Zones are worked out here, as Arrow has no zone data on Windows."""

from datetime import date, datetime, time, timedelta, tzinfo

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.model.contexts import Window, midnight

FUTURE_MARGIN = timedelta(days=1)
"""A cursor further than this ahead of its extraction is a mistake, not a clock or a zone that differs."""


def as_column_value(instant: datetime, type: pa.DataType, zone: tzinfo) -> date:
    """What a column of this type reads at that instant. One without a zone is taken to be in the tenant's."""
    if type == INSTANT:
        return instant
    wall = instant.astimezone(zone).replace(tzinfo=None)
    return wall if type == WALL_TIME else wall.date()


def window_edges(window: Window, type: pa.DataType, zone: tzinfo) -> tuple[date, date]:
    """The first value inside the window, and the first one after it."""
    if type == INSTANT:
        return midnight(window.first, zone), midnight(window.after, zone)
    if type == WALL_TIME:
        return datetime.combine(window.first, time()), datetime.combine(window.after, time())
    return window.first, window.after


def in_window(values: pa.Array, window: Window, zone: tzinfo) -> pa.Array:
    """Whether each value is inside the window. A null is not."""
    first, after = (pa.scalar(edge, values.type) for edge in window_edges(window, values.type, zone))
    return pc.and_(pc.greater_equal(values, first), pc.less(values, after)).fill_null(False)
