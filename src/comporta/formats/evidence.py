"""What a column's texts say about its type, gathered batch by batch."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from comporta.formats.cells import Cells, Reading, Trial, Vector, as_arrow, cells_of, shaped
from comporta.formats.date_layouts import DAY_FIRST, MONTH_FIRST, order_of
from comporta.formats.dates import Dates
from comporta.formats.declared import TIMES, Declared
from comporta.formats.numbers import SURE_POINT, Numbers

Where = Callable[[int], str]
"""Words the place of a batch's row, such as "line 7 of sales.csv". It may be slow."""
_PROBE = 48
_LONGEST_SHOWN = 60


@dataclass(frozen=True)
class Conventions:
    """What is known of how the texts are written, before they are read."""

    decimal: str | None = None
    date_format: str | None = None
    blanks: frozenset[str] = frozenset()
    """Words, in lower case, that stand for no value in a column that is otherwise not text."""
    semicolons: bool = False
    """The delimiter, which only countries that write the day first use."""
    machine: bool = False
    """A program wrote them, so that columns say nothing about each other and 1.234 has a fraction."""


@dataclass(frozen=True)
class Spot:
    """A value to show in a message."""

    text: str
    row: int
    where: Where

    @property
    def facts(self) -> dict[str, str]:
        text = self.text.replace(SURE_POINT, ".")
        shown = text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"
        return {"value": f'"{shown}"', "place": self.where(self.row)}


@dataclass
class Tally:
    """How one reading fares."""

    counts: Counter[str] = field(default_factory=Counter)
    """Of the rows that are a `fit`, a `misfit` or a `blank`, and of those with each of the reading's traits."""
    firsts: dict[str, Spot] = field(default_factory=dict)
    whole: int = 0
    scale: int = 0

    def add(self, later: "Tally") -> None:
        self.counts.update(later.counts)
        self.firsts = later.firsts | self.firsts
        self.whole, self.scale = max(self.whole, later.whole), max(self.scale, later.scale)

    @property
    def hopeless(self) -> bool:
        """So many values do not fit that they are no strays."""
        return self.counts["misfit"] > max(1000, self.counts["fit"])


Evidence = dict[Reading, Tally]


_WORDS = {
    **dict.fromkeys(("true", "verdadeiro", "sim", "yes"), True),
    **dict.fromkeys(("false", "falso", "não", "nao", "no"), False),
}
_LETTERS = {**dict.fromkeys("tvsy1", True), **dict.fromkeys("fn0", False)}


@dataclass(frozen=True)
class Booleans:
    declared: bool
    """Only then are single letters and digits booleans: F may be a sex, and S a size."""

    def may_fit(self, shape: str) -> bool:
        return self.declared or shape.lower() in _WORDS

    def trial(self, cells: Cells) -> Trial:
        return Trial(self._read(cells)[1])

    def values(self, cells: Cells, type: pa.DataType) -> pa.Array:
        truths, fits = self._read(cells)
        return as_arrow(truths, type, fits)

    def _read(self, cells: Cells) -> tuple[Vector, Vector]:
        words = _WORDS | _LETTERS if self.declared else _WORDS
        found = [words.get(text.lower()) for text in cells.texts.to_pylist()]
        return np.array(found, bool), np.array([each is not None for each in found], bool)


def readings_for(declared: Declared | None, conventions: Conventions, zone: ZoneInfo) -> list[Reading]:
    """The likelier first."""
    kind, given = declared.kind if declared else None, conventions.date_format
    if declared and declared.format:
        return [Dates(declared.format, zone, kind)]
    order = order_of(given) if given else None
    formats = [*([given] if given else []), *([order] if order else [DAY_FIRST, MONTH_FIRST])]
    dates: list[Reading] = [Dates(format, zone, kind) for format in formats]
    numbers: list[Reading] = [Numbers(mark, declared) for mark in conventions.decimal or ",."]
    if kind is None:
        return [*dates, *numbers, Booleans(False)]
    return [] if kind == "text" else dates if kind in TIMES else [Booleans(True)] if kind == "boolean" else numbers


def survey(column: pa.Array, readings: list[Reading], blanks: frozenset[str], where: Where) -> Evidence:
    filled = len(column) - column.null_count
    if not (filled and readings):
        return {}
    # Most readings fail on every value, which the first few show.
    opening = shaped(_first_values(column), None).shapes
    cells: Cells | None = None
    evidence = {}
    for reading in readings:
        if filled <= _PROBE or any(reading.may_fit(shape) or shape.lower() in blanks for shape in opening):
            cells = cells or cells_of(column)
            evidence[reading] = _tally(column, cells, reading, blanks, where)
        else:
            row = next(row for row, text in enumerate(column) if text.is_valid)
            evidence[reading] = Tally(Counter(misfit=filled), {"misfit": Spot(column[row].as_py(), row, where)})
    return evidence


def _first_values(column: pa.Array) -> pa.Array:
    near = column.slice(0, _PROBE * 16).drop_null()
    return (near if len(near) >= _PROBE else column.drop_null()).slice(0, _PROBE)


def _tally(column: pa.Array, cells: Cells, reading: Reading, blanks: frozenset[str], where: Where) -> Tally:
    trial = reading.trial(cells)
    blank = cells.by_shape([shape.lower() in blanks for shape in cells.shapes])
    marks: dict[str, Vector] = {"fit": trial.fits, "misfit": ~(trial.fits | blank), "blank": blank, **trial.traits}
    tally = Tally(whole=trial.whole, scale=trial.scale)
    for name, marked in marks.items():
        if (row := cells.first_row(marked)) is not None:
            tally.counts[name] = cells.count(marked)
            tally.firsts[name] = Spot(column[row].as_py(), row, where)
    return tally
