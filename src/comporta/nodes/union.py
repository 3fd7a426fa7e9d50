"""The Union node: puts the rows of its inputs one after another."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import Field

from comporta.columnar.stream import Stream, quote_name
from comporta.model.i18n import _, later
from comporta.model.shape import Shape
from comporta.nodes.kind import Input, NodeContext, NodeKind


class UnionOptions(Shape):
    Distinct: bool = Field(False, description=later("Keep only the first of rows that are equal in every column."))


@contextmanager
def run(options: UnionOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    from comporta.columnar.union import numbered, united

    own: dict[str, set[str]] = {}

    def parts() -> Iterator[tuple[str, Stream]]:
        for each in inputs:
            stream = each.open()
            own[each.id] = {name.casefold() for name in stream.schema.names}
            yield each.id, stream

    rows = united(parts(), context.runtime)
    names = rows.schema.names
    for id, present in own.items():
        if present and (absent := [name for name in names if name.casefold() not in present]):
            context.log(
                _("Columns that {id} lacks, and that are null in its rows: {names}.", id=id, names=", ".join(absent))
            )
    if not (options.Distinct and names):
        yield rows
        return
    table = numbered(rows, names, context.runtime).sql
    columns = ", ".join(f"c{place} AS {quote_name(name)}" for place, name in enumerate(names))
    with context.runtime.duckdb() as duck:
        firsts = f"SELECT * EXCLUDE (n), min(n) AS n FROM {table} GROUP BY ALL"
        yield duck.stream(f"SELECT {columns} FROM ({firsts}) firsts ORDER BY firsts.n", context.limit)


KIND = NodeKind(
    "Union",
    later("Puts the rows of its inputs one after another."),
    UnionOptions,
    run,
    min_inputs=1,
    max_inputs=None,
    any_columns=True,
)
