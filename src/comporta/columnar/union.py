"""Concatenates streams, matching their columns by name."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import pyarrow as pa

from comporta.columnar.convert import as_schema
from comporta.columnar.runtime import Runtime
from comporta.columnar.spool import Spool
from comporta.columnar.stream import Stream, watched
from comporta.columnar.types import common_type, type_name
from comporta.model.errors import DataError
from comporta.model.i18n import _

_Seen = list[tuple[str, pa.Field, bool]]
"""Of one column, in each part that has it: the part's name, the field, and whether it holds a value."""


def united(parts: Iterable[tuple[str, Stream]], runtime: Runtime) -> Stream:
    """Joins the parts end to end, reading one at a time. A column that a part lacks is null there."""
    spools: list[Spool] = []
    columns: dict[str, _Seen] = {}
    for name, stream in parts:
        filled: set[int] = set()
        spools.append(runtime.spool(watched(stream, partial(_note_filled, filled))))
        for place, field in enumerate(stream.schema):
            columns.setdefault(field.name.casefold(), []).append((name, field, place in filled))
    schema = pa.schema([(seen[0][1].name, _common(seen)) for seen in columns.values()])
    return Stream(schema, chain.from_iterable(as_schema(spool.read(), schema).batches for spool in spools))


def _note_filled(filled: set[int], batch: pa.RecordBatch) -> None:
    filled.update(place for place, values in enumerate(batch.columns) if values.null_count < len(values))


def _common(seen: _Seen) -> pa.DataType:
    """The type for a column of all parts. A part with only nulls there cannot cause a conflict."""
    (first, field, _filled), *others = sorted(seen, key=lambda each: not each[2])
    type = field.type
    for name, other, filled in others:
        common = common_type(type, other.type)
        if common is None and filled:
            raise DataError(
                _(
                    "the column {column} is {one_type} in {one} and {other_type} in {other}, and no type holds both.",
                    column=field.name,
                    one=first,
                    one_type=type_name(field.type),
                    other=name,
                    other_type=type_name(other.type),
                ),
                _("Cast one of them in its query."),
            )
        type = common or type
    return type


def numbered(stream: Stream, names: list[str], runtime: Runtime) -> Spool:
    """Spools these columns as c0, c1…, with the row's number as n, so that DuckDB can restore their order."""
    fields = [(f"c{place}", stream.schema.field(name).type) for place, name in enumerate(names)]
    schema = pa.schema([*fields, ("n", pa.int64())])

    def batches() -> Iterator[pa.RecordBatch]:
        start = 0
        for batch in stream.batches:
            yield pa.record_batch([*batch.select(names).columns, pa.arange(start, start + len(batch))], schema=schema)
            start += len(batch)

    return runtime.spool(Stream(schema, batches()))
