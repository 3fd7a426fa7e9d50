"""The Stream type, in which rows pass between nodes, and the matching and quoting of column names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _

if TYPE_CHECKING:
    import pyarrow as pa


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
        return Stream(schema, (batch.rename_columns(names) for batch in self.batches))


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
