"""The table in a grid of cells, be it a CSV file or a sheet: its header, its foot and its columns."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from comporta.formats.date_layouts import DAY_FIRST, layout_of
from comporta.formats.numbers import SURE_POINT, Numbers
from comporta.model.errors import DataError
from comporta.model.i18n import _

HEAD_ROWS = 200
"""How far down a header is looked for."""
MAX_COLUMNS = 16_384
PADDING = " \t\r\n\v\f\x1a\xa0\u2007\u200b\u202f\ufeff"


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def span(self) -> int:
        """Up to its last value."""
        return max((place for place, cell in enumerate(self.cells, start=1) if cell), default=0)


@dataclass(frozen=True)
class Header:
    line: int
    """0 if there is none."""
    titles: list[str]
    """In upper case, up to the last that is not empty."""

    def names(self, width: int) -> list[str]:
        titles = [*self.titles, *[""] * width][:width]
        return [title or f"COLUMN_{place}" for place, title in enumerate(titles, start=1)]


def place_in(file: str, line: int) -> str:
    return _("line {line} of {file}", line=line, file=file)


def clean_text(cell: str) -> str:
    """Without padding, or the formula by which exports make Excel keep a code's zeros."""
    cell = cell.strip(PADDING)
    return cell[2:-1].strip(PADDING) if len(cell) > 2 and cell.startswith('="') and cell.endswith('"') else cell


def is_value(cell: str) -> bool:
    """A number or a date, which a title seldom is. A year may well be one."""
    shape = re.sub("[0-9]", "9", cell)
    if re.fullmatch(r"(19|20)[0-9]{2}", cell) or len(cell) > 60:
        return False
    return any(Numbers(mark).may_fit(shape) for mark in ",.") or layout_of(shape, DAY_FIRST) is not None


def find_header(head: Sequence[Row], given: int | None, file: str) -> Header:
    rows = [row for row in head if row.filled]
    if not rows:
        raise DataError(_("{file} is empty.", file=file), _("A file without rows must still have its header."))
    if given == 0:
        return Header(0, [f"COLUMN_{place + 1}" for place in range(max(row.span for row in rows))])
    row = next((row for row in rows if row.line == given), None) if given else _likeliest(rows, file)
    if row is None:
        raise DataError(
            _("HeaderRow names {place}, where no row with values starts.", place=place_in(file, given or 0)),
            _("Count the lines from 1, with the empty ones."),
        )
    cells = (" ".join(cell.replace(SURE_POINT, ".").split()) for cell in row.cells[: row.span])
    header = Header(row.line, [unicodedata.normalize("NFC", cell).upper() for cell in cells])
    seen: set[str] = set()
    for name in header.names(row.span):
        if name in seen:
            raise DataError(
                _("two columns are named {name} at {place}.", name=name, place=place_in(file, row.line)),
                _("Rename one of them, or set HeaderRow if that line is not the header."),
            )
        seen.add(name)
    return header


def _likeliest(rows: list[Row], file: str) -> Row:
    """The first row, unless it is a title: much emptier than a row of labels that comes before any data."""
    sizes = sorted(len(row.filled) for row in rows)
    usual = sizes[len(sizes) * 3 // 4]
    best = rows[0]
    for above, row in pairwise(rows):
        size, best_size = len(row.filled), len(best.filled)
        caption = best.filled[0].endswith(":") and not (
            best_size > 1 and all(each.endswith(":") for each in best.filled)
        )
        if best.span == row.span == best_size + 1 and not (best.cells[0] or caption or _looks_like_data(best)):
            # Labels, but for that of an index; with one label, it may as well be a title.
            if best_size == 1 and not _looks_like_data(row):
                raise unclear_header(best, file)
            break
        weak = caption or _looks_like_data(best)
        if not weak and best_size >= usual:
            break
        if size + caption > best_size and ((best_size == 1 and best.span < row.span) or not _looks_like_data(row)):
            apart = row.line > above.line + 1 and best_size < usual
            best = row if weak or apart or size >= best_size * 2 else best
        if best is not row and not weak and size >= usual:
            break
    lone_title = usual == 1 and len(rows) > 2 and rows[1].line - rows[0].line > rows[2].line - rows[1].line
    if _looks_like_data(best) or (lone_title and not is_value(rows[1].filled[0])):
        raise unclear_header(best, file)
    return best


def _looks_like_data(row: Row) -> bool:
    return any(map(is_value, row.filled))


def unclear_header(row: Row, file: str) -> DataError:
    cells = " | ".join(row.filled).replace(SURE_POINT, ".")[:80]
    return DataError(
        _("cannot tell whether {place} is the header: {cells}.", place=place_in(file, row.line), cells=cells),
        _("Set HeaderRow to the line that has the columns' names, or to 0 if none has."),
    )
