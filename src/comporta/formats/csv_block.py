"""Has Arrow parse a block of whole CSV records, and finds a row's line when a message needs it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from comporta.formats.cells import text_bytes
from comporta.formats.csv_dialect import Dialect
from comporta.formats.csv_syntax import records
from comporta.formats.grid import PADDING, place_in
from comporta.formats.paths import unreadable
from comporta.formats.typing import Chunk
from comporta.model.errors import DataError
from comporta.model.i18n import _


def parsed_block(data: bytes, line: int, dialect: Dialect, file: str) -> Chunk:
    """`line` is that of its first record."""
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
