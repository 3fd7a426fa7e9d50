"""Cleans a grid's cells, and finds the lines among its rows that say nothing."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.formats.body import is_filled
from comporta.formats.cells import Vector, as_arrow, as_vector, text_array, text_bytes, text_scalar
from comporta.formats.grid import PADDING, PAGE, RULE, Header, is_value

_ACCENT = 0xCC
"""Opens an accent that is stored apart from its letter, as macOS does."""
# The bytes that may open or close a cell that needs cleaning, and those that open a drawn line.
_OPENS, _CLOSES, _DRAWS = np.zeros((3, 256), bool)
_DRAWS[list(b"-=_*")] = True
_OPENS[[each.encode()[0] for each in PADDING + "="]] = True
_CLOSES[[each.encode()[-1] for each in PADDING]] = True


def column_of(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    edges = np.fromiter(accumulate(map(len, encoded), initial=0), np.int32)
    return with_nulls(text_array(np.frombuffer(b"".join(encoded), np.uint8), edges))


def cleaned(column: pa.Array) -> pa.Array:
    """What `clean_text` does, accents joined to their letters, and a null for an empty cell."""
    data, edges = text_bytes(column)
    # Most columns of numbers and codes have no byte that could matter.
    if not len(data) or ((highest := data.max()) < ord("=") and data.min() > ord(" ")):
        return column
    if highest >= _ACCENT and _ACCENT in data:
        column = column_of([unicodedata.normalize("NFC", cell or "") for cell in column.to_pylist()])
        data, edges = text_bytes(column)
    opens, closes = data.take(edges[:-1], mode="clip"), data.take(edges[1:] - 1, mode="clip")
    if not (_OPENS.take(opens).any() or _CLOSES.take(closes).any()):
        return column
    column = pc.utf8_trim(column, PADDING)
    if pc.starts_with(column, '="').true_count:
        column = pc.utf8_trim(pc.replace_substring_regex(column, '(?s)^="(.*)"$', r"\1"), PADDING)
    return with_nulls(column)


def with_nulls(column: pa.Array) -> pa.Array:
    return column.take(as_arrow(np.arange(len(column)), pa.int64(), np.diff(text_bytes(column)[1]) > 0))


def empty_rows(cells: list[pa.Array]) -> Vector:
    if not all(column.null_count for column in cells):
        return np.zeros(len(cells[0]), bool)
    return np.asarray(~np.any([is_filled(column) for column in cells], axis=0))


def drawn_lines(cells: list[pa.Array]) -> Vector:
    """The rows that only draw a line."""
    data, edges = text_bytes(cells[0])
    if not len(data):
        return edges[:0]
    rows = np.flatnonzero(_DRAWS.take(data.take(edges[:-1], mode="clip")) & is_filled(cells[0]))
    for column in cells:
        if len(rows):
            drawn = pc.match_substring_regex(column.take(as_arrow(rows, pa.int64())), RULE)
            rows = rows[as_vector(pc.indices_nonzero(pc.or_kleene(drawn, drawn.is_null())), np.int64)]
    return rows


def repeated_headers(cells: list[pa.Array], header: Header) -> Vector:
    """The rows that say what a line of the header does, or a title above it, in any letter case."""
    found = np.zeros(len(cells[0]), bool)
    for row in header.rows:
        first = row.cells.index(row.filled[0])
        may_be_data = is_value(row.filled[-1]) and not row.filled[0].endswith(":") and len(row.filled) == row.span
        if row.span > len(cells) or may_be_data:
            continue
        rows = np.flatnonzero(np.diff(text_bytes(cells[first])[1]) == len(row.filled[0].encode()))
        for place in [*range(first, len(cells)), *range(first)]:
            if len(rows):
                column = cells[place].take(as_arrow(rows, pa.int64()))
                same = pc.equal(pc.utf8_upper(column), pc.utf8_upper(text_scalar(row.cell(place))))
                same = pc.match_substring_regex(column, PAGE) if re.search(PAGE, row.cell(place)) else same
                rows = rows[as_vector(pc.indices_nonzero(same if row.cell(place) else column.is_null()), np.int64)]
        found[rows] = True
    return np.flatnonzero(found)
