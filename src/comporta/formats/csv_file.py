"""Reads a CSV file in blocks of whole records, which Arrow splits into cells side by side."""

import io
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from comporta.formats.cells import text_bytes
from comporta.formats.csv_dialect import LINE, MAX_RECORD_BYTES, NO_DELIMITER, Dialect, find_dialect, records
from comporta.formats.csv_quotes import CACHED, BrokenQuoteError, line_end, whole_records
from comporta.formats.grid import VALUES, Row, clean_text, kind_of, place_in
from comporta.formats.notes import Notes
from comporta.formats.paths import File, holding_still, unreadable
from comporta.formats.tabular import Grid, Grids, Settings, chunk_of, chunk_of_rows
from comporta.formats.text import UndecodableError, as_utf8
from comporta.formats.typing import Chunk, Piece
from comporta.model.errors import DataError
from comporta.model.i18n import _

BLOCK_BYTES = 8 << 20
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

    def __init__(self, blocks: Iterator[bytes], name: str, whole: bytes = b"") -> None:
        self._blocks, self.name = blocks, name
        self.data, self.line, self.ended = whole, 1, bool(whole)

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

    @property
    def whole(self) -> int:
        """The length of its whole lines. The last byte may be half a line end."""
        return len(self.data) if self.ended else line_end(self.data, max(len(self.data) - 2, 0))

    def drop(self, size: int) -> None:
        self.line, self.data = self._line_at(size), self.data[size:]

    def place(self, offset: int) -> str:
        return place_in(self.name, self._line_at(offset))

    def _line_at(self, offset: int) -> int:
        codes, line = np.frombuffer(self.data, np.uint8, offset), self.line
        for start in range(0, offset, CACHED):
            part = codes[start : start + CACHED + 1]
            feeds = part == ord("\n")
            line += int(np.count_nonzero(feeds[:CACHED]) + np.count_nonzero((part[:-1] == ord("\r")) > feeds[1:]))
        return line + self.data.endswith(b"\r", 0, offset)


def file_grids(files: Sequence[File], settings: CsvSettings, notes: Notes) -> Grids:
    # Once it has freed so large a block, glibc reuses smaller ones instead of having each paged in anew.
    bytes(30 << 20)
    for file in files:
        with holding_still(file) as check, file.path.open("rb") as source:
            if source.peek(8).startswith(_OTHER_FORMATS):
                raise DataError(
                    _("{file} is not text.", file=file.name), _("Read a spreadsheet or Parquet with ExtractFile.")
                )
            yield _grid(_blocks(source, check), file.name, settings, notes)


def content_grids(content: str, settings: CsvSettings, notes: Notes) -> Grids:
    blocks = _blocks(io.BytesIO(content.removeprefix("\ufeff").encode(errors="surrogatepass")))
    yield _grid(blocks, "Content", CsvSettings(settings.table, settings.delimiter, "utf-8"), notes)


def _blocks(source: IO[bytes], check: Callable[[], None] = lambda: None) -> Iterator[bytes]:
    while block := source.read(BLOCK_BYTES):
        check()
        yield block


def _grid(blocks: Iterator[bytes], name: str, settings: CsvSettings, notes: Notes) -> Grid:
    encodings = ["ascii"]
    text = _Text(as_utf8(blocks, settings.encoding, encodings.append), name)
    text.fill(BLOCK_BYTES)
    head = text.data[: text.whole or None]
    if settings.delimiter is None and (found := _MARKUP.match(head)):
        # As CSV it would be a header and no rows, or rows of nonsense.
        raise DataError(
            _("{file} holds {format}, not CSV.", file=name, format=found.lastgroup),
            _("Read JSON with ExtractFile. A web page may be a download that failed. If it is CSV, set Delimiter."),
        )
    dialect = find_dialect(head, settings.delimiter, settings.table.header_row, name)
    size = sum(len(line[0]) for line in islice(LINE.finditer(head), dialect.skipped))
    if any("\n" in cell for row in dialect.header.rows for cell in row.cells):
        # An open quote would take the rows for a part of the header.
        _records(_Text(iter([]), name, head[:size]), dialect)
    text.drop(size)

    def pieces() -> Generator[Piece, None, None]:
        yield from _pieces(text, dialect)
        shown = {"\t": "tab", NO_DELIMITER: "-"}.get(dialect.delimiter, f'"{dialect.delimiter}"')
        line = _("{file}: encoding {encoding}, delimiter {delimiter}, header on line {line}.")
        notes.log(line.format(file=name, encoding=encodings[-1], delimiter=shown, line=dialect.header.line or "-"))

    return Grid(name, dialect.header, pieces(), dialect.delimiter == ";", dialect.columns)


