"""A set of rows, named by file and position. Plans are arithmetic on these, at one bit a row."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from comporta.api.files import STAMPS, DataFile
from comporta.columnar.convert import cast
from comporta.columnar.stream import Stream
from comporta.columnar.values import python_rows
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.warehouse.vectors import has_vector, live_mask, split, stored_mask, stored_paths, whole_file

_BYTES_WORTH_THREADS = 64 << 10


class Part(NamedTuple):
    file: DataFile
    mask: pa.Array | None = None
    """None stands for every row."""

    @property
    def rows(self) -> int:
        return self.file.rows if self.mask is None else int(self.mask.true_count)


class RowTest(NamedTuple):
    columns: list[str]
    by_stats: Callable[[DataFile], bool | None]
    """True or False for every row of the file, where its statistics settle it."""
    by_rows: Callable[[pa.RecordBatch], pa.Array]


@dataclass(frozen=True)
class RowSet:
    filesystem: Any
    schema: pa.Schema
    """The rows are read as this: a narrower column is widened, and an absent one is null."""
    parts: dict[str, Part]
    """By path, in order of arrival."""
    threads: bool = True
    """Read a file's columns side by side. That only costs where files are read so."""
    skipped: list[pa.RecordBatch] | None = None
    """If given, `stream` adds to it the rows outside the set that it had to read."""
    in_utc: frozenset[str] = frozenset()
    """Of a table's own rows, the wall times that its log and its files label as UTC."""

    @classmethod
    def of(cls, filesystem: Any, schema: pa.Schema, files: Iterable[DataFile]) -> RowSet:
        return cls(filesystem, schema, {}).with_parts(map(Part, files))

    def with_parts(self, parts: Iterable[Part]) -> RowSet:
        kept = {}
        for part in parts:
            if rows := part.rows:
                kept[part.file.path] = part if part.mask is None or rows < part.file.rows else Part(part.file)
        return replace(self, parts=kept)

    def read_as(self, schema: pa.Schema) -> RowSet:
        return replace(self, schema=schema)

    def none(self) -> RowSet:
        return self.with_parts([])

    @property
    def files(self) -> list[DataFile]:
        return [part.file for part in self.parts.values()]

    @property
    def data_columns(self) -> list[str]:
        return [name for name in self.schema.names if name not in STAMPS]

    def __len__(self) -> int:
        return sum(part.rows for part in self.parts.values())

    def __sub__(self, other: RowSet) -> RowSet:
        def remainder(part: Part) -> Iterator[Part]:
            taken = other.parts.get(part.file.path)
            if taken is None:
                yield part
            elif taken.mask is not None:
                yield _narrowed(part, pc.invert(taken.mask))

        return self.with_parts(left for part in self.parts.values() for left in remainder(part))

    def __and__(self, other: RowSet) -> RowSet:
        return self - (self - other)

    def __or__(self, other: RowSet) -> RowSet:
        parts = dict(self.parts)
        for path, part in other.parts.items():
            mine = parts.get(path, part)
            whole = mine.mask is None or part.mask is None
            parts[path] = Part(part.file, None if whole else pc.or_(mine.mask, part.mask))
        return self.with_parts(parts.values())

    def under_vectors(self) -> RowSet:
        return self.in_files(has_vector)

    def dead(self) -> RowSet:
        """The rows that these files' vectors hide."""
        hidden = []
        for file in self.under_vectors().files:
            with readable(file):
                hidden.append(Part(whole_file(file), pc.invert(stored_mask(self.filesystem, file))))
        return self.with_parts(hidden)

    def in_files(self, keep: Callable[[DataFile], bool]) -> RowSet:
        return self.with_parts(part for part in self.parts.values() if keep(part.file))

    def where(self, test: RowTest) -> RowSet:
        def passing(part: Part) -> Iterator[Part]:
            verdict = test.by_stats(part.file)
            if verdict:
                yield part
            elif verdict is None:
                masks = [test.by_rows(batch) for _start, batch in self._read(Part(part.file), test.columns)]
                yield _narrowed(part, pa.concat_arrays(masks).fill_null(False))

        return self.with_parts(found for part in self.parts.values() for found in passing(part))

    def stream(self, columns: list[str] | None = None) -> Stream:
        names = self.schema.names if columns is None else columns

        def batches() -> Iterator[pa.RecordBatch]:
            for part in self.parts.values():
                for start, batch in self._read(part, names):
                    if self.skipped is not None and part.mask is not None:
                        self.skipped.append(batch.filter(pc.invert(part.mask.slice(start, len(batch)))))
                    yield _kept(part, start, batch)

        return Stream(pa.schema([self.schema.field(name) for name in names]), batches())

    def numbered(self, columns: list[str]) -> Stream:
        """The columns as c0, c1…, after `f` and `r`: the file's place in this set and the row's in its file."""
        fields = [(f"c{place}", self.schema.field(name).type) for place, name in enumerate(columns)]
        schema = pa.schema([("f", pa.int32()), ("r", pa.int64()), *fields])

        def batches() -> Iterator[pa.RecordBatch]:
            for index, part in enumerate(self.parts.values()):
                for start, batch in self._read(part, columns):
                    places = [pa.repeat(pa.scalar(index, pa.int32()), len(batch)), pa.arange(start, start + len(batch))]
                    yield _kept(part, start, pa.record_batch([*places, *batch.columns], schema=schema))

        return Stream(schema, batches())

    def at(self, places: Stream) -> RowSet:
        """The rows that `numbered` gave these `f` and `r`. They come in order of `f`."""
        files = self.files
        return self.with_parts(
            _at(files[index], pa.concat_arrays([batch.column(1) for batch in batches]))
            for index, batches in by_first_column(places)
        )

    def head(self, count: int) -> RowSet:
        parts = []
        for part in self.parts.values():
            if count > 0:
                parts.append(_at(part.file, _places(part)[:count]))
            count -= part.rows
        return self.with_parts(parts)

    def sample(self, count: int, files: int) -> RowSet:
        """Up to `count` rows, evenly spaced, in no more than so many files."""
        parts = list(self.parts.values())
        ends = list(accumulate(part.rows for part in parts))
        # By their rows, or many small files would crowd out a large one.
        parts = [parts[place] for place in sorted({bisect(ends, rank) for rank in _spaced(len(self), files)})]
        ranks, start, picked = _spaced(sum(part.rows for part in parts), count), 0, []
        for part in parts:
            own = [rank - start for rank in ranks if 0 <= rank - start < part.rows]
            picked.append(_at(part.file, _places(part).take(pa.array(own, pa.int64()))))
            start += part.rows
        return self.with_parts(picked)

    def first(self, columns: list[str]) -> dict[str, Any]:
        """These columns of the first row."""
        return python_rows(next(self.head(1).stream(columns).batches))[0]

    def _read(self, part: Part, columns: list[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Each row group that holds a row of the part, whole, with the position of its first row."""
        fields = [self.schema.field(name) for name in columns]
        with readable(part.file), self.filesystem.open_input_file(split(part.file.path)[0]) as source:
            file = pq.ParquetFile(source)
            live, stored = live_mask(self.filesystem, part.file.path, file.metadata.num_rows), 0
            written = {name.casefold(): place for place, name in enumerate(file.schema_arrow.names)}
            places = {name: written[name.casefold()] for name in columns if name.casefold() in written}
            start, threads = 0, self.threads and part.file.size > _BYTES_WORTH_THREADS
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                alive = None if live is None else live.slice(stored, size)
                stored, size = stored + size, size if alive is None else alive.true_count
                if size and (part.mask is None or part.mask.slice(start, size).true_count):
                    # By position: by name, "A" would also pick a column called "A.B".
                    table = file.reader.read_row_group(group, [*places.values()], use_threads=threads)
                    if alive is not None and alive.false_count:
                        table = table.filter(alive)
                    read = dict(zip(places, table.columns, strict=True))
                    arrays = [_as_field(read.get(field.name), field, size) for field in fields]
                    yield start, pa.record_batch(arrays, schema=pa.schema(fields))
                start += size


def by_first_column(ordered: Stream) -> Iterator[tuple[Any, Iterator[pa.RecordBatch]]]:
    """Each value of the first column, by which the stream is sorted, with the rows that have it."""

    def runs() -> Iterator[tuple[Any, pa.RecordBatch]]:
        for batch in ordered.batches:
            start = 0
            for run in pc.value_counts(batch.column(0)).to_pylist():
                yield run["values"], batch.slice(start, run["counts"])
                start += run["counts"]

    for value, pieces in groupby(runs(), key=lambda run: run[0]):
        yield value, (batch for _value, batch in pieces)


def damaged(path: str) -> ComportaError:
    return ComportaError(
        _("the data file {path} is missing or damaged.", path=path),
        sentences(
            _("If the read took longer than the table's grace, try again."),
            advise(
                _("Otherwise restore the file from a backup, or run 'table truncate' and load the table again."),
                _("Otherwise have the file restored from a backup, or empty the table and load it again."),
            ),
        ),
    )


@contextmanager
def readable(file: DataFile) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, pa.ArrowInvalid) as error:
        raise damaged(" + ".join(stored_paths(file.path))) from error


def _as_field(values: pa.ChunkedArray | None, field: pa.Field, size: int) -> pa.Array:
    if values is None:
        return pa.nulls(size, field.type)
    return cast(values.chunk(0) if values.num_chunks == 1 else values.combine_chunks(), field.type, field.name)


def _places(part: Part) -> pa.Array:
    return pa.arange(0, part.file.rows) if part.mask is None else pc.indices_nonzero(part.mask).cast(pa.int64())


def _spaced(total: int, most: int) -> list[int]:
    count = min(total, most)
    return [(2 * step + 1) * total // (2 * count) for step in range(count)]


def _at(file: DataFile, places: pa.Array) -> Part:
    return Part(file, pc.inverse_permutation(places, max_index=file.rows - 1).is_valid())


def _narrowed(part: Part, mask: pa.Array) -> Part:
    return Part(part.file, mask if part.mask is None else pc.and_(part.mask, mask))


def _kept(part: Part, start: int, batch: pa.RecordBatch) -> pa.RecordBatch:
    return batch if part.mask is None else batch.filter(part.mask.slice(start, batch.num_rows))
