"""A column of texts, sorted by shape: `R$ 1.234,50` has the shape `R$ 9.999,99`.

A million numbers or dates have a few dozen shapes. Patterns are matched against those, and only arithmetic is done for
each value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Vector = NDArray[Any]
ZERO = ord("0")
_SAMPLE = 2048
_LONGEST_CODE = 100


def text_bytes(texts: pa.Array) -> tuple[Vector, Vector]:
    """The bytes of a string array, and the offsets of its values in them."""
    _validity, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    return np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]], edges - edges[0]


def text_array(data: Vector, edges: Vector) -> pa.Array:
    return pa.Array.from_buffers(pa.string(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(data)])


def text_scalar(text: str) -> pa.Scalar:
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return text_array(data, np.array([0, len(data)], np.int32))[0]


def as_arrow(values: Vector, type: pa.DataType, valid: Vector | None = None) -> pa.Array:
    """`pa.array` would load pandas, which takes longer than a small file does."""
    bits = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    data = np.packbits(values, bitorder="little") if type == pa.bool_() else values
    return pa.Array.from_buffers(type, len(values), [bits, pa.py_buffer(data)])


def as_vector(values: pa.Array, dtype: type) -> Vector:
    """Of numbers without nulls."""
    return np.frombuffer(values.buffers()[1], dtype)[values.offset : values.offset + len(values)]


@dataclass(frozen=True)
class Cells:
    texts: pa.Array
    """Without nulls and, where that pays, without repeats."""
    rows: pa.Array | None
    """For each row of the column, its place in `texts`. None if they are the same."""
    shapes: list[str]
    """A digit is 9, but for a zero that opens a run of digits."""
    shape_of: Vector
    """For each text, its place in `shapes`."""

    def by_shape(self, answers: Sequence[Any], dtype: type = bool) -> Vector:
        """An answer for each text, from one for each shape."""
        if len(set(answers)) == 1:
            return np.full(len(self.texts), answers[0], dtype)
        return np.array(answers, dtype).take(self.shape_of)

    def by_row(self, values: pa.Array) -> pa.Array:
        """A value for each row, from one for each text."""
        return values if self.rows is None else values.take(self.rows)

    def count(self, marked: Vector) -> int:
        """How many rows hold the marked texts."""
        if self.rows is None or not marked.any():
            return int(np.count_nonzero(marked))
        if marked.all():
            return int(len(self.rows) - self.rows.null_count)
        return int(self.by_row(as_arrow(marked, pa.bool_())).true_count)

    def first_row(self, marked: Vector) -> int | None:
        if not marked.any():
            return None
        if self.rows is None:
            return int(marked.argmax())
        return int(pc.indices_nonzero(self.by_row(as_arrow(marked, pa.bool_())))[0].as_py())


@dataclass(frozen=True)
class Trial:
    """What a reading makes of some texts."""

    fits: Vector
    traits: dict[str, Vector] = field(default_factory=dict)
    """Marks the texts that have each trait, such as a fraction or a time of day."""
    whole: int = 0
    """The most digits before the decimal mark."""
    scale: int = 0
    """The most after it."""


class Reading(Protocol):
    """One way to understand a column's texts, such as "numbers with a decimal comma"."""

    def may_fit(self, shape: str) -> bool: ...

    def trial(self, cells: Cells) -> Trial: ...

    def values(self, cells: Cells, type: pa.DataType) -> pa.Array:
        """One for each text; null for one that does not fit."""


def cells_of(column: pa.Array) -> Cells:
    sample = column.slice(0, _SAMPLE)
    if column.null_count or (not _all_digits(text_bytes(column)[0]) and len(sample.unique()) * 4 < len(sample) * 3):
        encoded = column.dictionary_encode()
        return shaped(encoded.dictionary, encoded.indices)
    return shaped(column, None)


def _all_digits(data: Vector) -> bool:
    return len(data) > 0 and bool(data.min() >= ZERO and data.max() <= ord("9"))


def shaped(texts: pa.Array, rows: pa.Array | None) -> Cells:
    data, edges = text_bytes(texts)
    found = _shapes_of_digits(data, edges) or _shape_of_times(data, edges) or _any_shapes(data, edges)
    return Cells(texts, rows, *found)


def _shapes_of_digits(data: Vector, edges: Vector) -> tuple[list[str], Vector] | None:
    """Bare digits differ only in their length, and in whether they open with a zero."""
    if not _all_digits(data) or (lengths := np.diff(edges)).min() == 0 or lengths.max() > _LONGEST_CODE:
        return None
    kinds = lengths * 2 + (data.take(edges[:-1]) == ZERO)
    present = np.bincount(kinds) > 0
    shapes = ["90"[kind % 2] + "9" * (kind // 2 - 1) for kind in np.flatnonzero(present).tolist()]
    return shapes, (np.cumsum(present) - 1).take(kinds)


def _shape_of_times(data: Vector, edges: Vector) -> tuple[list[str], Vector] | None:
    """Times mostly have one shape, but for their zeros, which matter only in a number."""
    width = int(edges[1]) if len(edges) > 1 else 0
    if ord(":") not in data[:width] or (np.diff(edges) != width).any():
        return None
    nines = _as_nines(data, (data - ZERO) < 10)
    if not np.array_equal(nines[width:], nines[:-width]):
        return None
    return [nines[:width].tobytes().decode()], np.zeros(len(edges) - 1, np.int64)


def _any_shapes(data: Vector, edges: Vector) -> tuple[list[str], Vector]:
    digit = (data - ZERO) < 10
    follows_digit = np.zeros(len(data) + 1, bool)
    follows_digit[1:] = digit
    follows_digit[edges] = False
    encoded = text_array(_as_nines(data, digit & ((data != ZERO) | follows_digit[:-1])), edges).dictionary_encode()
    return encoded.dictionary.to_pylist(), as_vector(encoded.indices, np.int32).astype(np.int64)


def _as_nines(data: Vector, digits: Vector) -> Vector:
    return np.asarray(np.maximum(data, digits.view(np.uint8) * np.uint8(ord("9"))))
