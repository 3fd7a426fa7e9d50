"""Reads CSV in blocks of whole records, which Arrow parses side by side."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from comporta.formats.cells import text_bytes
from comporta.formats.csv_dialect import NO_DELIMITER, Dialect, find_dialect
from comporta.formats.csv_syntax import BrokenQuoteError, count_lines, line_end, records, whole_records
from comporta.formats.encodings import UndecodableError, as_utf8
from comporta.formats.grid import PADDING, foot_start, place_in
from comporta.formats.paths import File, holding_still, unreadable
from comporta.formats.tabular import Grid, Grids, Settings
from comporta.formats.typing import Chunk, Piece
from comporta.formats.verdicts import Notes
from comporta.model.errors import DataError
from comporta.model.i18n import _

BLOCK_BYTES = 4 << 20
MAX_RECORD_BYTES = 64 << 20
_TAIL_BYTES = 16 << 10
_OTHER_FORMATS = (b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class CsvSettings:
    table: Settings
    delimiter: str | None = None
    encoding: str | None = None


class _Text:
    """The part of a file that has been read and not yet handed on."""

    def __init__(self, blocks: Iterator[bytes], name: str) -> None:
        self._blocks, self.name = blocks, name
        self.data, self.line, self.ended = b"", 1, False

    def fill(self, size: int) -> None:
        try:
            while len(self.data) < size and not self.ended:
                block = next(self._blocks, None)
                self.data, self.ended = self.data + (block or b""), block is None
                if block and (zero := block.find(0)) >= 0:
                    place = self.place(len(self.data) - len(block) + zero)
                    raise unreadable(self.name, _("{place} has a zero byte, which no text has", place=place))
        except UndecodableError as error:
            raise DataError(f"{self.place(len(self.data))}: {error.cause}", error.advice) from None

    def drop(self, size: int) -> None:
        self.line += count_lines(self.data, size)
        self.data = self.data[size:]

    def place(self, offset: int) -> str:
        return place_in(self.name, self.line + count_lines(self.data, offset))


def file_grids(files: Sequence[File], settings: CsvSettings, notes: Notes) -> Grids:
    # Once it has freed so large a block, glibc reuses smaller ones instead of having each paged in anew.
    bytes(30 << 20)
    for file in files:
        with holding_still(file) as check, file.path.open("rb") as source:
            start = source.peek(8)
            if start.startswith(_OTHER_FORMATS):
                raise DataError(
                    _("{file} is not text.", file=file.name),
                    _("Read a spreadsheet or Parquet with ExtractFile, and unpack a zip first."),
                )
            unpacked = gzip.GzipFile(fileobj=source) if start.startswith(b"\x1f\x8b") else source
            yield _grid(_blocks(unpacked, file.name, check), file.name, settings, notes)


def content_grids(content: str, settings: CsvSettings, notes: Notes) -> Grids:
    blocks = _blocks(io.BytesIO(content.encode(errors="surrogatepass")), "Content")
    yield _grid(blocks, "Content", CsvSettings(settings.table, settings.delimiter, "utf-8"), notes)


def _blocks(source: IO[bytes] | gzip.GzipFile, name: str, check: Callable[[], None] = lambda: None) -> Iterator[bytes]:
    try:
        while block := source.read(BLOCK_BYTES):
            check()
            yield block
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise unreadable(name, error) from None


def _grid(blocks: Iterator[bytes], name: str, settings: CsvSettings, notes: Notes) -> Grid:
    encodings = ["ascii"]
    text = _Text(as_utf8(blocks, settings.encoding, encodings.append), name)
    text.fill(BLOCK_BYTES)
    head = text.data if text.ended else text.data[: line_end(text.data, len(text.data)) or None]
    dialect = find_dialect(
        head, settings.delimiter.encode() if settings.delimiter else None, settings.table.header_row, name
    )
    text.drop(dialect.start)

    def pieces() -> Generator[Piece, None, None]:
        yield from _pieces(text, dialect, settings.table.footer_rows, notes)
        shown = {b"\t": "tab", NO_DELIMITER: "-"}.get(dialect.delimiter, f'"{dialect.delimiter.decode()}"')
        line = _("{file}: encoding {encoding}, delimiter {delimiter}, header on line {line}.")
        notes.log(line.format(file=name, encoding=encodings[-1], delimiter=shown, line=dialect.header.line or "-"))

    return Grid(name, dialect.header, pieces(), dialect.delimiter == b";")


def _pieces(text: _Text, dialect: Dialect, footer_rows: int | None, notes: Notes) -> Iterator[Piece]:
    # The foot is found among the last records, so those are held back.
    tail = _TAIL_BYTES + (footer_rows or 0) * 4096
    wanted, first_line = BLOCK_BYTES // 2 + tail, text.line
    while True:
        text.fill(wanted)
        clean, size = _whole(text, dialect, line_end(text.data, max(_filled(text.data, dialect) - tail, 0)))
        if size:
            yield partial(_parsed, clean, text.line, dialect, text.name)
            text.drop(size)
        elif text.ended:
            break
        elif len(text.data) > MAX_RECORD_BYTES:
            raise _unclosed(text.place(0))
        wanted = len(text.data) + BLOCK_BYTES // 2
    found = list(records(text.data[: _filled(text.data, dialect)], dialect.delimiter, text.line))
    if text.line > first_line and sum(bool(row.filled) for row, _end in found) < (footer_rows or 0):
        raise DataError(
            _("the last {count} rows of {file} are too long to be a footer.", count=footer_rows, file=text.name),
            _("Lower FooterRows."),
        )
    foot = foot_start([row for row, _end in found], footer_rows, text.name, notes)
    end = max((end for row, end in found if foot is None or row.line < foot), default=0)
    clean, size = _whole(text, dialect, end)
    if size:
        yield partial(_parsed, clean, text.line, dialect, text.name)
    if size < end:
        raise _unclosed(text.place(size))


def _filled(data: bytes, dialect: Dialect) -> int:
    """Its length without the empty rows at its end, of which a sheet may leave a million."""
    empty = b" \t\r\n" + dialect.delimiter
    if data[-_TAIL_BYTES // 8 :].strip(empty):
        return len(data)
    found = re.compile(rb"[\r\n]").search(data, len(data.rstrip(empty)))
    return found.end() if found else len(data)


def _whole(text: _Text, dialect: Dialect, end: int) -> tuple[bytes, int]:
    try:
        return whole_records(text.data, end, dialect.delimiter)
    except BrokenQuoteError as error:
        raise _unclosed(text.place(error.offset)) from None


def _unclosed(place: str) -> DataError:
    return DataError(
        _("the row at {place} opens a quote that is not closed, or does not end within 64 MB.", place=place),
        _('The file may be cut short. Otherwise close the quote, and write a quote inside a value as "".'),
    )


def _parsed(data: bytes, line: int, dialect: Dialect, file: str) -> Chunk:
    delimiter, names = dialect.delimiter.decode(), [str(place) for place in range(dialect.width)]
    quoted = b'"' in data
    try:
        table = csv.read_csv(
            # Arrow takes a text without any record for a fault.
            pa.BufferReader(data if data[:64].strip(b"\r\n\xef\xbb\xbf") else data + b"\n"),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 2),
            csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                invalid_row_handler=lambda row: "error" if row.text.strip(PADDING + delimiter + '"') else "skip",
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        raise _ragged(data, line, dialect, file) or unreadable(file, error) from None
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    batch = pa.RecordBatch.from_arrays(list(map(_with_line_feeds, columns)) if quoted else columns, names)
    return Chunk(batch, partial(_place, data, line, dialect, file))


def _with_line_feeds(column: pa.Array) -> pa.Array:
    """A line break inside a value is the same on every system."""
    data = text_bytes(column)[0]
    if data.min(initial=255) > ord("\r") or ord("\r") not in data:
        return column
    return pc.replace_substring(pc.replace_substring(column, "\r\n", "\n"), "\r", "\n")


def _place(data: bytes, line: int, dialect: Dialect, file: str, index: int) -> str:
    def parsed() -> Iterator[int]:
        start = 0
        for row, end in records(data, dialect.delimiter, line):
            if len(row.cells) == dialect.width and data[start] not in b"\r\n":
                yield row.line
            start = end

    return place_in(file, next(islice(parsed(), index, None), line))


def _ragged(data: bytes, line: int, dialect: Dialect, file: str) -> DataError | None:
    for row, _end in records(data, dialect.delimiter, line):
        if row.filled and len(row.cells) != dialect.width:
            counts = {"found": len(row.cells), "expected": dialect.width}
            return DataError(
                _("the fields at {place} number {found}, not {expected}.", place=place_in(file, row.line), **counts),
                _("Put quotes around a value that holds the delimiter, or set Delimiter or HeaderRow.")
                if len(row.cells) > dialect.width
                else _("The file may be cut short. Otherwise complete the row, or set FooterRows if it is a footer."),
            )
    return None
