"""A node's inputs on their way to DataTables, and the table that comes back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.runtime import Runtime
from comporta.columnar.spool import Spool
from comporta.columnar.stream import Stream
from comporta.columnar.types import INSTANT, WIDE_DIGITS, arrow_type, type_name
from comporta.model.i18n import _
from comporta.nodes.kind import Input
from comporta.nodes.scripts.clock import Clock
from comporta.nodes.scripts.csharp import wire
from comporta.nodes.scripts.files import in_batches
from comporta.nodes.scripts.origins import checked_names, regained, sized, too_many_digits, types_by_name


@dataclass(frozen=True)
class Sent:
    described: list[dict[str, Any]]
    """Each input, for the host's request."""
    schemas: list[pa.Schema]
    clock: Clock


def send(inputs: Sequence[Input], folder: Path, runtime: Runtime) -> Sent:
    spools = [Spool.write(each.open(), folder / f"{place}.parquet") for place, each in enumerate(inputs)]

    def batches(spool: Spool) -> Iterator[pa.RecordBatch]:
        for batch in spool.read().batches:
            runtime.cancellation.check()
            yield batch

    zoned = (batch for spool in spools if INSTANT in spool.schema.types for batch in batches(spool))
    clock = Clock.of(runtime.zone, (column for batch in zoned for column in batch.columns if column.type == INSTANT))
    described = []
    for each, spool in zip(inputs, spools, strict=True):
        path = spool.path.with_suffix(".rows")
        wire.write(batches(spool), clock, path)
        spool.path.unlink()
        described.append({"id": each.id, "path": str(path), "columns": [_described(field) for field in spool.schema]})
    return Sent(described, [spool.schema for spool in spools], clock)


def _described(field: pa.Field) -> dict[str, Any]:
    """A DataColumn carries its `origin` through a renaming or a copy."""
    scale = getattr(field.type, "scale", 0)
    return {"name": field.name, "type": wire.sent_as(field.type), "scale": scale, "origin": type_name(field.type)}


def receive(path: Path, described: list[dict[str, Any]], sent: Sent, limit: int | None) -> Stream:
    names, by_name = checked_names([each["name"] for each in described]), types_by_name(sent.schemas)
    columns = []
    for each, values in zip(described, wire.read(path, [each["type"] for each in described]), strict=True):
        origins = [arrow_type(each["origin"])] if each["origin"] else by_name(each["name"])
        columns.append(_stored(each["name"], each["type"], values, origins, sent.clock))
    return in_batches(pa.table(columns, names=names), limit)


def _stored(name: str, type: str, texts: pa.ChunkedArray, origins: list[pa.DataType], clock: Clock) -> pa.ChunkedArray:
    if type == "DBNull":
        return pa.nulls(len(texts), origins[0] if origins else pa.null())
    values = _decimals(texts) if type == "Decimal" else texts
    if (same := regained(values, origins, clock)) is not None:
        return same
    if type == "Decimal" and (values := sized(values, origins)) is None:
        longest = max(texts.drop_null().to_pylist(), key=len)
        raise too_many_digits(name, longest, _("Round it, as in Math.Round(value, 6)."))
    return values


def _decimals(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    point = pc.find_substring(texts, ".")
    places = pc.if_else(pc.less(point, 0), 0, pc.subtract(pc.binary_length(texts), pc.add(point, 1)))
    return texts.cast(pa.decimal256(WIDE_DIGITS, pc.max(places).as_py() or 0))
