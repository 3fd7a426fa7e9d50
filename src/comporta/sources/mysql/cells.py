"""Cuts a block of binary rows into columns, with one step for all its rows at a time."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from comporta.sources.mysql.wire import Block

Numbers = NDArray[Any]
_LONG_SIZES = {0xFC: 2, 0xFD: 3, 0xFE: 8}
"""A first byte that says in how many more a value's size is written."""


class Cells:
    """Stands at one column of every row. After `advance`, one of `fixed`, `record` and `strings` takes its values."""

    def __init__(self, block: Block, columns: int) -> None:
        self._data = block.data
        self._bytes = np.frombuffer(block.data, np.uint8)
        # A row has four bytes of header, a zero, and a bit for each null after two unused ones.
        self._nulls = np.fromiter(block.starts, np.int64, len(block.starts)) + 5
        self._places = self._nulls + (columns + 9) // 8
        self._bit = 1
        self._marks = self._bytes.take(self._nulls)
        self.present: Numbers = np.ones(len(block.starts), bool)

    def advance(self) -> None:
        self._bit += 1
        if self._bit % 8 == 0:
            self._marks = self._bytes.take(self._nulls + self._bit // 8)
        self.present = self._marks & (1 << self._bit % 8) == 0

    def fixed(self, dtype: str) -> Numbers:
        values = self._at(self._places, dtype)
        self._places += self.present * values.itemsize
        return values

    def record(self, **parts: tuple[int, str]) -> dict[str, Numbers]:
        """Reads values whose last parts are left out when zero. Each part has an offset and a type."""
        sizes = self._bytes.take(self._places) * self.present
        longest, found = sizes.max(), {}
        for name, (offset, dtype) in parts.items():
            if longest > offset:
                found[name] = (self._at(self._places + (offset + 1), dtype) * (sizes > offset)).astype(np.int64)
            else:
                found[name] = np.zeros(len(sizes), np.int64)
        self._places += sizes + self.present
        return found

    def strings(self) -> pa.Array:
        """The cells' values, as bytes."""
        sizes = (self._bytes.take(self._places) * self.present).astype(np.int64)
        starts = self._places + self.present
        if sizes.max() >= min(_LONG_SIZES):
            for rows, width in [(np.flatnonzero(sizes == mark), width) for mark, width in _LONG_SIZES.items()]:
                sizes[rows] = self._at(starts[rows], "<u8") & np.uint64(256**width - 1)
                starts[rows] += width
        self._places = starts + sizes
        # To Arrow the block is a column in which the values alternate with what lies between them.
        edges = np.empty(2 * len(starts), np.int64)
        edges[0::2], edges[1::2] = starts, self._places
        buffers = [None, pa.py_buffer(edges), pa.py_buffer(self._data)]
        pieces = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
        return pieces.take(array(np.arange(0, len(edges), 2, dtype=np.int64), pa.int64(), self.present)).cast(
            pa.binary()
        )

    def _at(self, places: Numbers, dtype: str) -> Numbers:
        if dtype == "u1":
            return self._bytes.take(places)
        found: Numbers = np.ndarray(len(self._data) - 7, dtype, self._data, strides=(1,))[places]
        return found


def array(values: Numbers, type: pa.DataType, present: Numbers) -> pa.Array:
    """The values have the width of the type."""
    validity = None if present.all() else pa.py_buffer(np.packbits(present, bitorder="little"))
    return pa.Array.from_buffers(type, len(values), [validity, pa.py_buffer(values)])
