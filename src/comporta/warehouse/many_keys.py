"""Matches many keys of any type in one pass, from the runs of equal keys that `key_buckets` gives.

Each function gives None for keys that do not suit buckets.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.columnar.words import has_words
from comporta.warehouse.key_buckets import Runs, UnfitError, equal_runs
from comporta.warehouse.rowset import RowSet

_PLACES = pa.schema([("f", pa.int32()), ("r", pa.int64())])


class Overlap(NamedTuple):
    found: RowSet
    """The rows whose key one of the others has."""
    unknown: RowSet
    """The others whose key no row has."""
    distinct: int
    """The different keys that the others have."""


def overlap(rows: RowSet, others: RowSet, key: list[str], runtime: Runtime) -> Overlap | None:
    lonely, distinct = _Marks(others, rows), 0
    border = lonely.firsts[1][0]
    try:
        for runs in lonely.runs(key, runtime):
            in_others = runs.numbers.take(runs.starts) < border
            in_rows = runs.numbers.take(runs.starts + runs.sizes - 1) >= border
            lonely.mark(runs, in_others != in_rows)
            distinct += int(np.count_nonzero(in_others))
    except UnfitError:
        return None
    unknown, lost = lonely.marked()
    return Overlap(rows - lost, unknown, distinct)


def repeated(rows: RowSet, key: list[str], runtime: Runtime) -> RowSet | None:
    repeats = _Marks(rows)
    try:
        for runs in repeats.runs(key, runtime):
            repeats.mark(runs, runs.sizes > 1)
    except UnfitError:
        return None
    return repeats.marked()[0]


class _Marks:
    """A bit for each row of some sets, whose files' rows are numbered one after another."""

    def __init__(self, *sets: RowSet) -> None:
        self._sets, self._size = sets, 0
        self.firsts: list[list[int]] = []
        """For each set: the number of each file's first row, and the one after its last."""
        for rows in sets:
            self.firsts.append(list(accumulate((file.rows for file in rows.files), initial=self._size)))
            self._size = self.firsts[-1][-1]
        self._bits = np.zeros(self._size // 8 + 1, np.uint8)

    def runs(self, key: list[str], runtime: Runtime) -> Iterator[Runs]:
        types = {tuple(rows.schema.field(name).type for name in key) for rows in self._sets}
        if not key or len(types) > 1 or not all(map(has_words, types.pop())):
            raise UnfitError
        return equal_runs(self._batches(key), sum(map(len, self._sets)), runtime)

    def mark(self, runs: Runs, chosen: NDArray[np.bool_]) -> None:
        numbers = runs.numbers[np.repeat(chosen, runs.sizes)]
        np.bitwise_or.at(self._bits, numbers >> 3, (1 << (numbers & 7)).astype(np.uint8))

    def marked(self) -> list[RowSet]:
        bits = pa.Array.from_buffers(pa.bool_(), self._size, [None, pa.py_buffer(self._bits)])

        def places(firsts: list[int]) -> Iterator[pa.RecordBatch]:
            for file, (start, end) in enumerate(pairwise(firsts)):
                if (own := bits[start:end]).true_count:
                    found = pc.indices_nonzero(own).cast(pa.int64())
                    yield pa.record_batch([pa.repeat(pa.scalar(file, pa.int32()), len(found)), found], schema=_PLACES)

        return [rows.at(Stream(_PLACES, places(firsts))) for rows, firsts in zip(self._sets, self.firsts, strict=True)]

    def _batches(self, key: list[str]) -> Iterator[pa.RecordBatch]:
        for rows, firsts in zip(self._sets, map(pa.array, self.firsts), strict=True):
            for batch in rows.numbered(key).batches:
                yield batch.remove_column(0).set_column(0, "r", pc.add(firsts.take(batch["f"]), batch["r"]))
