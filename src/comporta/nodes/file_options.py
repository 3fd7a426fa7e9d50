"""The options that the nodes which read files have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from comporta.formats.declared import DateFormatText, TypeName, declared_types
from comporta.model.i18n import later
from comporta.model.shape import Name, Shape, not_boolean
from comporta.nodes.kind import NodeContext

if TYPE_CHECKING:
    from comporta.formats.tabular import Settings

_RowCount = Annotated[int, Field(ge=0, le=10_000), BeforeValidator(not_boolean)]


class FileOptions(Shape):
    HeaderRow: _RowCount | None = Field(
        None,
        description=later("The line that has the columns' names, from 1; 0 if none has. Detected unless given."),
        examples=[1],
    )
    FooterRows: _RowCount | None = Field(
        None,
        description=later("How many rows at the end are not data, such as totals. Empty rows do not count."),
        examples=[1],
    )
    Decimal: Literal[",", "."] | None = Field(
        None, description=later("The mark before a fraction. Detected unless given."), examples=[","]
    )
    DateFormat: DateFormatText | None = Field(
        None,
        description=later("How dates are written, as a .NET format. Detected unless given."),
        examples=["dd/MM/yyyy"],
    )
    Types: dict[str, TypeName] = Field(
        {},
        description=later("The types of some columns, by name. The others are detected."),
        examples=[{"CODIGO": "text", "VALOR": "decimal(12,2)"}],
    )
    NullValues: list[Name] = Field(
        [], description=later("Texts that stand for no value, in any column."), examples=[["-", "#N/A"]]
    )
    FileColumn: Name | None = Field(
        None, description=later("The name of a column to add, which holds each row's file."), examples=["ARQUIVO"]
    )


def table_settings(options: FileOptions, context: NodeContext) -> Settings:
    from comporta.formats.tabular import Settings

    return Settings(
        header_row=options.HeaderRow,
        footer_rows=options.FooterRows,
        decimal=options.Decimal,
        date_format=options.DateFormat,
        types=declared_types(options.Types),
        texts=frozenset(column.name for column in context.known_columns if column.type == "string"),
        null_values=options.NullValues,
        file_column=options.FileColumn,
    )
