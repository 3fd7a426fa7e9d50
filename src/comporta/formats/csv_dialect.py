"""Tells a CSV file's delimiter, header and width from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from comporta.formats.csv_syntax import records
from comporta.formats.grid import HEAD_ROWS, MAX_COLUMNS, Header, Row, find_header, is_value, unclear_header
from comporta.model.errors import DataError
from comporta.model.i18n import _, number

NO_DELIMITER = b"\x1f"
_DELIMITERS = (b";", b"\t", b"|", b",")
_HINT = re.compile(rb'"?sep=([\t -~])"?[;,\t]*(?=[\r\n])', re.IGNORECASE)
"""Excel's way to name the delimiter on the first line."""


@dataclass(frozen=True)
class Dialect:
    delimiter: bytes
    header: Header
    width: int
    """The fields of every row, which may be more than the header names."""
    start: int
    """The offset of the first row."""


def find_dialect(head: bytes, delimiter: bytes | None, header_row: int | None, file: str) -> Dialect:
    hint = _HINT.match(head)
    skipped = hint.end() if hint else 0
    delimiter = delimiter or (hint and hint[1]) or _likeliest(head, header_row or 0)
    found = list(islice(records(head[skipped:], delimiter, 1), HEAD_ROWS + (header_row or 0)))
    rows = [row for row, _end in found]
    header = find_header(rows, header_row, file)
    if header_row is None:
        _refuse_split_values(rows, header, head.splitlines()[header.line - 1], delimiter, file)
    body = [row for row in rows if row.line > header.line and row.filled]
    own, start = next(((len(row.cells), end) for row, end in found if row.line == header.line), (0, 0))
    # Some programs end each row with a delimiter, but not the header, or the other way round.
    fitting = [len(row.cells) for row in body if row.span <= len(header.titles) <= len(row.cells)]
    usual = Counter(fitting).most_common(1)[0][0] if fitting else own
    width = len(body[0].cells) if not header.line else own if own in fitting else usual
    if width > MAX_COLUMNS:
        raise DataError(
            _("{file} has more than {limit} columns.", file=file, limit=number(MAX_COLUMNS)),
            _("Check that its rows end with line breaks, and check Delimiter."),
        )
    return Dialect(delimiter, header, width, skipped + start)


def _likeliest(head: bytes, header_row: int) -> bytes:
    """The one that cuts most rows into the same number of fields."""
    scores = {NO_DELIMITER: (0, 0)}
    for delimiter in (each for each in _DELIMITERS if each in head):
        found = islice(records(head, delimiter, 1), HEAD_ROWS + header_row)
        rows = [row for row, _end in found if row.filled and row.line >= header_row]
        widths = Counter(len(row.cells) for row in rows if row.span > 1)
        if not widths:
            if rows and len(rows[0].cells) > 1:
                scores[delimiter] = (0, 1)
            continue
        width, count = widths.most_common(1)[0]
        first = next(row for row in rows if row.span > 1)
        if len(rows[0].cells) > 1 or (not header_row and _heads_a_table(first, rows, count, delimiter)):
            named = any(len(row.cells) == width and not any(map(is_value, row.cells)) for row in rows)
            scores[delimiter] = (count, named)
    return max(scores, key=scores.__getitem__)


def _heads_a_table(first: Row, rows: list[Row], count: int, delimiter: bytes) -> bool:
    """Whether the lines above `first` are titles, rather than the start of a single column."""
    if delimiter == b"," and is_value(",".join(first.cells)):
        return False
    # Notes may follow a short table. A comma is too common in text to tell that by.
    end = len(rows) if delimiter == b"," or count < 3 else max(at for at, row in enumerate(rows, 1) if row.span > 1)
    return count * 2 > end - rows.index(first) and not any(
        is_value(row.cells[0]) for row in rows[1 : rows.index(first)]
    )


def _refuse_split_values(rows: list[Row], header: Header, line: bytes, delimiter: bytes, file: str) -> None:
    """Under one word, lines such as `Silva, Ana` may be a table or the values of one column."""
    above = [row for row in rows if row.line < header.line and row.filled]
    if above and all(len(row.cells) == 1 for row in above) and above[-1].line == header.line - 1:
        below = [row for row in rows if row.line > header.line and row.filled]
        only_text = not any(is_value(cell) for row in below for cell in row.cells)
        addresses = any("@" in title for title in header.titles)
        if addresses or (only_text and delimiter in b",|") or (delimiter == b"," and b", " in line):
            raise unclear_header(above[0], file)
