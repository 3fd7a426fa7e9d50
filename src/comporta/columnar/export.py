"""Writes a table's rows as a file for other programs: CSV, Parquet or an Excel workbook."""

import codecs
import math
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from comporta.columnar.json_rows import json_value
from comporta.columnar.parquet import row_groups
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, counted
from comporta.columnar.types import INSTANT, WALL_TIME, is_number
from comporta.model.disk import writing_to
from comporta.model.errors import DataError
from comporta.model.i18n import _, number

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SHEET_ROWS = 1_048_575
_CELL_LENGTH = 32_767
_MAX_DIGITS = 15
# Excel takes 1900 for a leap year, so earlier days are off by one or missing.
_FIRST_DAY = date(1900, 3, 1)


@dataclass
class Exported:
    rows: int = 0
    guarded: int = 0
    """Text cells of a CSV that got an apostrophe, so that no spreadsheet takes them for a formula."""


def export(stream: Stream, path: Path, kind: str, runtime: Runtime, progress: Callable[[int], None]) -> Exported:
    """Writes the rows to a file, which appears whole or not at all."""
    result = Exported()

    def note_rows(rows: int) -> None:
        result.rows = rows
        progress(rows)

    stream = counted(stream, runtime.cancellation, note_rows)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with writing_to(path.parent, runtime.scratch):
            if kind == "parquet":
                with pq.ParquetWriter(str(draft), stream.schema) as writer:
                    for group in row_groups(stream.batches):
                        writer.write_table(group)
            elif kind == "xlsx":
                _write_xlsx(stream, draft, runtime)
            else:
                _write_csv(stream, draft, kind == "csv-br", runtime, result)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return result


def _write_csv(stream: Stream, path: Path, brazilian: bool, runtime: Runtime, result: Exported) -> None:
    def guarded(texts: pa.Array) -> pa.Array:
        result.guarded += pc.match_substring_regex(texts, _FORMULA).true_count
        return pc.replace_substring_regex(texts, _FORMULA, r"'\1")

    types = stream.schema.types
    names = guarded(pa.array(stream.schema.names)).to_pylist()
    options = csv.WriteOptions(delimiter=";" if brazilian else ",", eol="\r\n" if brazilian else "\n")
    with runtime.duckdb() as duck, path.open("wb") as file:
        duck.attach("rows", stream.renamed([f"c{place}" for place in range(len(types))]))
        cells = duck.stream(
            f"SELECT {', '.join(_csv_cell(f'c{at}', type, brazilian) for at, type in enumerate(types))} FROM rows"
        )
        # Without the mark, Excel reads UTF-8 as its own code page.
        file.write(codecs.BOM_UTF8 if brazilian else b"")
        schema = cells.renamed(names).schema
        with csv.CSVWriter(file, schema, write_options=options) as writer:
            for batch in cells.batches:
                columns = [
                    guarded(each) if type == pa.string() else each
                    for each, type in zip(batch.columns, types, strict=True)
                ]
                writer.write_batch(pa.record_batch(columns, schema=schema))


def _csv_cell(column: str, type: pa.DataType, brazilian: bool) -> str:
    if type == pa.binary():
        return f"base64({column})"
    if not brazilian:
        return f"{column}::varchar" if type in (WALL_TIME, INSTANT) or pa.types.is_decimal(type) else column
    if type in (WALL_TIME, INSTANT):
        return f"replace(strftime({column}, '%d/%m/%Y %H:%M:%S,%f'), ',000000', '')"
    if type == pa.date32():
        return f"strftime({column}, '%d/%m/%Y')"
    if type == pa.bool_():
        return f"CASE {column} WHEN true THEN 'VERDADEIRO' WHEN false THEN 'FALSO' END"
    return f"replace({column}::varchar, '.', ',')" if is_number(type) and not pa.types.is_integer(type) else column


def _write_xlsx(stream: Stream, path: Path, runtime: Runtime) -> None:
    from xlsxwriter import Workbook

    with Workbook(str(path), {"constant_memory": True, "tmpdir": str(runtime.scratch)}) as book:
        sheet = book.add_worksheet()
        styles = {date: book.add_format({"num_format": 14}), datetime: book.add_format({"num_format": 22})}
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(stream.schema.names):
            sheet.set_column(column, column, max(len(name) + 2, 16))
            _write_text(sheet, 0, column, name, book.add_format({"bold": True}))
        line = 0
        for batch in stream.batches:
            if line + batch.num_rows > _SHEET_ROWS:
                raise DataError(
                    _("a sheet holds {count} rows, and the table has more.", count=number(_SHEET_ROWS)),
                    _("Export it as csv or parquet."),
                )
            for row in zip(*(values.to_pylist() for values in batch.columns), strict=True):
                line += 1
                for column, value in enumerate(row):
                    cell = _xlsx_cell(value, runtime)
                    if isinstance(cell, str):
                        _check_length(cell, stream.schema.names[column], line)
                        _write_text(sheet, line, column, cell, None)
                    elif cell is not None:
                        sheet.write(line, column, cell, styles.get(type(cell)))


def _write_text(sheet: Any, line: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # The library takes such a string for markup of its own, unless it comes in pieces.
        sheet.write_rich_string(line, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(line, column, text, style)


def _xlsx_cell(value: Any, runtime: Runtime) -> Any:
    """What a cell cannot hold exactly as a number or a date becomes text."""
    match value:
        case bytes():
            return json_value(value, runtime.zone)
        case datetime() if value.date() > _FIRST_DAY and value.year < 9999:
            return value.astimezone(runtime.zone).replace(tzinfo=None) if value.tzinfo else value
        case date() if isinstance(value, datetime) or value < _FIRST_DAY:
            return json_value(value, runtime.zone)
        case float() if not math.isfinite(value):
            return json_value(value, runtime.zone)
        case float() if float(f"{value:.16G}") != value:
            return repr(value)
        case int() | Decimal() if not isinstance(value, bool) and Decimal(f"{float(value):.{_MAX_DIGITS}G}") != value:
            return format(Decimal(value), "f")
    return value


def _check_length(text: str, column: str, line: int) -> None:
    if len(text) > _CELL_LENGTH:
        raise DataError(
            _("row {line} of the column {column} is too long for a cell.", line=number(line), column=column),
            _("Export it as csv or parquet."),
        )
