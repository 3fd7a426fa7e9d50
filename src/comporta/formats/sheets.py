"""Makes a table of the sheets of workbooks."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.grid import HEAD_ROWS, columns_of
from comporta.formats.headers import find_header
from comporta.formats.notes import Notes
from comporta.formats.numbers import SURE_POINT
from comporta.formats.paths import File, holding_still
from comporta.formats.tabular import Grid, Grids, Settings, chunk_of_rows, typed_table
from comporta.formats.typing import Piece
from comporta.formats.workbooks import Sheet, read_sheets
from comporta.model.i18n import _

_BATCH_CELLS = 100_000


def sheet_table(
    files: Sequence[File],
    sheet: str | None,
    sheet_column: str | None,
    settings: Settings,
    runtime: Runtime,
    notes: Notes,
) -> Stream:
    def grids() -> Grids:
        for file in files:
            with holding_still(file):
                for each in read_sheets(file, sheet, runtime.cancellation, notes):
                    yield _grid(file, each, settings, notes)

    def plain(column: pa.Array) -> pa.Array:
        return pc.replace_substring(column, SURE_POINT, ".") if column.type == pa.string() else column

    table = typed_table(grids(), replace(settings, sheet_column=sheet_column), runtime, notes)
    batches = (pa.record_batch(list(map(plain, batch.columns)), schema=table.schema) for batch in table.batches)
    return Stream(table.schema, batches)


def _grid(file: File, sheet: Sheet, settings: Settings, notes: Notes) -> Grid:
    name = f"{file.name} ({sheet.name})"
    rows = sheet.rows
    head = list(islice(rows, HEAD_ROWS + (settings.header_row or 0)))
    header = find_header(head, settings.header_row, name)
    width = len(head[0].cells)
    notes.log(_("{file}: header on line {line}.", file=name, line=header.line or "-"))

    def pieces() -> Generator[Piece, None, None]:
        body = (row for row in chain(head, rows) if row.line > header.line)
        while batch := list(islice(body, _BATCH_CELLS // width + 1)):
            yield partial(chunk_of_rows, batch, width, name)

    return Grid(name, header, pieces(), columns=columns_of(head, header), sheet=(file.name, sheet.name))
