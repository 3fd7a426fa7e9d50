"""The extractor of any database: a credential and a query."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import Field

from comporta.columnar.stream import Stream
from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape
from comporta.model.sql_landing import InSql
from comporta.nodes.kind import Input, NodeContext, NodeKind
from comporta.sources.source import Source


class ExtractOptions(Shape):
    Credential: Name = Field(description=later("The credential's key, not its id."), examples=["erp"])
    SQL: Name = Field(
        description=later("One query. It may use {StartDate}, {EndDate}, {LastDataPoint} and other variables."),
        examples=["SELECT * FROM pedidos"],
    )
    Timeout: float | None = Field(
        None, ge=0, le=2_000_000, description=later("Seconds that the query may take; 0 is no limit."), examples=[600]
    )


def extractor(source: Source[Any]) -> NodeKind[ExtractOptions]:
    @contextmanager
    def run(options: ExtractOptions, _inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
        context.log(options.SQL.strip())
        with context.connect(options.Credential, source.name, options.Timeout) as connection:
            yield connection.query(options.SQL, context.limit)

    summary = _("Reads the rows of a query from {database}.", database=source.title)
    landings = {"SQL": InSql(source.dialect)}
    return NodeKind(source.node, summary, ExtractOptions, run, landings=landings, source=source.name)
