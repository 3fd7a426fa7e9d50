"""Matches rows against a few that are held in memory, so that a small run need not start DuckDB.

With DuckDB instead, a run that finds nothing new takes 9% more CPU time and 50 MB more.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.cancellation import Cancellation
from comporta.columnar.ahead import map_ahead
from comporta.columnar.stream import Stream
from comporta.warehouse.rowset import Part, RowSet

MOST_ROWS = 50_000
"""The most to hold, since their hash tables are built again for each batch that is looked up."""
_MOST_BYTES = 32 << 20
_PLACES = 2
"""The columns that `RowSet.numbered` puts first."""


@dataclass(frozen=True)
class FewRows:
    rows: RowSet
    places: pa.RecordBatch
    codes: pa.Array
    """A number for each row, the same for equal rows."""
    _steps: list[tuple[pa.Array, pa.Array]]
    """For each column: its values, and the pairs of the code so far and the value's place that there are."""

    def codes_of(self, batch: pa.RecordBatch) -> pa.Array:
        """For a numbered batch of other rows: the code of each one's equal here, or null."""
        codes = None
        for column, (values, pairs) in zip(batch.columns[_PLACES:], self._steps, strict=True):
            found = pc.index_in(plain(column), values)
            codes = found if codes is None else pc.index_in(_paired(codes, found), pairs)
        return codes

    def equals_in(self, others: RowSet, columns: list[str], cancellation: Cancellation) -> RowSet:
        def in_file(part: Part) -> Iterable[Part]:
            cancellation.check()
            one = others.with_parts([part])
            batches = one.numbered(columns).batches
            places = (batch.select(range(_PLACES)).filter(self.codes_of(batch).is_valid()) for batch in batches)
            return one.at(Stream(self.places.schema, places)).parts.values()

        return others.with_parts(chain.from_iterable(map_ahead(in_file, others.parts.values())))

    def repeated(self) -> RowSet:
        counted = pc.value_counts(self.codes)
        repeats = counted.field("values").filter(pc.greater(counted.field("counts"), 1))
        return self._marked(pc.is_in(self.codes, repeats))

    def paired(self, others: RowSet, columns: list[str], cancellation: Cancellation) -> tuple[RowSet, RowSet]:
        """Those of these rows and of the others that match one for one. Among equal rows, the first match."""
        mine = self.codes.to_pylist()
        held = Counter(mine)
        unmatched = held.copy()

        def places() -> Iterator[pa.RecordBatch]:
            for batch in gathered(others.numbered(columns).batches, len(self.codes)):
                cancellation.check()
                codes = self.codes_of(batch)
                equal = batch.select(range(_PLACES)).filter(codes.is_valid())
                yield equal.filter(_taken(codes.drop_null().to_pylist(), unmatched))

        theirs = others.at(Stream(self.places.schema, places()))
        return self._marked(_taken(mine, held - unmatched)), theirs

    def _marked(self, mask: pa.Array) -> RowSet:
        return self.rows.at(Stream(self.places.schema, iter([self.places.filter(mask)])))


def few_rows(rows: RowSet, columns: list[str], like: RowSet) -> FewRows | None:
    """Holds the rows in memory. None if they are too many or too large, or their types are not those of `like`."""
    if len(rows) > MOST_ROWS or any(rows.schema.field(name).type != like.schema.field(name).type for name in columns):
        return None
    batches, size = [], 0
    for batch in rows.numbered(columns).batches:
        batches.append(batch)
        if (size := size + batch.nbytes) > _MOST_BYTES:
            return None
    whole = pa.concat_batches(batches)
    codes, steps = None, []
    for column in whole.columns[_PLACES:]:
        values = plain(column).dictionary_encode(null_encoding="encode")
        pairs = values if codes is None else _paired(codes, values.indices).dictionary_encode()
        codes = pairs.indices
        steps.append((values.dictionary, pairs.dictionary))
    return FewRows(rows, whole.select(range(_PLACES)), codes, steps)


def gathered(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """Joins small batches up to so many rows, for work that has a cost for each batch."""
    waiting, count, size = [], 0, 0
    for batch in batches:
        waiting.append(batch)
        count, size = count + len(batch), size + batch.nbytes
        if count >= rows or size >= _MOST_BYTES:
            yield pa.concat_batches(waiting)
            waiting, count, size = [], 0, 0
    if waiting:
        yield pa.concat_batches(waiting)


def plain(values: pa.Array) -> pa.Array:
    """Makes all zeros equal, and all NaNs, as SQL compares them."""
    if not pa.types.is_floating(values.type):
        return values
    zero, nan = pa.scalar(0.0, values.type), pa.scalar(float("nan"), values.type)
    return pc.if_else(pc.is_nan(values), nan, pc.add(values, zero))


def _paired(codes: pa.Array, places: pa.Array) -> pa.Array:
    return pc.add(pc.shift_left(codes.cast(pa.int64()), 32), places)


def _taken(codes: list[int], stock: Counter[int]) -> pa.Array:
    """Takes each code in turn from the stock, and tells for each whether one was left."""
    taken = []
    for code in codes:
        taken.append(left := stock[code] > 0)
        stock[code] -= left
    return pa.array(taken, pa.bool_())
