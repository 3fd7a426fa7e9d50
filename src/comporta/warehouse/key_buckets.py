"""Brings equal keys together, however many there are, through buckets in a file on the local disk.

A hash picks a key's bucket and its place there. It only says where to look: keys are stored and compared whole.
"""

import math
import tempfile
from collections.abc import Iterable, Iterator
from io import BufferedRandom
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from comporta.columnar.ahead import map_ahead
from comporta.columnar.runtime import Runtime
from comporta.columnar.words import Words, as_words, hashed, joined, width_of
from comporta.model.disk import writing_to
from comporta.warehouse.few_rows import gathered, plain

_FEWEST_ROWS = 32_768
_PIECE_ROWS = 400
"""Of one chunk in one bucket. Each piece is a read, so chunks and buckets grow as the root of the number of keys."""
_MOST_WORDS = 16
_MOST_BUCKET_BYTES = 64 << 20
_THREADS = 2
_NUMBER_BITS = 36
"""The word after a key holds its row's number in these low bits, and a part of its hash in the others."""
_NUMBER = (1 << _NUMBER_BITS) - 1

Numbers = NDArray[np.int64]


class UnfitError(Exception):
    """The keys are too wide, or too many fall in one bucket."""


class Runs(NamedTuple):
    """The rows of a bucket, by their numbers. Those with one key make a run, in the order in which they came."""

    numbers: Numbers
    starts: Numbers
    sizes: Numbers


class _Chunk(NamedTuple):
    """Keys that were written together, in order of their buckets."""

    offset: int
    widths: list[int]
    """The words of each column."""
    counts: Numbers
    """The keys of each bucket."""


def equal_runs(batches: Iterable[pa.RecordBatch], rows: int, runtime: Runtime) -> Iterator[Runs]:
    """The batches have so many rows in all, each with its number and then its key."""
    size = max(_FEWEST_ROWS, math.isqrt(rows * _PIECE_ROWS))
    buckets, chunks = rows // size + 1, []
    with writing_to(runtime.scratch), tempfile.TemporaryFile(dir=runtime.scratch) as file:
        for words, widths, counts in map_ahead(lambda each: _spread(each, buckets), _evened(batches, size), _THREADS):
            runtime.cancellation.check()
            chunks.append(_Chunk(file.tell(), widths, counts))
            file.write(words.data)
        for runs in map_ahead(_runs, _buckets(file, chunks), _THREADS):
            runtime.cancellation.check()
            yield runs


def _evened(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    for batch in gathered(batches, size * 3 // 4):
        step = len(batch) // max(round(len(batch) / size), 1) + 1
        yield from (batch.slice(start, step) for start in range(0, len(batch), step))


def _spread(batch: pa.RecordBatch, buckets: int) -> tuple[Words, list[int], Numbers]:
    numbers, *values = map(plain, batch.columns)
    if sum(widths := list(map(width_of, values))) > _MOST_WORDS:
        raise UnfitError
    columns = list(map(as_words, values, widths))
    hashes = hashed(columns)
    bucket = ((hashes >> 48) * buckets >> 16).astype(np.uint16)
    last = (hashes >> 20 << _NUMBER_BITS) | numbers.to_numpy().view(np.uint64)
    words = joined([*columns, last[:, None]]).take(np.argsort(bucket, kind="stable"), axis=0)
    return words, widths, np.bincount(bucket, minlength=buckets)


def _buckets(file: BufferedRandom, chunks: list[_Chunk]) -> Iterator[Words]:
    widest = np.max([chunk.widths for chunk in chunks], axis=0)
    width, sizes = int(widest.sum()) + 1, np.sum([chunk.counts for chunk in chunks], axis=0)
    if sizes.max() * width * 8 > _MOST_BUCKET_BYTES:
        raise UnfitError
    filled = [_filled(chunk.widths, widest) for chunk in chunks]
    offsets = [chunk.offset for chunk in chunks]
    for bucket in np.flatnonzero(sizes):
        words = np.zeros((sizes[bucket], width), np.uint64)
        edges = np.cumsum([0, *(chunk.counts[bucket] for chunk in chunks)]).tolist()
        for place, (own, (start, end)) in enumerate(zip(filled, pairwise(edges), strict=True)):
            piece = words[start:end] if len(own) == width else np.empty((end - start, len(own)), np.uint64)
            file.seek(offsets[place])
            if file.readinto(piece.data) != piece.nbytes:
                raise EOFError
            offsets[place] += piece.nbytes
            if len(own) < width:
                words[start:end, own] = piece
        yield words


def _filled(widths: list[int], widest: Numbers) -> Numbers:
    """The words of a bucket's row that a chunk has. Where its values were all shorter, the rest stay zero."""
    starts = np.cumsum([0, *widest])
    return np.concatenate([start + np.arange(width) for start, width in zip(starts, [*widths, 1], strict=True)])


def _runs(words: Words) -> Runs:
    order = (words[:, -1] & ~np.uint64(_NUMBER)) | np.arange(len(words), dtype=np.uint64)
    order.sort()
    words, hashes = words.take((order & _NUMBER).view(np.int64), axis=0), order >> _NUMBER_BITS
    opens = np.zeros(len(words), bool)
    opens[0] = True
    for column in words.T[:-1]:
        opens[1:] |= column[1:] != column[:-1]
    if len(clashes := np.unique(hashes[1:][opens[1:] & (hashes[1:] == hashes[:-1])])):
        # Different keys with one hash may stand mixed, so those are sorted by the keys themselves.
        spans = zip(hashes.searchsorted(clashes), hashes.searchsorted(clashes, "right"), strict=True)
        mixed = np.concatenate([np.arange(start, end) for start, end in spans])
        words[mixed] = words[mixed[np.lexsort([*words[mixed, :-1].T, hashes[mixed]])]]
        later = mixed[mixed > 0]
        opens[later] = (words[later, :-1] != words[later - 1, :-1]).any(axis=1)
    starts = np.flatnonzero(opens)
    return Runs((words[:, -1] & _NUMBER).view(np.int64), starts, np.diff(starts, append=len(words)))
