"""A set of whole numbers that lie close together, as most ids do, at one bit a number and with no hashing."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import Bounds
from comporta.warehouse.rowset import RowSet

_WIDEST = 1 << 24
_FEWEST_ROWS = 10_000
"""For fewer, a hash join is as quick."""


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
        """Null for a value that is null or out of range."""
        values = values.cast(pa.int64())
        inside = pc.and_(pc.greater_equal(values, self.low), pc.less_equal(values, self.low + len(self.present) - 1))
        return self.present.take(pc.subtract(pc.if_else(inside, values, None), self.low))


def dense_keys(rows: RowSet, key: list[str]) -> DenseKeys | None:
    """None unless the key is one such column, without nulls."""
    if len(key) != 1 or len(rows) < _FEWEST_ROWS or not pa.types.is_integer(rows.schema.field(key[0]).type):
        return None
    bounds = [file.bounds(key[0]) for file in rows.files]
    if any(each.nulls != 0 or type(each.low) is not int for each in bounds):
        return None
    low = min(each.low for each in bounds)
    span = max(each.high for each in bounds) - low + 1
    if span > _WIDEST:
        return None
    present = pa.repeat(False, span)
    for batch in rows.stream(key).batches:
        values = batch.column(0).cast(pa.int64())
        first, last = pc.min_max(values).as_py().values()
        if len(values) == last - first + 1 and values.equals(_run(first, len(values))):
            found = pa.repeat(True, len(values))
        else:
            found = pc.inverse_permutation(
                pc.subtract(values, first).cast(pa.int32()), max_index=last - first
            ).is_valid()
        start, end = first - low, last - low + 1
        present = pa.concat_arrays([present[:start], pc.or_(present[start:end], found), present[end:]])
    return DenseKeys(low, present)


def _run(first: int, count: int) -> pa.Array:
    return pc.add(pa.arange(0, count), first)
