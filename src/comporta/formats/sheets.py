"""Makes a table of the sheets of workbooks."""

from collections.abc import Generator, Sequence
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.footers import foot_start
from comporta.formats.grid import HEAD_ROWS, Row, find_header, place_in
from comporta.formats.notes import Notes
from comporta.formats.numbers import SURE_POINT
from comporta.formats.paths import File, holding_still
from comporta.formats.tabular import Grid, Grids, Settings, typed_table
from comporta.formats.typing import Chunk, Piece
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

    table = typed_table(grids(), settings, runtime, notes)
    batches = (pa.record_batch(list(map(plain, batch.columns)), schema=table.schema) for batch in table.batches)
    return Stream(table.schema, batches)


def _grid(file: File, sheet: Sheet, settings: Settings, notes: Notes) -> Grid:
    name = f"{file.name} ({sheet.name})"
    rows = sheet.rows
    head = list(islice(rows, HEAD_ROWS + (settings.header_row or 0)))
    header = find_header(head, settings.header_row, name)
    notes.log(_("{file}: header on line {line}.", file=name, line=header.line or "-"))

    def pieces() -> Generator[Piece, None, None]:
        body = (row for row in chain(head, rows) if row.line > header.line)
        step, tail = _BATCH_CELLS // sheet.width + 1, HEAD_ROWS + (settings.footer_rows or 0)
        waiting = list(islice(body, step + tail))
        while more := list(islice(body, step)):
            yield partial(_chunk, waiting[:step], name)
            waiting = waiting[step:] + more
        foot = foot_start(waiting[-tail:], settings.footer_rows, name, notes)
        if waiting := [row for row in waiting if foot is None or row.line < foot]:
            yield partial(_chunk, waiting, name)

    return Grid(file.name, header, pieces())


def _chunk(rows: list[Row], file: str) -> Chunk:
    columns = zip(*(row.cells for row in rows), strict=True)
    arrays = [pa.array([cell or None for cell in column], pa.string()) for column in columns]
    lines = [row.line for row in rows]
    batch = pa.RecordBatch.from_arrays(arrays, [str(place) for place in range(len(arrays))])
    return Chunk(batch, lambda row: place_in(file, lines[row]))
