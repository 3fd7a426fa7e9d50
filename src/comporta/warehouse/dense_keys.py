"""A set of whole numbers that lie close together, as most ids do, at one bit a number and with no hashing."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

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
    for part in rows.parts.values():
        values = pa.concat_arrays([batch.column(0) for batch in rows.with_parts([part]).stream(key).batches])
        places = pc.subtract(values.cast(pa.int64()), low).cast(pa.int32())
        present = pc.or_(present, pc.inverse_permutation(places, max_index=span - 1).is_valid())
    return DenseKeys(low, present)
