"""Marks, a batch at a time, the rows whose labels may be those of a total."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.formats.body import is_filled
from comporta.formats.cells import Vector, as_arrow, as_vector, text_bytes
from comporta.formats.grid import Columns

# Both Python and Arrow read these two.
_WORD = r"(sub[- ]?)?(tota(l|is|ls|les|lgeral|liza(dor|[cç][aã]o))|tot|t o t a l|s[ou]ma(s|t[oó]ri[oa])?|sum)"
WORDED = rf"(?i)(^|[^a-zà-ú]){_WORD}($|[^a-zà-ú])"
PURE = (
    rf"(?i)^[^a-zà-ú0-9]*(sub[- ]?tota.*|((grand|valor) )?{_WORD}([ _](gera(l|is)|general|final|parcial|acumulado"
    r"|l[ií]quido|bruto|mensal|anual|R\$|(de|d[ao]s?|n[ao]|por|a|em|for|of) .+"
    r"|(jan|fev|mar[cç]|abr|mai|jun|jul|ago|set|out|nov|dez)(eiro|ereiro|o|il|ho|sto|embro|ubro)?\b.*"
    r"|[0-9].*))?([^a-zà-ú]*| *[:(].*))$"
)
"""A label that says nothing else, unlike Total Express."""
BLANK, LOOSE, PLAIN = 1, 2, 3
"""How a row comes under suspicion: by blank labels, by a word that may be a name, or by one that hardly is."""


def suspects(cells: list[pa.Array], columns: Columns) -> Vector:
    """For each row of a batch, how it comes under suspicion, or 0. It is quick, and marks too many."""
    size = len(cells[0])
    marks, sparse, bare = np.zeros(size, np.int8), np.zeros(size, bool), np.full(size, bool(columns.labels))
    filled = {place: is_filled(cells[place]) for place in columns.labels}
    for place, own in filled.items():
        bare &= ~own
        sparse |= ~own if place in columns.steady else False
    rows = np.flatnonzero(sparse | bare)
    if not len(rows) and any(_is_key(cells[place]) for place in columns.steady):
        return marks
    for place, own in filled.items():
        if len(rows):
            # A subtotal may repeat the name of its group, which is above it or below.
            near = (rows, np.maximum(rows - 1, 0), np.minimum(rows + 1, size - 1))
            here, above, below = (cells[place].take(as_arrow(at, pa.int64())) for at in near)
            rows = rows[~own[rows] | as_mask(pc.equal(here, above)) | as_mask(pc.equal(here, below))]
    marks[rows] = BLANK
    for column in filter(_may_be_worded, cells):
        if (worded := as_mask(pc.match_substring_regex(column, WORDED))).any():
            named = worded if len(columns.steady) < 2 else worded & as_mask(pc.match_substring_regex(column, PURE))
            marks[named] = np.maximum(marks[named], LOOSE)
            marks[worded & sparse] = PLAIN
    return marks


def _is_key(column: pa.Array) -> bool:
    """Whether each row has a number that the row above has not, as no total does."""
    data = text_bytes(column)[0]
    digits = len(data) and ord("0") <= data.min() and data.max() <= ord("9")
    return bool(digits) and len(column) > 1 and not pc.equal(column[1:], column[:-1]).true_count


def as_mask(answers: pa.Array) -> Vector:
    mask = np.zeros(len(answers), bool)
    mask[as_vector(pc.indices_nonzero(answers), np.int64)] = True
    return mask


def _may_be_worded(column: pa.Array) -> bool:
    data = text_bytes(column)[0]
    if data.max(initial=0) < ord("A"):
        return False
    lower = data | np.uint8(32)
    # Each word has "tot", "som" or "sum". One that is spaced out is found only in the last rows.
    tees = lower == ord("t")
    found = (tees[:-2] & tees[2:]) | ((lower[:-2] == ord("s")) & (lower[2:] == ord("m")))
    return bool(found.any()) and any(letter in lower[1:-1][found] for letter in b"ou")
