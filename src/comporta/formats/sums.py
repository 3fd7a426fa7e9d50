"""Whether a row's amounts are the sums of other rows. The arithmetic is rough, and no value is loaded from it."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.formats.body import Body, is_filled
from comporta.formats.cells import Vector, as_vector, cells_of
from comporta.formats.grid import AMOUNTS, Columns, Row, kind_of
from comporta.formats.numbers import SURE_POINT, Numbers

_COUNT = re.compile(r"registro|linha|ite[mn]|record|row", re.I)


class Match(NamedTuple):
    rows: int = 0
    """How many rows it is the sum of; 0 if it is no sum."""
    firm: bool = False
    """Its other amounts do not speak against that."""
    rare: bool = False
    """Too many digits agree for chance."""


class Sums:
    """Running sums, worked out only as far as they are asked for.

    A sum has a line for each column, with two numbers: for a decimal comma, and for a decimal point. A last line counts
    the rows, and those of them that have an amount.
    """

    def __init__(self, body: Body) -> None:
        self._body, self._index, self._running = body, -1, np.zeros((1, len(body.cells(0)) + 1, 2))

    def before(self, position: int) -> Vector:
        """Of all the rows above it. It must not lie in an earlier batch than the last one asked for."""
        while self._index < min(self._body.index_of(position), len(self._body.parts) - 1):
            self._index += 1
            cells, labels = self._body.cells(self._index), self._body.columns.labels
            running = np.zeros((len(cells[0]) + 1, len(cells) + 1, 2))
            running[0], running[1:, -1, 0] = self._running[-1], 1
            for place, column in enumerate(cells):
                if place not in labels and column.null_count < len(column):
                    running[1:, place] = _amounts(column)
            running[1:, -1, 1] = running[1:, :-1].any(axis=(1, 2))
            self._running = running.cumsum(axis=0, out=running)
        return np.array(self._running[position - self._body.starts[self._index]])


def _amounts(column: pa.Array) -> Vector:
    cells = cells_of(column)
    found = np.zeros((len(cells.texts), 2))
    for place, mark in enumerate(",."):
        values = Numbers(mark).values(cells, pa.float64())
        found[:, place] = as_vector(pc.fill_null(values, 0.0), np.float64)
    for at in np.flatnonzero(cells.by_shape([kind_of(shape) == "clock" for shape in cells.shapes])):
        found[at] = _seconds(cells.texts[at].as_py())
    if cells.rows is None:
        return found
    return np.asarray(found.take(as_vector(cells.rows, np.int32), axis=0, mode="clip") * is_filled(column)[:, None])


def _seconds(clock: str) -> int:
    parts = zip(clock.lstrip("-").split(":"), (3600, 60, 1), strict=False)
    return sum(int(part) * unit for part, unit in parts) * (-1 if clock.startswith("-") else 1)


def stated(row: Row, columns: Columns) -> dict[int, str]:
    """The row's amounts, by column. Where a short row has none, its last number may stand in a column of text."""
    numbers = {place: cell for place, cell in enumerate(row.cells) if kind_of(cell) in AMOUNTS}
    last = {place: cell for place, cell in numbers.items() if place == row.span - 1 and place not in columns.valued}
    return {place: cell for place, cell in numbers.items() if place not in columns.labels} or last


def match(row: Row, columns: Columns, own: Vector, sums: Vector, worded: bool) -> Match:
    """`own` is the sum of the row alone."""
    count, amounts = max(round(sums[-1, 0]), 0), stated(row, columns)
    agreeing, others = [], 0
    for place, cell in amounts.items() if count else ():
        digits = re.sub(r"\D", "", cell).lstrip("0")
        places = re.search(rf"[,.{SURE_POINT}](\d+)\D*$", cell) if kind_of(cell) == "fraction" else None
        # Each row may have been rounded.
        slack = count**0.5 * (10.0 ** -len(places[1]) if places else worded)
        values, against = own[place], sums[place]
        if place in columns.labels:
            values, against = _amounts(pa.array([cell], pa.string()))[0], sums[:-1]
        near = abs(values - against) <= np.minimum(abs(values) / 1000, slack) + abs(values) / 1e10 + 1e-7
        counted = worded and digits == str(count) and (place in columns.labels or _COUNT.search(" ".join(row.cells)))
        if digits and (counted or (near & (values != 0)).any()):
            agreeing.append(len(digits.rstrip("0")))
        else:
            others += bool(digits) or not near.all()
    if not agreeing:
        return Match(count, True) if count and amounts and not others and (worded or sums[-1, 1] > 1) else Match()
    count = round(sums[-1, 1]) or count
    rare = count > 1 and (sum(agreeing) >= 4 or (len(agreeing) > 1 and count > 2))
    # The other amounts of a total may be averages or rates.
    ample = len(agreeing) > 1 or count > 4
    return Match(count, not others or (ample or agreeing[0] > 2 if worded else ample and rare), rare)
