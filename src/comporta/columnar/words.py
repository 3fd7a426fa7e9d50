"""Writes values as rows of 64-bit words, which numpy moves and compares several times faster than Arrow does text.

Two values have the same words only if they are equal, and zeros at the end do not count.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Words = NDArray[np.uint64]


def width_of(values: pa.Array) -> int:
    """The words that each of these values takes."""
    if _is_text(values.type):
        return int(pc.max(pc.binary_length(values)).as_py() or 0) // 8 + 1
    return int(-(-values.type.bit_width // 64) + bool(values.null_count))


def has_words(type: pa.DataType) -> bool:
    return _is_text(type) or pa.types.is_decimal(type) or (pa.types.is_primitive(type) and type != pa.null())


def as_words(values: pa.Array, width: int) -> Words:
    """A row for each value. `width` is their `width_of`."""
    words = _text(values, width) if _is_text(values.type) else _fixed(values, width)
    if values.null_count:
        nulls = values.is_null().to_numpy(zero_copy_only=False)
        words[nulls] = 0
        if not _is_text(values.type):
            words[nulls, -1] = 1
    return words


def hashed(columns: list[Words]) -> Words:
    """A hash of each row, best in its high bits. Zeros at a column's end do not change it."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for place, words in enumerate(columns):
        factors = np.random.PCG64(place).random_raw(words.shape[1]) | 1
        # A product carries a word's high bytes nowhere, so they are folded down first.
        folded = words >> 32
        folded ^= words
        hashes += folded @ factors
    hashes ^= hashes >> 32
    hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def joined(columns: list[Words]) -> Words:
    words, start = np.empty((len(columns[0]), sum(column.shape[1] for column in columns)), np.uint64), 0
    for column in columns:
        # As one cell a row, or numpy would start a loop for each.
        cell, end = f"V{column[0].nbytes}", start + column.shape[1]
        words[:, start:end].view(cell)[:] = column.view(cell)
        start = end
    return words


def _is_text(type: pa.DataType) -> bool:
    return type in (pa.string(), pa.binary())


def _text(values: pa.Array, width: int) -> Words:
    """The bytes, and then a 1, which tells a text from the same with zeros after it, and an empty one from null."""
    filled = (values.fill_null("") if values.null_count else values).view(pa.string())
    size = 8 * width
    padded = np.frombuffer(pc.ascii_rpad(filled, size, "\0").buffers()[2], np.uint8, len(values) * size)
    padded = np.require(padded, requirements="W")
    padded[np.arange(0, len(padded), size) + pc.binary_length(filled).to_numpy()] = 1
    return padded.view(np.uint64).reshape(-1, width)


def _fixed(values: pa.Array, width: int) -> Words:
    if values.type == pa.bool_():
        values = values.cast(pa.int8())
    size = values.type.byte_width
    cells = np.frombuffer(values.buffers()[1], f"u{min(size, 8)}", len(values) * -(-size // 8), values.offset * size)
    words = np.zeros((len(values), width), np.uint64)
    words[:, : -(-size // 8)] = cells.reshape(len(values), -1)
    return words
