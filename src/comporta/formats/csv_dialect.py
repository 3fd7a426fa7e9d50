"""Tells a CSV file's delimiter, header and width from its first lines."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise

from comporta.formats.csv_quotes import BrokenQuoteError, whole_records
from comporta.formats.grid import HEAD_ROWS, MAX_COLUMNS, Columns, Header, Row, clean_text, columns_of, is_value
from comporta.formats.headers import find_header, unclear_header
from comporta.model.errors import DataError
from comporta.model.i18n import _, number

NO_DELIMITER = "\x1f"
MAX_RECORD_BYTES = 64 << 20
LINE = re.compile(rb"(?!\Z)[^\r\n]*+(?:\r\n?|\n)?")
_HINT = re.compile(rb'"?sep=([\t -~])"?[;,\t]*(?=[\r\n])', re.IGNORECASE)
"""Excel's way to name the delimiter on the first line."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header: Header
    columns: Columns
    width: int
    """The fields of most rows, which may be more than the header names."""
    ends_empty: bool
    """Rows leave their last field empty, so that one more delimiter may mean a value that was split."""
    skipped: int
    """The lines before the first row."""


def records(data: bytes, delimiter: str, line: int) -> Iterator[Row]:
    """Of any length, which Arrow cannot read. Their cells are not cleaned."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    reader = csv.reader(io.StringIO(data.decode(errors="replace"), newline=None), delimiter=delimiter)
    first = line
    for cells in reader:
        yield Row(line, cells)
        line = first + reader.line_num


def find_dialect(head: bytes, delimiter: str | None, header_row: int | None, file: str) -> Dialect:
    hint = _HINT.match(head)
    found = islice(LINE.finditer(head, hint.end() if hint else 0), 2 * HEAD_ROWS + (header_row or 0))
    lines = [line[0] for line in found]
    if header_row and header_row <= len(lines):
        lines[: header_row - 1] = [b"\n"] * (header_row - 1)

    start = b"".join(lines)

    @cache
    def rows_by(delimiter: str) -> list[Row]:
        data = start
        # A quote that is broken or still open is reported with the rows.
        with suppress(BrokenQuoteError):
            clean, size = whole_records(data, len(data), delimiter.encode())
            data = clean + data[size:]
        found = islice(records(data, delimiter, 1), HEAD_ROWS + (header_row or 0))
        return [Row(row.line, list(map(clean_text, row.cells))) for row in found]

    if not (delimiter := delimiter or (hint and hint[1].decode())):
        scores = {NO_DELIMITER: (0.0, 0)}
        for each in ";\t|,":
            # One that the first line lacks scores no more than there are lines.
            if each.encode() in (start if max(scores.values())[0] <= len(lines) else lines[0]):
                scores[each] = _score(rows_by(each), each, lines)
        delimiter = max(scores, key=scores.__getitem__)
    rows = rows_by(delimiter)
    header = find_header(rows, header_row, file)
    body = [row for row in rows if row.line > header.line and row.filled]
    if header_row is None:
        _refuse_split_values(header, body, lines[header.line - 1], delimiter, file)
    # Some programs end each row with a delimiter, but not the header, or the other way round.
    named = len(header.titles)
    widths = Counter(len(row.cells) for row in body if row.span <= named <= len(row.cells))
    if (width := max([named, *widths], key=widths.__getitem__)) > MAX_COLUMNS:
        raise DataError(
            _("{file} has more than {limit} columns.", file=file, limit=number(MAX_COLUMNS)),
            _("Check that its rows end with line breaks, and check Delimiter."),
        )
    own = header.rows[-1].cells if header.line else []
    ends_empty = len(own) <= width and any(len(row.cells) == width and not row.cells[-1] for row in body)
    below = (row.line - 1 for row in rows if row.line > max(header.line, bool(hint)))
    skipped = next(below, header.line + "".join(own).count("\n"))
    return Dialect(delimiter, header, columns_of(body, header), width, ends_empty, skipped)


def _score(rows: list[Row], delimiter: str, lines: list[bytes]) -> tuple[float, int]:
    """How many rows it cuts into the same number of fields, and whether one of them has only labels."""

    def weight(row: Row) -> float:
        """A comma before a space is more likely in a note or an address."""
        return 0.1 if delimiter == "," and b", " in re.sub(rb'"[^"]*"', b"", lines[row.line - 1]) else 1

    rows = [row for row in rows if row.filled]
    if not (wide := [row for row in rows if row.span > 1]):
        return 0, bool(rows) and len(rows[0].cells) > 1
    widths: defaultdict[int, float] = defaultdict(float)
    for row in wide:
        widths[len(row.cells)] += weight(row)
    width = max(widths, key=widths.__getitem__)
    named = next((row for row in rows if len(row.cells) == width and not any(map(is_value, row.cells))), None)
    if len(rows[0].cells) == 1:
        # The first lines are titles, or else the start of a single column.
        most = len(wide) * 2 > len(rows) - rows.index(wide[0])
        headed = any(
            row is named and len(below.cells) == width and weight(row) == 1 for row, below in pairwise(rows[:32])
        )
        values = [delimiter.join(row.cells) for row in rows[1 : rows.index(wide[0]) + 1]]
        if not (most or headed) or (delimiter == "," and any(map(is_value, values))):
            return 0, 0
    # Most files start with their header.
    opens = named is rows[0] and weight(rows[0]) == 1 and widths[width] > 1
    return widths[width] * (10 if opens else 1), bool(named)


def _refuse_split_values(header: Header, body: list[Row], line: bytes, delimiter: str, file: str) -> None:
    """Under one word, lines such as `Silva, Ana` may be a table or the values of one column."""
    above = header.rows[:-1]
    lone = all(len(row.cells) == 1 and not re.search("^# |: ", row.cells[0]) for row in above)
    if above and lone and above[-1].line == header.line - 1:
        only_text = not any(is_value(cell) for row in body for cell in row.cells)
        addresses = any("@" in title for title in header.titles)
        if addresses or (only_text and delimiter in ",|") or (delimiter == "," and b", " in line):
            raise unclear_header(above[0], file)
