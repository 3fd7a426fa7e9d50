"""The Stream type, in which rows pass between nodes, and the matching and quoting of column names."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _

if TYPE_CHECKING:
    import pyarrow as pa

    from comporta.api.cancellation import Cancellation


@dataclass(frozen=True)
class Stream:
    """Arrow record batches of one schema. They can be read once."""

    schema: pa.Schema
    """The columns of every batch, known even when there is no row."""
    batches: Iterator[pa.RecordBatch]
    """The rows, in order. There may be no batch."""

    def renamed(self, names: list[str]) -> Stream:
        """The same rows under other column names, one for each column."""
        import pyarrow as pa

        schema = pa.schema(list(zip(names, self.schema.types, strict=True)))
        return mapped(self, schema, lambda batch: batch.rename_columns(names))


def mapped(stream: Stream, schema: pa.Schema, change: Callable[[pa.RecordBatch], pa.RecordBatch]) -> Stream:
    """Passes each batch through `change`, which gives a batch of `schema`."""
    return Stream(schema, (change(batch) for batch in stream.batches))


def watched(stream: Stream, see: Callable[[pa.RecordBatch], object]) -> Stream:
    """The same rows. `see` is called with each batch as it goes by."""

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in stream.batches:
            see(batch)
            yield batch

    return Stream(stream.schema, batches())


def counted(stream: Stream, cancellation: Cancellation, progress: Callable[[int], None] = lambda _rows: None) -> Stream:
    """The same rows, until a cancel. `progress` is told how many have gone by."""
    rows = 0

    def count(batch: pa.RecordBatch) -> None:
        nonlocal rows
        cancellation.check()
        progress(rows := rows + len(batch))

    return watched(stream, count)


def drain(stream: Stream) -> None:
    """Reads a stream to its end, and keeps nothing."""
    deque(stream.batches, maxlen=0)


def pieces(batch: pa.RecordBatch, most: int, row_overhead: int = 0) -> Iterator[pa.RecordBatch]:
    """The batch in slices of at most so many bytes, or else of one row."""
    if len(batch) <= 1 or batch.nbytes + row_overhead * len(batch) <= most:
        yield batch
    else:
        for half in (batch.slice(0, len(batch) // 2), batch.slice(len(batch) // 2)):
            yield from pieces(half, most, row_overhead)


def find_column(name: str, names: Iterable[str]) -> str | None:
    """Finds a column's name, in any letter case."""
    return next((known for known in names if known.casefold() == name.casefold()), None)


def require_column(name: str, names: list[str], role: str) -> str:
    """Finds a column's name, or raises an error that names `role`, the setting that asks for it."""
    if (found := find_column(name, names)) is not None:
        return found
    raise DataError(
        _("{role} names the column {name}, which is not in the rows.", role=role, name=name) + suggestion(name, names),
        _("The columns are {names}. Add it to the query, or correct the name.", names=", ".join(names)),
    )


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
