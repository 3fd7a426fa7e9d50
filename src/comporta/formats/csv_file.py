"""Cuts a CSV file into blocks of whole records, which can be parsed side by side."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import IO

from comporta.formats.csv_block import parsed_block
from comporta.formats.csv_dialect import NO_DELIMITER, Dialect, find_dialect
from comporta.formats.csv_syntax import BrokenQuoteError, count_lines, line_end, records, whole_records
from comporta.formats.footers import foot_start
from comporta.formats.grid import place_in
from comporta.formats.notes import Notes
from comporta.formats.paths import File, holding_still, unreadable
from comporta.formats.tabular import Grid, Grids, Settings
from comporta.formats.text import UndecodableError, as_utf8
from comporta.formats.typing import Piece
from comporta.model.errors import DataError
from comporta.model.i18n import _

BLOCK_BYTES = 4 << 20
_MAX_RECORD_BYTES = 64 << 20
_TAIL_BYTES = 16 << 10
_OTHER_FORMATS = (b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(
    rb'\s*(?:(?P<JSON>(?:\[\s*)?\{\s*"[^"\n]*"\s*:)|(?P<HTML><!doctype html|<html)|(?P<XML><\?xml))', re.I
)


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
    if settings.delimiter is None and (found := _MARKUP.match(head)):
        # As CSV it would be a header and no rows, or rows of nonsense.
        raise DataError(
            _("{file} holds {format}, not CSV.", file=name, format=found.lastgroup),
            _("Read JSON with ExtractFile. A web page may be a download that failed. If it is CSV, set Delimiter."),
        )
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
            yield partial(parsed_block, clean, text.line, dialect, text.name)
            text.drop(size)
        elif text.ended:
            break
        elif len(text.data) > _MAX_RECORD_BYTES:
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
        yield partial(parsed_block, clean, text.line, dialect, text.name)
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
