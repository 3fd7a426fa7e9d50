"""Reads a spreadsheet's cells as the texts that a CSV file of it would hold."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import chain, islice, repeat
from typing import Any

import xlrd  # type: ignore[import-untyped]
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from comporta.api.cancellation import Cancellation
from comporta.columnar.stream import find_column
from comporta.formats.flaws import MEASURE, kind_of
from comporta.formats.grid import Row, clean_text, place_in
from comporta.formats.markup_sheets import markup_sheets
from comporta.formats.notes import Notes
from comporta.formats.number_formats import duration_text, shown
from comporta.formats.numbers import SURE_POINT, Numbers
from comporta.formats.paths import File, unreadable
from comporta.formats.text import as_utf8
from comporta.formats.xlsx_scan import MAX_CELLS, Content, XlsxMender, scan_ods, scan_xlsb, sheet_parts
from comporta.model.errors import CancelledError, ComportaError, DataError, suggestion
from comporta.model.i18n import _, number

MAX_UNPACKED_BYTES = 2 << 30
MAX_UNZIPPED_BYTES = 200 << 20
"""Of a workbook that is no zip."""
_NOTE_LINES = 20

Book = dict[str, tuple[bool, Callable[[], Content]]]
"""By each sheet's name: whether it is visible, and what loads it."""


@dataclass(frozen=True)
class Sheet:
    name: str
    width: int
    rows: Iterator[Row]
    """Those that hold a value, all of one length."""


def read_sheets(file: File, wanted: str | None, cancellation: Cancellation, notes: Notes) -> Iterator[Sheet]:
    """The sheet of that name, all the visible ones that have values for `*`, or the only one with a table."""
    with _worded(file):
        book = cancellation.wait_for(partial(_opened, file, wanted, cancellation))

    def load(name: str) -> Sheet:
        with _worded(file):
            return _sheet(name, f"{file.name} ({name})", cancellation.wait_for(book[name][1]), notes)

    advice = _("Set Sheet to one of {names}.", names=", ".join(book))
    if wanted not in (None, "*"):
        if not (name := wanted if wanted in book else find_column(str(wanted), book)):
            cause = _("{file} has no sheet {sheet}.", file=file.name, sheet=wanted)
            raise DataError(cause + suggestion(str(wanted), list(book)), advice)
        yield load(name)
        return
    if hidden := [name for name, (visible, _load) in book.items() if not visible]:
        notes.log(_("{file}: hidden sheets were left out: {names}.", file=file.name, names=", ".join(hidden)))
    filled = (sheet for name in book if name not in hidden and (sheet := load(name)).width)
    chosen = filled if wanted else iter(_likeliest(filled, file, notes))
    if (first := next(chosen, None)) is None:
        raise DataError(_("{file} has no visible sheet with values.", file=file.name), advice)
    if not wanted and next(chosen, None):
        advice += " " + _('"*" reads them all.')
        raise DataError(_("{file} has several sheets with values.", file=file.name), advice)
    yield first
    yield from chosen


def _likeliest(sheets: Iterator[Sheet], file: File, notes: Notes) -> list[Sheet]:
    """Beside one table, a few lines of prose on another sheet are its notes."""
    tables, remarks = list[Sheet](), list[Sheet]()
    for sheet in sheets:
        head = list(islice(sheet.rows, _NOTE_LINES + 1))
        is_prose = all(len(row.filled) == 1 and re.search(r"[^\W\d]{3}", row.filled[0]) for row in head)
        kept = remarks if is_prose and len(head) <= _NOTE_LINES else tables
        kept.append(Sheet(sheet.name, sheet.width, chain(head, sheet.rows)))
        if len(tables) > 1:
            return tables
    if not (tables and remarks and tables[0].width > 1):
        return tables + remarks
    names = ", ".join(sheet.name for sheet in remarks)
    notes.log(_("{file}: sheets of notes were left out: {names}.", file=file.name, names=names))
    return tables


