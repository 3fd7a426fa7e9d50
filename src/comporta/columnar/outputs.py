"""What is done to the rows that leave any node: names are checked and types made storable."""

from collections.abc import Callable, Iterator
from itertools import chain

import pyarrow as pa

from comporta.api.files import Column
from comporta.columnar.convert import as_schema, storable
from comporta.columnar.stream import Stream, find_column
from comporta.columnar.types import arrow_type
from comporta.model.errors import DataError
from comporta.model.i18n import _, number


def node_output(stream: Stream, upper_case: bool, warn: Callable[[str, str], None]) -> Stream:
    _refuse_clashes(stream.schema.names)
    if upper_case:
        stream = stream.renamed([name.upper() for name in stream.schema.names])
    counts: dict[str, int] = {}
    examples: dict[str, str] = {}

    def nulled(column: str, count: int, example: str) -> None:
        counts[column] = counts.get(column, 0) + count
        examples.setdefault(column, example)

    converted = storable(stream, nulled)

    def batches() -> Iterator[pa.RecordBatch]:
        yield from converted.batches
        for column, count in counts.items():
            message = _(
                "dates in {column} that do not exist and became null: {count}, such as {example}.",
                column=column,
                count=number(count),
                example=examples[column],
            )
            warn("values-nulled", message)

    return Stream(converted.schema, batches())


def with_known_types(stream: Stream, known: list[Column]) -> Stream:
    """Where the rows cannot tell a column's type, or there is none to tell the columns, the node's last run does."""
    if not known:
        return stream
    types = {column.name: arrow_type(column.type) for column in known}
    first = next((batch for batch in stream.batches if batch.num_rows), None)
    fields = []
    for field in stream.schema:
        name = find_column(field.name, types)
        if first is not None and field.type != pa.null():
            fields.append(field)
        elif name is not None:
            fields.append(field.with_type(types[name]) if field.type == pa.null() else field)
        else:
            # An object that is null in every row stands for the columns that it was flattened to.
            inner = [each for each in types if each.upper().startswith(f"{field.name.upper()}_")]
            absent = [pa.field(each, types[each]) for each in inner if not find_column(each, stream.schema.names)]
            fields += absent if absent and field.type == pa.null() else [field]
    if first is None:
        names = [field.name for field in fields]
        more = [pa.field(name, type) for name, type in types.items() if not find_column(name, names)]
        return Stream(pa.schema(fields + more), iter(()))
    return as_schema(Stream(stream.schema, chain([first], stream.batches)), pa.schema(fields))


def _refuse_clashes(names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        folded = name.upper().casefold()
        if folded in seen:
            raise DataError(
                _(
                    'the columns "{one}" and "{other}" have one name, whatever its letter case.',
                    one=seen[folded],
                    other=name,
                ),
                _("Give one of them another name with AS."),
            )
        seen[folded] = name
