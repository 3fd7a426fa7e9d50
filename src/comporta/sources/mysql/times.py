"""Dates and times, from the parts in which the server sends them."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import INSTANT
from comporta.sources.mysql.cells import Cells, Numbers, array

Nulled = Callable[[int, str], None]
"""Told how many dates do not exist, and one of them."""
_DAY = {"year": (0, "<u2"), "month": (2, "u1"), "day": (3, "u1")}
_CLOCK = {"hour": (4, "u1"), "minute": (5, "u1"), "second": (6, "u1"), "micro": (7, "<u4")}
_SPAN = {"negative": (0, "u1"), "days": (1, "<u4")} | {name: (at + 1, type) for name, (at, type) in _CLOCK.items()}


@cache
def _first_days() -> Numbers:
    """Of each month since the year 0, in days since 1970."""
    return np.arange("0000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)


def _days(parts: dict[str, Numbers], present: Numbers, nulled: Nulled) -> tuple[Numbers, Numbers]:
    """And which of them exist: a server may keep 0000-00-00, 2026-03-00 and 2026-02-31."""
    year, month, day = parts["year"], parts["month"], parts["day"]
    months = year * 12 + month - 1
    days = _first_days().take(months, mode="clip") + day - 1
    real = (year > 0) & (month > 0) & (month <= 12) & (day > 0) & (days < _first_days().take(months + 1, mode="clip"))
    if len(unreal := np.flatnonzero(present & ~real)):
        nulled(len(unreal), f"{year[unreal[0]]:04}-{month[unreal[0]]:02}-{day[unreal[0]]:02}")
    return days, real


def dates(cells: Cells, nulled: Nulled) -> pa.Array:
    days, real = _days(cells.record(**_DAY), cells.present, nulled)
    return array(days.astype(np.int32), pa.date32(), real)


def moments(cells: Cells, nulled: Nulled, type: pa.DataType, offset: timedelta) -> pa.Array:
    """Reads dates and times from a clock that is `offset` ahead of the type's."""
    parts = cells.record(**_DAY, **_CLOCK)
    days, real = _days(parts, cells.present, nulled)
    seconds = days * 86400 + parts["hour"] * 3600 + parts["minute"] * 60 + parts["second"] - int(offset.total_seconds())
    return array(seconds * 1_000_000 + parts["micro"], type, real)


def instants(cells: Cells, nulled: Nulled) -> pa.Array:
    """Reads microseconds since 1970 as instants; 0 is the zero date."""
    values = cells.fixed("<i8")
    if count := int(np.count_nonzero(cells.present & (values == 0))):
        nulled(count, "0000-00-00")
    return array(values, INSTANT, cells.present & (values != 0))


def spans(cells: Cells, digits: int) -> pa.Array:
    """A TIME as the server prints it. It is no time of day: it runs from -838:59:59 to 838:59:59."""
    parts = cells.record(**_SPAN)

    def padded(values: Numbers, width: int) -> pa.Array:
        return pc.ascii_lpad(array(values, pa.int64(), cells.present).cast(pa.string()), width, "0")

    clock = [padded(each, 2) for each in (parts["days"] * 24 + parts["hour"], parts["minute"], parts["second"])]
    text = pc.binary_join_element_wise(*clock, ":")
    if digits := min(digits, 6):
        text = pc.binary_join_element_wise(text, padded(parts["micro"] // 10 ** (6 - digits), digits), ".")
    return pc.if_else(pa.array(parts["negative"] > 0), pc.binary_join_element_wise("-", text, ""), text)
