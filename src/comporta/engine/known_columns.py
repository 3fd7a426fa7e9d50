"""For a node that infers types from its rows: takes from its last load what today's rows do not show."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import pyarrow as pa

from comporta.api.files import Column
from comporta.api.jobs import LoadResult
from comporta.api.records import RunWarning
from comporta.columnar.convert import as_schema, storable_type
from comporta.columnar.stream import Stream, find_column
from comporta.columnar.types import arrow_type, common_type, type_name
from comporta.model.flow import Flow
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
    """Warns of a column that a stray value has retyped, as a run that replaces every row would store it."""
    for message in _retyped(known, told_columns(schema, False), declared):
        warn("column-as-text", message)


def retyped_in_table(stored: list[Column], arriving: list[Column], result: LoadResult, flow: Flow) -> list[RunWarning]:
    """The same doubt from the table's own types, which a node that is new or renamed has no last load to tell."""
    if any(each.code == "column-as-text" and each.doubt for each in result.warnings):
        return []
    declared = [name for node in flow.nodes.processors for name in node.options.get("Types") or ()]
    inferred = [column for node in result.nodes for column in node.columns if column in arriving]
    return [RunWarning(code="column-as-text", message=message) for message in _retyped(stored, inferred, declared)]


def _retyped(before: list[Column], now: list[Column], declared: Iterable[str]) -> Iterator[str]:
    typed = {column.name: column.type for column in before if column.type not in ("string", _UNTOLD)}
    for column in (each for each in now if each.type != _UNTOLD and not find_column(each.name, declared)):
        name = find_column(column.name, typed)
        if name and common_type(arrow_type(typed[name]), arrow_type(column.type)) is None:
            yield _(
                "the column {column} was {type} in the last load, and would now be {new}. "
                "Declare its type in Types: the new one, or the old, which names any value that does not fit.",
                column=name,
                type=typed[name],
                new=column.type,
            )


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
