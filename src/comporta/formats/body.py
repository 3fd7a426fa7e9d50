"""The rows under one header, as they wait on disk for their types."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa

from comporta.formats.cells import Vector, text_bytes
from comporta.formats.grid import Columns, Row

LINE, FIELDS = "line", "fields"
"""Two columns beside the cells, whose own names are in upper case. The second is only where rows are uneven: it has 0,
or the length of a row that is too short or too long, which is negative if the file ends within it."""


@dataclass
class Part:
    """One batch of the rows."""

    place: int
    """Among the batches of all the files."""
    size: int = 0
    plain: bool = True
    """No row of it needs a second look."""


class Body:
    """Its rows go by position, from 0."""

    def __init__(
        self, name: str, columns: Columns, parts: Sequence[Part], load: Callable[[int], pa.RecordBatch]
    ) -> None:
        self.name, self.columns, self.parts = name, columns, parts
        self.starts = list(accumulate((part.size for part in parts), initial=0))
        self.size = self.starts[-1]
        self._load = load

    def batch(self, index: int) -> pa.RecordBatch:
        return self._load(self.parts[index].place)

    def cells(self, index: int) -> list[pa.Array]:
        batch = self.batch(index)
        return list(batch.columns[: batch.schema.get_field_index(LINE)])

    def index_of(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def row(self, position: int) -> Row:
        index = self.index_of(position)
        at = position - self.starts[index]
        return Row(self.batch(index)[LINE][at].as_py(), [column[at].as_py() or "" for column in self.cells(index)])

    def fields(self, position: int) -> int:
        index = self.index_of(position)
        batch = self.batch(index)
        return int(batch[FIELDS][position - self.starts[index]].as_py()) if FIELDS in batch.schema.names else 0

    def marked(self, marks: Callable[[int], Vector]) -> Iterator[int]:
        """The positions that a function marks in the batches that are not plain, given a batch's index."""
        for index, part in enumerate(self.parts):
            if not part.plain:
                yield from (np.flatnonzero(marks(index)) + self.starts[index]).tolist()


def is_filled(column: pa.Array) -> Vector:
    if not column.null_count:
        return np.ones(len(column), bool)
    return np.diff(text_bytes(column)[1]) > 0