@contextmanager
def _worded(file: File) -> Iterator[None]:
    try:
        yield
    except (ComportaError, CancelledError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        # On a damaged file xlrd raises anything, and Rust a panic, which is no Exception.
        raise unreadable(file.name, str(error) or type(error).__name__) from None


def _opened(file: File, wanted: str | None, cancellation: Cancellation) -> Book:
    """By its content, since exports often carry the wrong extension."""
    with file.path.open("rb") as source:
        if source.read(2) == b"PK":
            with zipfile.ZipFile(source) as archive:
                return _zipped(file, archive, wanted, cancellation)
    if file.path.stat().st_size > MAX_UNZIPPED_BYTES:
        raise DataError(_("{file} is over 200 MB.", file=file.name), _("Save it as .xlsx or as CSV."))
    data = file.path.read_bytes()
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise _locked(file)
    if re.match(rb"\xd0\xcf\x11\xe0|\x09[\0\2\4\x08].\0", data):
        return _xls(data)
    text = b"".join(as_utf8(iter([data]), None, lambda _found: None)).decode()
    if sheets := markup_sheets(text.lstrip("\ufeff \t\r\n")):
        return {name: (visible, partial(lambda each: each, content)) for name, (visible, content) in sheets.items()}
    raise DataError(
        _("{file} cannot be read: it is neither a workbook nor a page with a table.", file=file.name),
        _("If it is text with delimiters, read it with ExtractStaticCSV. Otherwise save or copy it again."),
    )


def _locked(file: File) -> DataError:
    return DataError(_("{file} has a password.", file=file.name), _("Save a copy without one."))


def _zipped(file: File, archive: zipfile.ZipFile, wanted: str | None, cancellation: Cancellation) -> Book:
    """Calamine reads a copy, as it refuses zips that Excel opens, such as one with two times for a member."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise DataError(
            _("{file} unpacks to more than 2 GB.", file=file.name), _("Save the sheet as CSV, which has no limit.")
        )
    members = {member.filename.replace("\\", "/").lower(): member for member in archive.infolist()}

    def blocks(name: str) -> Iterator[bytes]:
        """Those of a sheet's XML hold whole rows."""
        held = b""
        with archive.open(members[name]) as source:
            while block := source.read(4 << 20):
                cancellation.check()
                block = held + block
                end = block.rfind(b"row>") + 1 or len(block)
                yield block[:end]
                held = block[end:]
        yield held

    def part(name: str) -> bytes:
        return archive.read(members[name.lower()]) if name.lower() in members else b""

    if b"encryption-data" in part("META-INF/manifest.xml"):
        raise _locked(file)
    binary, mender = "xl/workbook.bin" in members, XlsxMender(part) if "xl/workbook.xml" in members else None
    sheets = {member.lower(): name for name, member in sheet_parts(part, binary).items()} if binary or mender else {}
    scans = scan_ods(blocks("content.xml")) if "content.xml" in members else {}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name, member in members.items():
            data = blocks(name)
            if sheet := sheets.get(name):
                if wanted not in (None, "*") and not find_column(str(wanted), [sheet]):
                    continue
                scans[sheet] = Content() if mender else scan_xlsb(part, name)
                data = mender.mended(data, scans[sheet]) if mender else data
            with copy.open(member.filename.replace("\\", "/"), "w", force_zip64=member.file_size > 1 << 29) as target:
                target.writelines(data)
    packed.seek(0)
    book = CalamineWorkbook.from_filelike(packed)

    def load(name: str) -> Content:
        content = scans.get(name) or Content()
        if content.height * content.width <= MAX_CELLS and (sheet := book.get_sheet_by_name(name)).start and sheet.end:
            margin = [""] * sheet.start[1]
            content.rows = (margin + row for row in sheet.iter_rows())
            content.height, content.width = sheet.end[0] + 1, sheet.end[1] + 1
            content.merged += [(top, bottom, left) for (top, left), (bottom, _right) in sheet.merged_cell_ranges or ()]
        return content

    return {
        each.name: (each.visible == SheetVisibleEnum.Visible, partial(load, each.name))
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet
    }


def _xls(data: bytes) -> Book:
    """xlrd tells errors and formats, which calamine does not, and reads the versions before Excel 5 too."""
    book = xlrd.open_workbook(
        file_contents=data, logfile=io.StringIO(), formatting_info=True, ignore_workbook_corruption=True
    )
    codes = {key: format.format_str or "" for key, format in book.format_map.items()}
    formats = {place: codes.get(style.format_key, "") for place, style in enumerate(book.xf_list)}

    def value(cell: Any) -> Any:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return shown(float(cell.value), formats.get(cell.xf_index, ""), bool(book.datemode)) or cell.value
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#N/A")
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def load(sheet: Any) -> Content:
        merged = [(top, after - 1, left) for top, after, left, _right in sheet.merged_cells]
        return Content((list(map(value, row)) for row in sheet.get_rows()), sheet.nrows, sheet.ncols, merged=merged)

    return {sheet.name: (not sheet.visibility, partial(load, sheet)) for sheet in book.sheets()}


def _sheet(name: str, place: str, content: Content, notes: Notes) -> Sheet:
    """Its width is 0 if it has no value. Columns count from A, as in the sheet's CSV."""
    height = max(content.height, max(content.cells, default=-1) + 1)
    width = max([content.width, *(max(row) + 1 for row in content.cells.values())])
    if height * width > MAX_CELLS:
        raise DataError(
            _("{file} spans more than {limit} cells.", file=place, limit=number(MAX_CELLS)),
            _("Delete any stray cell far from the table, or save the sheet as CSV."),
        )
    if content.uncalculated:
        raise DataError(
            _("the formula in {cell} of {file} was saved without its result.", cell=content.uncalculated, file=place),
            _("Open the file in a spreadsheet program, and save it again."),
        )

    def filled() -> Iterator[Row]:
        for line, values in zip(range(height), chain(content.rows, repeat([])), strict=False):
            cells = [*map(_text, values), *[""] * (width - len(values))]
            for column, value in content.cells.pop(line, {}).items():
                cells[column] = _text(value)
            if any(cells):
                yield Row(line + 1, cells)

    merged = {(top + 1, left): bottom + 1 for top, bottom, left in content.merged if bottom > top and left < width}
    rows = _unmerged(filled(), merged, place, notes) if merged else filled()
    first = list(islice(rows, 1))
    return Sheet(name, width if first else 0, chain(first, rows))


def _unmerged(rows: Iterator[Row], merged: dict[tuple[int, int], int], place: str, notes: Notes) -> Iterator[Row]:
    """Repeats a merged cell in each row that it covers. `merged` has the last line, by the first and the column."""
    columns = sorted({column for _line, column in merged})
    titles: dict[int, str] = {}
    above: dict[int, tuple[int, str, bool]] = {}
    told = set()
    for row in rows:
        for column in columns:
            last, text, repeats = above.get(column, (0, "", True))
            if own := row.cells[column]:
                is_number = any(Numbers(mark).may_fit(re.sub("[0-9]", "9", own)) for mark in ",.")
                if (row.line, column) in merged:
                    kind = kind_of(titles.get(column, ""))
                    leads = all(not row.cells[at] or above.get(at, (0,))[0] > row.line for at in range(column))
                    is_key = column not in titles or (own.isdigit() and kind != MEASURE and bool(kind or leads))
                    above[column] = merged[row.line, column], own, is_key or not is_number
                titles[column] = titles.get(column, "") if is_number else own
            elif row.line <= last and repeats:
                row.cells[column] = text
            elif row.line <= last and column not in told:
                told.add(column)
                message = _(
                    "the amount {value} is merged down to {place}, and may be each row's or their sum. "
                    "Unmerge it, or accept this doubt to load it in its first row alone.",
                    value=text.replace(SURE_POINT, "."),
                    place=place_in(place, last),
                )
                notes.warn("merged-amount", message, True)
        yield row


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
            return duration_text(value.total_seconds())
    return str(int(value))
