"""Dates and times as people write them, read exactly."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from comporta.columnar.types import INSTANT
from comporta.formats.cells import ZERO, Cells, Trial, Vector, as_arrow, shaped, text_bytes
from comporta.formats.date_layouts import SERIAL, UNIX, Layout, layout_of
from comporta.formats.number_formats import shown

_MINUTE = 60_000_000
_DAY = 1440 * _MINUTE
_LAST_SHORT_YEAR = 49
# The first day of each month from the year 0 on, in days since 1970.
_MONTH_STARTS = (np.arange(10_000 * 12 + 1) - 1970 * 12).astype("M8[M]").astype("M8[D]").astype(np.int32)
_FIRST, _AFTER = int(_MONTH_STARTS[12]) * _DAY, int(_MONTH_STARTS[-1]) * _DAY
_LIKELY = [int(_MONTH_STARTS[year * 12]) * _DAY for year in (1800, 2200)]
_EPOCH = datetime(1970, 1, 1)


class _Read(NamedTuple):
    moments: Vector
    """Microseconds since 1970: in UTC where the text has a zone."""
    fits: Vector
    traits: dict[str, Vector]


@dataclass(frozen=True)
class Dates:
    format: str
    """A .NET format, a key of `UNIX`, `SERIAL`, or an order of day and month."""
    zone: ZoneInfo
    kind: str | None = None
    """The declared one."""

    def may_fit(self, shape: str) -> bool:
        return self.format in (*UNIX, SERIAL) or layout_of(shape, self.format) is not None

    def trial(self, cells: Cells) -> Trial:
        moments, fits, traits = self._read(cells)
        if self.kind is None and any(dotted := [bool(re.match(r"\d+\.\d", shape)) for shape in cells.shapes]):
            # As 1.01.0002 is an account.
            fits &= ~cells.by_shape(dotted) | ((moments >= _LIKELY[0]) & (moments < _LIKELY[1]))
        if self.kind == "date":
            fits &= moments % _DAY == 0
        if self.kind in ("date", "timestamp") and "zoned" in traits:
            fits &= ~traits["zoned"]
        return Trial(fits | traits.get("zero", False), traits)

    def values(self, cells: Cells, type: pa.DataType) -> pa.Array:
        moments, fits, traits = self._read(cells)
        if type == INSTANT and (local := fits & ~traits.get("zoned", np.False_)).any():
            moments[local] -= _offsets(moments[local], self.zone)
        numbers = (moments // _DAY).astype(np.int32) if type == pa.date32() else moments
        return as_arrow(numbers, type, None if fits.all() else fits)

    def _read(self, cells: Cells) -> _Read:
        if self.format in UNIX:
            return _unix(cells, UNIX[self.format], self.kind == "timestamptz")
        if self.format == SERIAL:
            texts = pa.array(map(_from_serial, cells.texts.to_pylist()), pa.string())
            return Dates("yyyy-MM-dd", self.zone)._read(shaped(texts, None))
        data, edges = text_bytes(cells.texts)
        digits, starts = data - ZERO, edges[:-1].astype(np.intp)
        layouts = [layout_of(shape, self.format) for shape in cells.shapes]
        if len(set(layouts)) == 1 and layouts[0]:
            return _read_layout(digits, starts, layouts[0])
        read = _Read(np.zeros(len(starts), np.int64), np.zeros(len(starts), bool), {})
        for layout in filter(None, set(layouts)):
            chosen = np.flatnonzero(cells.by_shape([each == layout for each in layouts]))
            read.moments[chosen], read.fits[chosen], traits = _read_layout(digits, starts[chosen], layout)
            for name, marked in traits.items():
                read.traits.setdefault(name, np.zeros(len(starts), bool))[chosen] = marked
        return read


def _read_layout(digits: Vector, starts: Vector, layout: Layout) -> _Read:
    def number(start: int, length: int) -> Vector:
        total = digits[start:].take(starts).astype(np.int32)
        for place in range(start + 1, start + length):
            total *= 10
            total += digits[place:].take(starts)
        return total

    fields = {name: number(start, length) for name, start, length in layout.spans}
    lengths = {name: length for name, _start, length in layout.spans}
    year, month, day = fields["year"], fields.get("month", layout.month), fields.get("day", 1)
    written = year
    if lengths["year"] == 2:
        year = year + np.where(year > _LAST_SHORT_YEAR, 1900, 2000)
    months = year * 12 + month - 1
    days = _MONTH_STARTS.take(months, mode="clip") + day - 1
    fits = (year > 0) & (month > 0) & (month <= 12) & (day > 0) & (days < _MONTH_STARTS.take(months + 1, mode="clip"))
    zero = ~fits
    if zero.any():
        # Spreadsheets show an empty date as 0 January 1900, and count a 29 February in that year.
        in_1900 = (year == 1900) & (((month == 1) & (day == 0)) | ((month == 2) & (day == 29)))
        zero = in_1900 | ((written == 0) & (month == 0) & (day == 0))
    moments = days.astype(np.int64) * _DAY
    if "hour" in fields:
        hour, minute, second = fields["hour"], fields.get("minute", 0), fields.get("second", 0)
        if layout.half:
            fits &= hour <= 12
            hour = hour % 12 + 12 * (layout.half == "p")
        fits &= (hour < 24) & (minute < 60) & (second < 60)
        moments += (hour * 3600 + minute * 60 + second).astype(np.int64) * 1_000_000
    if "fraction" in fields:
        microseconds, rest = np.divmod(fields["fraction"] * 10 ** (9 - lengths["fraction"]), 1000)
        fits &= rest == 0
        moments += microseconds
    if "zone_hour" in fields:
        fits &= (fields["zone_hour"] < 24) & (fields.get("zone_minute", 0) < 60)
        moments -= (fields["zone_hour"] * 60 + fields.get("zone_minute", 0)).astype(np.int64) * layout.zone * _MINUTE
    traits = {"clock": "hour" in fields, "zoned": layout.zone, "short year": lengths["year"] == 2}
    marks = {name: fits.copy() for name, has in traits.items() if has} | {"zero": zero}
    return _Read(moments, fits, marks | ({"marked": fits & (day != month)} if layout.ordered else {}))


def _from_serial(text: str) -> str:
    found = re.fullmatch(r"([0-9]{1,7})(?:[.,\u2396]([0-9]+))?", text)
    return (found and shown(float(f"{found[1]}.{found[2] or 0}"), "d/m/y", False)) or text


def _unix(cells: Cells, places: int, zoned: bool) -> _Read:
    def moment(text: str) -> int:
        found = re.fullmatch(rf"(-?[0-9]{{1,15}})(?:[.\u2396]([0-9]{{1,{places}}})0*)?", text)
        return min(max(int(found[1] + (found[2] or "").ljust(places, "0")), _FIRST - 1), _AFTER) if found else _AFTER

    moments = np.array([moment(text) for text in cells.texts.to_pylist()], np.int64)
    fits = (moments >= _FIRST) & (moments < _AFTER)
    return _Read(moments, fits, {"zoned": fits.copy()} if zoned else {})


def _offsets(walls: Vector, zone: ZoneInfo) -> Vector:
    """How far ahead of UTC each wall time is. Clocks change only on a quarter of an hour."""
    quarters, places = np.unique(walls // (15 * _MINUTE), return_inverse=True)
    offsets = [zone.utcoffset(_EPOCH + timedelta(minutes=15 * each)) or timedelta() for each in quarters.tolist()]
    return np.array([offset // timedelta(microseconds=1) for offset in offsets], np.int64)[places]
