"""Rows as JSON that loses nothing."""

import math
from base64 import b64encode
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import Any

import pyarrow as pa

from comporta.api.jobs import Rows
from comporta.columnar.stream import Stream
from comporta.columnar.types import type_name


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
    return [{name: json_value(value, zone) for name, value in row.items()} for row in batch.to_pylist()]


def first_rows(stream: Stream, limit: int | None, zone: tzinfo, count_all: bool = False) -> Rows:
    rows: list[dict[str, Any]] = []
    seen = 0
    for batch in stream.batches:
        rows += json_rows(batch if limit is None else batch.slice(0, limit - len(rows)), zone)
        seen += batch.num_rows
        if seen > len(rows) and not count_all:
            break
    return Rows(
        columns=stream.schema.names,
        types=[type_name(type) for type in stream.schema.types],
        rows=rows,
        truncated=seen > len(rows),
        row_count=seen if count_all or seen == len(rows) else None,
    )


def describe_row(row: dict[str, Any], zone: tzinfo) -> str:
    """A row as an example in a message: `ID = 7, NOME = 'Ana'`."""

    def shown(value: Any) -> str:
        text = "null" if value is None else repr(value) if isinstance(value, str) else str(json_value(value, zone))
        return text if len(text) <= 80 else f"{text[:80]}…"

    return ", ".join(f"{name} = {shown(value)}" for name, value in row.items())
