"""The InsertDatawarehouse node: loads its input into a table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from comporta.columnar.stream import Stream
from comporta.model.flow import SINK
from comporta.model.i18n import later
from comporta.model.shape import Name, Shape, not_boolean
from comporta.nodes.hints import hint
from comporta.nodes.kind import Input, NodeContext, NodeKind


class SinkOptions(Shape):
    TableID: Annotated[int, BeforeValidator(not_boolean)] = Field(
        ge=0,
        description=later("The table's id; 0 until the node has a table."),
        examples=[0],
        json_schema_extra=hint("sink-table"),
    )
    Mode: Literal["Datawarehouse", "Datalake"] = Field(
        "Datawarehouse", description=later("Only a label: the table's table_type says which kind it is.")
    )
    PartitionType: Literal["NONE", "DAY", "MONTH", "YEAR"] = Field(
        "NONE", description=later("The period by which a datalake table's files are divided.")
    )
    PrimaryKeys: list[Name] = Field(
        [],
        description=later(
            "The columns on which a datalake table is merged. Any other table's key stands in its own file."
        ),
        examples=[["ID"]],
        json_schema_extra=hint("columns", 0),
    )


@contextmanager
def run(_options: SinkOptions, inputs: Sequence[Input], _context: NodeContext) -> Iterator[Stream]:
    """Only passes the rows on: a load stages them, and a preview shows them."""
    yield inputs[0].open()


KIND = NodeKind(
    SINK, later("Loads its input into a table."), SinkOptions, run, min_inputs=1, max_inputs=1, any_columns=True
)