def _pieces(text: _Text, dialect: Dialect) -> Iterator[Piece]:
    while text.data or not text.ended:
        text.fill(len(text.data) + 1 if len(text.data) < BLOCK_BYTES // 2 else 0)
        line = text.line
        while not (data := _records(text, dialect)) and text.data:
            if len(text.data) > MAX_RECORD_BYTES:
                raise _unclosed(text.place(0))
            text.fill(len(text.data) * 2)
        if data:
            yield partial(parsed_block, data, range(line, text.line), dialect, text.name, not text.data)


def _records(text: _Text, dialect: Dialect) -> bytes:
    """Takes the whole records from the text."""
    try:
        data, size = whole_records(text.data, text.whole, dialect.delimiter.encode())
    except BrokenQuoteError as error:
        raise _unclosed(text.place(error.offset)) from None
    if text.ended and size < len(text.data):
        raise _unclosed(text.place(size))
    text.drop(size)
    return data


def _unclosed(place: str) -> DataError:
    return DataError(
        _("the row at {place} opens a quote that is not closed, or does not end within 64 MB.", place=place),
        _('The file may be cut short. Otherwise close the quote, and write a quote inside a value as "".'),
    )


def parsed_block(data: bytes, lines: range, dialect: Dialect, file: str, last: bool) -> Chunk:
    names, quoted = [str(place) for place in range(dialect.width)], b'"' in data
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 2),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=quoted and '"',
                newlines_in_values=quoted,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return _uneven_block(data, lines.start, dialect, file, last)
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    numbers = np.arange(lines.start, lines.start + len(table))
    if len(table) < len(lines) + (data[-1] not in b"\r\n"):
        for place, column in enumerate(columns):
            if text_bytes(column)[0].min(initial=255) <= ord("\r"):
                # A line break inside a value is the same on every system.
                columns[place] = pc.replace_substring(pc.replace_substring(column, "\r\n", "\n"), "\r", "\n")
                codes, edges = text_bytes(columns[place])
                numbers += np.flatnonzero(codes == ord("\n")).searchsorted(edges[:-1])
    return chunk_of(columns, numbers, file)


def _uneven_block(data: bytes, line: int, dialect: Dialect, file: str, last: bool) -> Chunk:
    """Rows that only lack or add delimiters at their end are evened out. The others are marked with their length."""
    rows = [row for row in records(data, dialect.delimiter, line) if clean_text("".join(row.cells))]
    named, fields = len(dialect.header.titles), np.zeros(len(rows), np.int64)
    lengths = [len(row.cells) for row in rows]
    for at, length in enumerate(lengths):
        if not named <= length <= dialect.width:
            halved = named + 1 - length in lengths[max(at - 1, 0) : at] + lengths[at + 1 : at + 2]
            fields[at] = 0 if _is_whole(rows[at], halved, dialect) else length
    if last and rows and lengths[-1] < named and (data[-1] not in b"\r\n" or lengths[-1] == 1):
        fields[-1] = lengths[-1] if data[-1] in b"\r\n" else -lengths[-1]
    return chunk_of_rows(rows, dialect.width, file, fields)


def _is_whole(row: Row, halved: bool, dialect: Dialect) -> bool:
    """Whether each value is like those of its column. With `halved`, a row beside it has the fields that it lacks."""
    cells = list(map(clean_text, row.cells))
    if not all(dialect.columns.fit(place, cell) for place, cell in enumerate(cells)):
        return False
    if len(cells) > dialect.width:
        return not (dialect.ends_empty or any(cells[dialect.width :]))
    return (len(cells) > 1 and not halved) or any(kind_of(cell) in VALUES for cell in cells)
