"""Holds integer keys that lie close together, as most ids do, as one bit for each number.

With a join in DuckDB instead, a sweep takes 28% more CPU time and half as much memory again.
"""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import Bounds
from comporta.warehouse.rowset import RowSet

_WIDEST = 1 << 31
"""256 MB of bits."""
_SPARSEST = 256
"""Numbers in the span for each one in the set. Beyond that, a hash table is smaller."""
_FEWEST_ROWS = 10_000
"""For fewer, a hash table is as quick."""


@dataclass(frozen=True)
class DenseKeys:
    low: int
    present: pa.Array

    def __len__(self) -> int:
        return int(self.present.true_count)

    def cover(self, bounds: Bounds) -> bool | None:
        """True if every number within these bounds is here, so that their file need not be read."""
        if bounds.nulls != 0 or type(bounds.low) is not int or bounds.low < self.low:
            return None
        length = bounds.high - bounds.low + 1
        start = min(bounds.low - self.low, len(self.present))
        return self.present.slice(start, min(length, len(self.present))).true_count == length or None

    def contain(self, values: pa.Array) -> pa.Array:
        """Whether each value is here; null for one that is null or out of range."""
        values = values.cast(pa.int64())
        inside = pc.and_(pc.greater_equal(values, self.low), pc.less_equal(values, self.low + len(self.present) - 1))
        return self.present.take(pc.subtract(pc.if_else(inside, values, None), self.low))


def dense_span(rows: RowSet, key: list[str]) -> tuple[int, int] | None:
    """The lowest key and the length of their range, if the key is one column of close integers without nulls."""
    if len(key) != 1 or len(rows) < _FEWEST_ROWS or not pa.types.is_integer(rows.schema.field(key[0]).type):
        return None
    bounds = [file.bounds(key[0]) for file in rows.files]
    if any(each.nulls != 0 or type(each.low) is not int for each in bounds):
        return None
    low = min(each.low for each in bounds)
    span = max(each.high for each in bounds) - low + 1
    return (low, span) if span <= min(_WIDEST, _SPARSEST * len(rows)) else None


def dense_keys(rows: RowSet, key: list[str]) -> DenseKeys | None:
    """The rows' keys as bits, if they have a `dense_span`."""
    if not (spanned := dense_span(rows, key)):
        return None
    low, span = spanned
    import numpy as np

    bits = np.zeros(span // 8 + 1, np.uint8)
    for batch in rows.stream(key).batches:
        places = pc.subtract(batch.column(0).cast(pa.int64()), low).to_numpy()
        start, end = places.min() // 8, places.max() // 8 + 1
        if end - start <= len(places):
            found = np.zeros((end - start) * 8, bool)
            found[places - start * 8] = True
            bits[start:end] |= np.packbits(found, bitorder="little")
        else:
            np.bitwise_or.at(bits, places >> 3, (1 << (places & 7)).astype(np.uint8))
    return DenseKeys(low, pa.Array.from_buffers(pa.bool_(), span, [None, pa.py_buffer(bits)]))
