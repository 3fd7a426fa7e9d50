"""The ExtractDatalake node: reads one of the tenant's tables, through SQL if it has any."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from pydantic import Field

from comporta.api.host import TableRead
from comporta.columnar.stream import Stream
from comporta.model.i18n import later
from comporta.model.shape import Id, Name, Shape
from comporta.model.sql.landing import InSql
from comporta.model.sql.tokens import DUCKDB, without_terminator
from comporta.nodes.hints import hint
from comporta.nodes.kind import Input, NodeContext, NodeKind


class TableOptions(Shape):
    TableID: Id = Field(
        description=later("The id of the table to read."), examples=[1], json_schema_extra=hint("table")
    )
    Columns: list[Name] = Field(
        [],
        description=later("The columns to read; by default, all."),
        examples=[["PEDIDO_ID", "VALOR"]],
        json_schema_extra=hint("columns", "table"),
    )


class DatalakeOptions(TableOptions):
    SQL: str | None = Field(
        None,
        description=later("A DuckDB query, in which the table is called input."),
        examples=["SELECT * FROM input WHERE DIA >= '{StartDate}'"],
        json_schema_extra=hint("sql", "table"),
    )


def run(options: DatalakeOptions, _inputs: Sequence[Input], context: NodeContext) -> AbstractContextManager[Stream]:
    if sql := without_terminator(options.SQL or "", DUCKDB).strip():
        context.log_sql(sql)
    return context.read_table(TableRead(table_id=options.TableID, columns=options.Columns, sql=sql or None))


KIND = NodeKind(
    "ExtractDatalake",
    later("Reads one of the tenant's tables, through SQL if it has any."),
    DatalakeOptions,
    run,
    landings={"SQL": InSql(DUCKDB)},
)
