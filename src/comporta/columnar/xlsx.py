"""Writes a stream as an Excel workbook. What a cell cannot hold exactly as a number or a date becomes text."""

import math
from base64 import b64encode
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from comporta.columnar.json_rows import json_value
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.errors import DataError
from comporta.model.i18n import _, number

_MAX_ROWS = 1_048_575
_MAX_TEXT = 32_767
_MAX_DIGITS = 15
# Excel takes 1900 for a leap year, so earlier days are off by one or missing.
_FIRST_DAY = date(1900, 3, 1)


def write_xlsx(stream: Stream, path: Path, runtime: Runtime) -> None:
    with Workbook(str(path), {"constant_memory": True, "tmpdir": str(runtime.scratch)}) as book:
        sheet = book.add_worksheet()
        styles = {date: book.add_format({"num_format": 14}), datetime: book.add_format({"num_format": 22})}
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(stream.schema.names):
            sheet.set_column(column, column, max(len(name) + 2, 16))
            _write_text(sheet, 0, column, name, book.add_format({"bold": True}))
        line = 0
        for batch in stream.batches:
            if line + batch.num_rows > _MAX_ROWS:
                raise DataError(
                    _("a sheet holds {count} rows, and the table has more.", count=number(_MAX_ROWS)),
                    _("Export it as csv or parquet."),
                )
            for row in zip(*(values.to_pylist() for values in batch.columns), strict=True):
                line += 1
                for column, value in enumerate(row):
                    cell = _cell(value, runtime)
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


def _cell(value: Any, runtime: Runtime) -> Any:
    match value:
        case bytes():
            return b64encode(value).decode()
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
    if len(text) > _MAX_TEXT:
        raise DataError(
            _("row {line} of the column {column} is too long for a cell.", line=number(line), column=column),
            _("Export it as csv or parquet."),
        )
