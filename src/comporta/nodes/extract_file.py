"""The ExtractFile node: reads spreadsheets, Parquet, JSON or JSON Lines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

from comporta.columnar.stream import Stream
from comporta.formats.declared import declared_types
from comporta.model.errors import DataError
from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape
from comporta.nodes.file_options import FileOptions, table_settings
from comporta.nodes.file_places import PlaceOptions, local_files
from comporta.nodes.hints import hint
from comporta.nodes.kind import Input, NodeContext, NodeKind

if TYPE_CHECKING:
    from comporta.formats.paths import File

_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "JSON"),
}
_ONLY_FOR = {
    **dict.fromkeys(("Sheet", "SheetColumn", "HeaderRow", "FooterRows", "Decimal", "DateFormat", "NullValues"), "xlsx"),
    "DataPath": "JSON",
}


def _sheet_name(value: Any) -> Any:
    """YAML reads the name 2026 as a number."""
    return str(value) if type(value) is int else value


class _Source(Shape):
    Path: Name = Field(
        description=later(
            "A spreadsheet, Parquet, JSON or JSON Lines file, or a pattern for several. "
            "A relative path starts at the workspace."
        ),
        examples=["dados/metas.xlsx"],
    )
    Sheet: Annotated[Name, BeforeValidator(_sheet_name)] | None = Field(
        None,
        description=later("The sheet's name, or * for all of them. Needed when several have values."),
        examples=["Metas"],
        json_schema_extra=hint(),
    )
    SheetColumn: Name | None = Field(
        None, description=later("The name of a column to add, which holds each row's sheet."), examples=["ABA"]
    )
    DataPath: Name | None = Field(
        None,
        description=later("Where the records are in a JSON file: a dotted path or JMESPath."),
        examples=["data.items"],
    )


class ExtractFileOptions(FileOptions, PlaceOptions, _Source):
    pass


@contextmanager
def run(options: ExtractFileOptions, _inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    with local_files(options.Path, options, tuple(_FORMATS), context) as files:
        yield _table(files, options, context)


def _table(files: list[File], options: ExtractFileOptions, context: NodeContext) -> Stream:
    format = _format(files)
    for key, only in _ONLY_FOR.items():
        if only != format and getattr(options, key) not in (None, []):
            raise DataError(
                _(
                    "{option} does not apply to {file}, which is {format}.",
                    option=key,
                    file=files[0].name,
                    format=format,
                ),
                _("Take the option out."),
            )
    if format == "xlsx":
        from comporta.formats.sheets import sheet_table

        settings = table_settings(options, context)
        return sheet_table(files, options.Sheet, options.SheetColumn, settings, context.runtime, context)
    if format == "Parquet":
        from comporta.formats.parquet_file import parquet_table

        return parquet_table(files, table_settings(options, context), context.runtime, context)
    from comporta.formats.records import table_of

    records = _records(files, options, context)
    return table_of(records, declared_types(options.Types), context.runtime, context, context.known_columns)


def _format(files: list[File]) -> str:
    formats = [_FORMATS.get(file.path.suffix.lower()) for file in files]
    for file, format in zip(files, formats, strict=True):
        if format is None:
            raise DataError(
                _("the name of {file} does not end in one of {endings}.", file=file.name, endings=", ".join(_FORMATS)),
                _("Rename it, or narrow Path. CSV is read by ExtractStaticCSV."),
            )
        if format != formats[0]:
            raise DataError(
                _("{one} and {other} are not of one format.", one=files[0].name, other=file.name),
                _("Read each format with a node of its own, and unite them with Union."),
            )
    return str(formats[0])


def _records(files: list[File], options: ExtractFileOptions, context: NodeContext) -> Iterator[Any]:
    from comporta.formats.json_file import json_records
    from comporta.formats.paths import holding_still
    from comporta.formats.tabular import file_column_taken

    column = options.FileColumn
    for file in files:
        with holding_still(file):
            for record in json_records(file.path, options.DataPath, context.runtime):
                if column is None:
                    yield record
                    continue
                fields = record if isinstance(record, dict) else {"VALUE": record}
                if column in fields:
                    raise file_column_taken(column, file.name)
                yield fields | {column: file.name}


KIND = NodeKind(
    "ExtractFile", later("Reads spreadsheets, Parquet, JSON or JSON Lines."), ExtractFileOptions, run, infers=True
)
