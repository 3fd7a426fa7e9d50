"""Reads a spreadsheet's cells as the texts that a CSV file of it would hold."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from comporta.api.cancellation import Cancellation
from comporta.columnar.stream import find_column
from comporta.formats.grid import Row, clean_text
from comporta.formats.notes import Notes
from comporta.formats.numbers import SURE_POINT
from comporta.formats.paths import File, unreadable
from comporta.formats.xlsx_scan import Scan, scan_sheet
from comporta.model.errors import DataError, suggestion
from comporta.model.i18n import _, number

MAX_UNPACKED_BYTES = 2 << 30
_MAX_CELLS = 50_000_000
"""From A1 to the last row and column: calamine holds them all, the empty ones too."""


@dataclass(frozen=True)
class Sheet:
    name: str
    width: int
    rows: Iterator[Row]
    """Those that hold a value, all of one length."""


def read_sheets(file: File, wanted: str | None, cancellation: Cancellation, notes: Notes) -> Iterator[Sheet]:
    """The sheet of that name, all that have values for `*`, or the only one that has."""
    with _worded(file):
        cells, scan = _load(file, wanted, cancellation, notes)
    if scan.uncalculated:
        name = f"{file.name} ({cells.name})"
        raise DataError(
            _("the formula in {cell} of {file} was saved without its result.", cell=scan.uncalculated, file=name),
            _("Open the file in a spreadsheet program, and save it again."),
        )
    yield Sheet(cells.name, cells.width, _rows(cells, scan))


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
