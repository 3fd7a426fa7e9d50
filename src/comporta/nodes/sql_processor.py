"""The SQLProcessor node: transforms its inputs with SQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import Field

from comporta.columnar.stream import Stream, find_column, quote_name
from comporta.model.errors import DataError
from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape
from comporta.model.sql.landing import InSql
from comporta.model.sql.tokens import DUCKDB, without_terminator
from comporta.nodes.hints import hint
from comporta.nodes.kind import Input, NodeContext, NodeKind


class SQLOptions(Shape):
    SQL: Name = Field(
        description=later("A DuckDB query. Refer to an input by its internalId; input means the first."),
        examples=["SELECT * FROM input"],
        json_schema_extra=hint("sql", "inputs"),
    )


@contextmanager
def run(options: SQLOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    # On disk, an input can be scanned as often as the query likes, and DuckDB knows its size.
    tables = {each.id: context.runtime.spool(each.open()) for each in inputs}
    if len({name.casefold() for name in tables}) < len(tables) or find_column("input", list(tables)[1:]):
        raise DataError(
            _("the inputs {names} cannot be told apart as tables.", names=", ".join(tables)),
            _("Give them names that differ in more than letter case, and call only the first one input."),
        )
    if tables and not find_column("input", tables):
        tables["input"] = tables[inputs[0].id]
    context.log_sql(options.SQL)
    with context.runtime.duckdb() as duck:
        for name, spool in tables.items():
            duck.execute(f"CREATE VIEW {quote_name(name)} AS SELECT * FROM {spool.sql}")
        duck.lock([spool.path for spool in tables.values()], "inputs")
        yield duck.stream(without_terminator(options.SQL, DUCKDB), context.limit, exact_quotients=True)


KIND = NodeKind(
    "SQLProcessor",
    later("Transforms its inputs with SQL."),
    SQLOptions,
    run,
    max_inputs=None,
    landings={"SQL": InSql(DUCKDB)},
)
