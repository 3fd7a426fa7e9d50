"""Converts rows to JSON without losing any digit."""

import math
from base64 import b64encode
from collections.abc import Callable, Iterator
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
from pydantic_core import to_json

from comporta.api.jobs import Rows
from comporta.columnar.stream import Stream, pieces
from comporta.columnar.types import type_name
from comporta.columnar.values import python_rows
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, number
from comporta.model.messages import advise

ROW_BYTES = 4 << 20
"""The largest row that a server turns into JSON, which may be six times as large."""
_JOB_BYTES, _JOB_VALUES = 16 << 20, 250_000
"""A value takes some hundreds of bytes on its way through the server, however short its JSON."""
_PIECE_BYTES = 1 << 20
_VALUE_BYTES = 64


def json_value(value: Any, zone: tzinfo) -> Any:
    match value:
        case Decimal():
            return format(value, "f")
        case int() if abs(value) > 2**53:
            return str(value)
        case float() if not math.isfinite(value):
            return str(Decimal(value))
        case datetime() if value.tzinfo and 1 < value.year < 9999:
            return value.astimezone(zone).isoformat()
        case date():
            return value.isoformat()
        case bytes():
            return b64encode(value).decode()
    return value


def json_rows(batch: pa.RecordBatch, zone: tzinfo) -> list[dict[str, Any]]:
    return [{name: json_value(value, zone) for name, value in row.items()} for row in python_rows(batch)]


def first_rows(
    stream: Stream, limit: int | None, zone: tzinfo, count_all: bool = False, for_server: bool = False
) -> Rows:
    """The first rows as JSON values. `for_server` bounds their size, since a server holds them whole."""
    rows: list[dict[str, Any]] = []
    size = 0

    def keep(batch: pa.RecordBatch) -> None:
        nonlocal size
        for piece in _small(batch) if for_server else [batch]:
            rows.extend(found := json_rows(piece, zone))
            if for_server:
                _require_within(size := size + len(to_json(found)), _JOB_BYTES)
                _require_few(len(rows), len(stream.schema))

    return _taken(stream, limit, keep, count_all).model_copy(update={"rows": rows})


def write_rows(stream: Stream, limit: int | None, zone: tzinfo, file: IO[bytes], most_bytes: int) -> Rows:
    """As `first_rows`, but the rows go to the file, as the items of a JSON array."""

    def write(batch: pa.RecordBatch) -> None:
        for piece in _small(batch):
            file.write(b"," if file.tell() else b"")
            file.write(memoryview(to_json(json_rows(piece, zone)))[1:-1])
            _require_within(file.tell(), most_bytes)

    return _taken(stream, limit, write)


def _taken(stream: Stream, limit: int | None, take: Callable[[pa.RecordBatch], None], count_all: bool = False) -> Rows:
    """Hands the first rows to `take`, and returns their columns and count."""
    taken = seen = 0
    for batch in stream.batches:
        if len(wanted := batch if limit is None else batch.slice(0, limit - taken)):
            take(wanted)
        taken, seen = taken + len(wanted), seen + len(batch)
        if seen > taken and not count_all:
            break
    return Rows(
        columns=stream.schema.names,
        types=[type_name(type) for type in stream.schema.types],
        rows=[],
        truncated=seen > taken,
        row_count=seen if count_all or seen == taken else None,
    )


def _small(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Cuts a batch into pieces that stay small as Python values and as JSON, where each row repeats the names."""
    for piece in pieces(batch, _PIECE_BYTES, sum(len(name) + _VALUE_BYTES for name in batch.schema.names)):
        if piece.nbytes > ROW_BYTES:
            raise row_too_large(ROW_BYTES)
        yield piece


def _require_within(size: int, most: int) -> None:
    if size > most:
        raise RefusedError(
            _("a server gives at most {size} MiB of rows at once, and there is more.", size=most >> 20),
            advise(
                _("Ask for fewer, or use 'comporta table export'."),
                _("Ask for fewer, or export the table from its page."),
            ),
        )


def _require_few(rows: int, columns: int) -> None:
    if rows * columns > _JOB_VALUES:
        raise RefusedError(
            _("a server gives at most {count} values from an agent at once.", count=number(_JOB_VALUES)),
            _("Ask for at most {count} rows, or for fewer columns.", count=number(_JOB_VALUES // columns)),
        )


def row_too_large(most: int) -> RefusedError:
    return RefusedError(
        _("a row is larger than {size} MiB, which is the most that a server gives here.", size=most >> 20),
        advise(
            _("Leave its large columns out, or use 'comporta table export'."),
            _("Leave its large columns out, or export the table from its page."),
        ),
    )


def describe_row(row: dict[str, Any], zone: tzinfo) -> str:
    """A row as an example in a message: `ID = 7, NOME = 'Ana'`."""

    def shown(value: Any) -> str:
        text = "null" if value is None else repr(value) if isinstance(value, str) else str(json_value(value, zone))
        return text if len(text) <= 80 else f"{text[:80]}…"

    return ", ".join(f"{name} = {shown(value)}" for name, value in row.items())
