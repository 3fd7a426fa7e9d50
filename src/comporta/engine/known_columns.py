"""For a node that infers types from its rows: takes from its last load what today's rows do not show."""

from collections.abc import Callable, Iterable
from itertools import chain

import pyarrow as pa

from comporta.api.files import Column
from comporta.columnar.convert import as_schema, storable_type
from comporta.columnar.stream import Stream, find_column
from comporta.columnar.types import arrow_type, type_name
from comporta.model.i18n import _

_UNTOLD = "void"


def told_columns(schema: pa.Schema, upper_case: bool) -> list[Column]:
    return [
        Column(
            name=field.name.upper() if upper_case else field.name,
            type=_UNTOLD if field.type == pa.null() else type_name(storable_type(field.name, field.type)),
        )
        for field in schema
    ]


def doubt_new_text(
    schema: pa.Schema, known: list[Column], declared: Iterable[str], warn: Callable[[str, str], None]
) -> None:
    """Warns of a column that one stray value has made text, as a run that replaces every row would store it."""
    typed = {column.name: column.type for column in known if column.type not in ("string", _UNTOLD)}
    for field in schema:
        name = find_column(field.name, typed)
        if name and field.type == pa.string() and not find_column(name, declared):
            message = _(
                "the column {column} was {type} in the last load, and would now be text. "
                "Declare its type in Types: as text, or as it was, which names any value that does not fit.",
                column=name,
                type=typed[name],
            )
            warn("column-as-text", message)


def with_known_types(stream: Stream, known: list[Column], keep_all: bool, warn: Callable[[str, str], None]) -> Stream:
    """Gives all-null columns their known types. An absent column stays, as null, with `keep_all` or with no rows."""
    if not known:
        return stream
    types = {column.name: pa.null() if column.type == _UNTOLD else arrow_type(column.type) for column in known}
    first = next((batch for batch in stream.batches if batch.num_rows), None)
    fields = [each for field in stream.schema for each in _typed(field, stream.schema.names, types)]
    absent = [name for name in types if not find_column(name, (field.name for field in fields))]
    if first is None or keep_all:
        fields += [pa.field(name, types[name]) for name in absent]
    if first is None:
        return Stream(pa.schema(fields), iter(()))
    if keep_all and (lost := [name for name in absent if types[name] != pa.null()]):
        message = _(
            "columns that no row has this time, and that are null: {count} ({names}). "
            "Declare those that are optional in Types; a Total run forgets the others.",
            count=len(lost),
            names=", ".join(lost),
        )
        warn("schema-changed", message)
    return as_schema(Stream(stream.schema, chain([first], stream.batches)), pa.schema(fields))


def _typed(field: pa.Field, present: list[str], types: dict[str, pa.DataType]) -> list[pa.Field]:
    if field.type != pa.null():
        return [field]
    if (name := find_column(field.name, types)) is not None:
        return [field.with_type(types[name])]
    # An object that is null in every row stands for the columns that it was flattened to.
    inner = [name for name in types if name.upper().startswith(f"{field.name.upper()}_")]
    return [pa.field(name, types[name]) for name in inner if not find_column(name, present)] or [field]
