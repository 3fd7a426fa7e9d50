"""Reads a spreadsheet's cells as the texts that a CSV file of it would hold."""

import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from comporta.api.cancellation import Cancellation
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, find_column
from comporta.formats.footers import foot_start
from comporta.formats.grid import HEAD_ROWS, Row, clean_text, find_header, place_in
from comporta.formats.notes import Notes
from comporta.formats.numbers import SURE_POINT
from comporta.formats.paths import File, holding_still, unreadable
from comporta.formats.tabular import Grid, Grids, Settings, typed_table
from comporta.formats.typing import Chunk, Piece
from comporta.formats.xlsx_scan import Scan, scan_sheet
from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _, number

MAX_UNPACKED_BYTES = 2 << 30
_MAX_CELLS = 50_000_000
"""From A1 to the last row and column: calamine holds them all, the empty ones too."""
_BATCH_CELLS = 100_000


def sheet_table(files: Sequence[File], sheet: str | None, settings: Settings, runtime: Runtime, notes: Notes) -> Stream:
    def grids() -> Grids:
        for file in files:
            with holding_still(file):
                with _worded(file):
                    cells, scan = _load(file, sheet, runtime.cancellation, notes)
                yield _grid(file, cells, scan, settings, notes)

    def plain(column: pa.Array) -> pa.Array:
        return pc.replace_substring(column, SURE_POINT, ".") if column.type == pa.string() else column

    table = typed_table(grids(), settings, runtime, notes)
    batches = (pa.record_batch(list(map(plain, batch.columns)), schema=table.schema) for batch in table.batches)
    return Stream(table.schema, batches)


@contextmanager
def _worded(file: File) -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, KeyError, ParseError, RuntimeError) as error:
        raise unreadable(file.name, error) from None
    except BaseException as error:
        # What Rust raises on a file that breaks its assumptions is no Exception, and cannot be imported.
        if type(error).__name__ == "PanicException":
            raise unreadable(file.name, error) from None
        raise


def _load(file: File, wanted: str | None, cancellation: Cancellation, notes: Notes) -> tuple[CalamineSheet, Scan]:
    parts = _checked_parts(file, cancellation)
    with file.path.open("rb") as source:
        # By its content, since exports often carry the wrong extension.
        book = cancellation.wait_for(partial(CalamineWorkbook.from_filelike, source))

    def load(name: str) -> tuple[CalamineSheet, Scan]:
        scan = Scan()
        if "xl/workbook.xml" in parts:
            with zipfile.ZipFile(file.path) as archive:
                scan = scan_sheet(archive, name, cancellation)
        if scan.rows * scan.columns > _MAX_CELLS:
            raise DataError(
                _(
                    "the sheet {sheet} of {file} spans more than {limit} cells.",
                    sheet=name,
                    file=file.name,
                    limit=number(_MAX_CELLS),
                ),
                _("Delete any stray cell far from the table, or save the sheet as CSV."),
            )
        return cancellation.wait_for(partial(book.get_sheet_by_name, name)), scan

    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    advice = _("Set Sheet to one of {names}.", names=", ".join(names))
    if wanted is not None:
        if name := wanted if wanted in names else find_column(wanted, names):
            return load(name)
        raise DataError(
            _("{file} has no sheet {sheet}.", file=file.name, sheet=wanted) + suggestion(wanted, names), advice
        )
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if hidden := [name for name in names if name not in visible]:
        notes.log(_("{file}: hidden sheets were left out: {names}.", file=file.name, names=", ".join(hidden)))
    filled = list(islice((each for each in map(load, visible) if each[0].start is not None), 2))
    if len(filled) != 1:
        cause = _("{file} has several sheets with values.") if filled else _("{file} has no visible sheet with values.")
        raise DataError(cause.format(file=file.name), advice)
    return filled[0]


def _checked_parts(file: File, cancellation: Cancellation) -> list[str]:
    """The members of a workbook that is a zip."""
    if not zipfile.is_zipfile(file.path):
        return []
    with zipfile.ZipFile(file.path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise DataError(
                _("{file} unpacks to more than 2 GB.", file=file.name), _("Save the sheet as CSV, which has no limit.")
            )
        # A member that is longer than it claims fails its checksum.
        if damaged := cancellation.wait_for(archive.testzip):
            raise zipfile.BadZipFile(damaged)
        return archive.namelist()


def _grid(file: File, sheet: CalamineSheet, scan: Scan, settings: Settings, notes: Notes) -> Grid:
    name = f"{file.name} ({sheet.name})"
    if scan.uncalculated:
        raise DataError(
            _("the formula in {cell} of {file} was saved without its result.", cell=scan.uncalculated, file=name),
            _("Open the file in a spreadsheet program, and save it again."),
        )
    rows = _rows(sheet, scan)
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


def _rows(sheet: CalamineSheet, scan: Scan) -> Iterator[Row]:
    """Those that hold a value. Columns count from A, as in the sheet's CSV."""
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    for line, values in enumerate(sheet.iter_rows(), start=1):
        cells = margin + [_text(value) for value in values]
        for column, error in scan.errors.get(line, {}).items():
            cells[column - 1 : column] = [error] if column <= len(cells) else []
        if any(cells):
            yield Row(line, cells)


def _text(value: Any) -> str:
    match value:
        case str():
            return clean_text(value.replace("\r\n", "\n"))
        case bool():
            return str(value).upper()
        case float() if not (value.is_integer() and abs(value) < 2**53):
            # Excel shows 15 digits; what follows them is the noise of binary fractions.
            return f"{Decimal(f'{value:.15g}'):f}".replace(".", SURE_POINT)
        case date() | time():
            return value.isoformat().replace("T", " ")
        case timedelta():
            minutes, seconds = divmod(abs(value), timedelta(minutes=1))
            clock = f"{minutes // 60:02}:{minutes % 60:02}:{str(seconds)[5:]}"
            return "-" + clock if value < timedelta() else clock
    return str(int(value))


def _chunk(rows: list[Row], file: str) -> Chunk:
    columns = zip(*(row.cells for row in rows), strict=True)
    arrays = [pa.array([cell or None for cell in column], pa.string()) for column in columns]
    lines = [row.line for row in rows]
    batch = pa.RecordBatch.from_arrays(arrays, [str(place) for place in range(len(arrays))])
    return Chunk(batch, lambda row: place_in(file, lines[row]))
