"""Makes one typed table of the text cells of several files."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.formats.cells import Vector, as_arrow, as_vector, text_bytes, text_scalar
from comporta.formats.declared import Declared
from comporta.formats.evidence import Conventions, Spot
from comporta.formats.grid import PADDING, Header
from comporta.formats.notes import Notes
from comporta.formats.typing import Chunk, Piece, by_column, declared_for, surveyed
from comporta.formats.verdicts import verdicts
from comporta.model.errors import DataError
from comporta.model.i18n import _

_BLANKS = frozenset({"null", "\\n", "n/a", "na", "nan", "none"})
# The bytes that may open or close a cell that needs cleaning.
_OPENS, _CLOSES = np.zeros((2, 256), bool)
_OPENS[[each.encode()[0] for each in PADDING + "="]] = True
_CLOSES[[each.encode()[-1] for each in PADDING]] = True


@dataclass(frozen=True)
class Settings:
    """What the user says of the files. None is for detecting."""

    header_row: int | None = None
    footer_rows: int | None = None
    decimal: str | None = None
    date_format: str | None = None
    types: Mapping[str, Declared] = field(default_factory=dict)
    texts: frozenset[str] = frozenset()
    """Columns that the last load found to be text. Today's codes may all look like numbers."""
    null_values: Sequence[str] = ()
    file_column: str | None = None


@dataclass(frozen=True)
class Grid:
    """The rows under one file's header."""

    name: str
    header: Header
    pieces: list[Piece] | Generator[Piece, None, None]
    """Their columns go by position."""
    semicolons: bool = False


Grids = Generator[Grid, None, None]
"""A file stays open until the next is asked for."""


def typed_table(grids: Grids, settings: Settings, runtime: Runtime, notes: Notes) -> Stream:
    titles: dict[str, None] = {}
    seen: list[Grid] = []
    file_column = settings.file_column.upper() if settings.file_column else None

    def pieces() -> Generator[Piece, None, None]:
        for grid in grids:
            own = dict.fromkeys(filter(None, grid.header.titles))
            if file_column in own:
                raise file_column_taken(file_column, grid.name)
            if seen and own.keys() != titles.keys():
                note_differences(grid.name, own, titles, notes)
            titles.update(own)
            seen.append(grid)
            for piece in grid.pieces:
                yield partial(_arranged, piece, grid, settings, notes.log)

    def declared(name: str) -> Declared | None:
        return declared_for(settings.types, name) or (
            Declared("text") if name == file_column or name in settings.texts else None
        )

    conventions = partial(Conventions, settings.decimal, settings.date_format, _BLANKS)
    with closing(grids):
        found = surveyed(pieces(), declared, conventions(), runtime)
    # A column with neither a name nor a value is a margin.
    names = [name for name in {**found.evidence, **titles} if name in titles or name in found.filled]
    names = [name for name in names if name != file_column] + ([file_column] if file_column else [])
    types = by_column(settings.types, names)
    types |= {name: kind for name in names if (kind := declared(name))}
    evidence = {name: found.evidence.get(name, {}) for name in names}
    semicolons = all(grid.semicolons for grid in seen)
    return found.converted(verdicts(evidence, types, conventions(semicolons), notes))


def file_column_taken(name: str | None, file: str) -> DataError:
    return DataError(
        _("FileColumn is {name}, and {file} has a column of that name.", name=name, file=file),
        _("Give FileColumn another name."),
    )


def note_differences(file: str, own: Collection[str], earlier: Collection[str], notes: Notes) -> None:
    new, missing = [name for name in own if name not in earlier], [name for name in earlier if name not in own]
    if new and missing:
        message = _(
            "{file} has {new} where the files before it have {missing}, so one column's values may be split over two. "
            "Give the column one name in all the files, or read them with separate nodes.",
            file=file,
            new=", ".join(new),
            missing=", ".join(missing),
        )
        notes.warn("columns-differ", message)
        return
    text = _("{file} and the files before it differ in the columns {names}, which are null where they are missing.")
    notes.log(text.format(file=file, names=", ".join(sorted(new + missing))))


def _arranged(piece: Piece, grid: Grid, settings: Settings, log: Callable[[str], None]) -> Chunk:
    """The piece's rows that hold data, cleaned and named."""
    chunk, header = piece(), grid.header
    columns = [_cleaned(column) for column in chunk.batch.columns]
    for column in columns[len(header.titles) :] if header.line else []:
        if column.null_count < len(column):
            row = pc.indices_nonzero(column.is_valid())[0].as_py()
            raise DataError(
                _("{place} has {value} beyond the last column.", **Spot(column[row].as_py(), row, chunk.where).facts),
                _("Give that column a name, or put quotes around a value that holds the delimiter."),
            )
    kept = _data_rows(columns, header)
    if kept is not None and (repeats := len(chunk.batch) - len(kept) - _empty(columns).sum()):
        log(_("{file}: lines left out that repeat the header: {count}.", file=grid.name, count=repeats))
    if settings.null_values:
        words = pa.array(settings.null_values, pa.string())
        columns = [pc.if_else(pc.is_in(column, words), None, column) for column in columns]
    batch = pa.RecordBatch.from_arrays(columns, header.names(len(columns)))
    if settings.file_column:
        batch = batch.append_column(settings.file_column.upper(), pa.repeat(text_scalar(grid.name), len(batch)))
    if kept is None:
        return Chunk(batch, chunk.where)
    where = chunk.where
    return Chunk(batch.take(as_arrow(kept, pa.int64())), lambda row: where(int(kept[row])))


def _cleaned(column: pa.Array) -> pa.Array:
    """What `clean_text` does, and a null for an empty cell."""
    data, edges = text_bytes(column)
    # Most columns of numbers and codes have no byte that could matter.
    if not len(data) or (data.min() > ord(" ") and data.max() < ord("=")):
        return column
    opens, closes = data.take(edges[:-1], mode="clip"), data.take(edges[1:] - 1, mode="clip")
    if not (_OPENS.take(opens).any() or _CLOSES.take(closes).any()):
        return column
    column = pc.utf8_trim(column, PADDING)
    if pc.starts_with(column, '="').true_count:
        column = pc.utf8_trim(pc.replace_substring_regex(column, '(?s)^="(.*)"$', r"\1"), PADDING)
    return column.take(as_arrow(np.arange(len(column)), pa.int64(), np.diff(text_bytes(column)[1]) > 0))


def _empty(columns: list[pa.Array]) -> Vector:
    return np.asarray(sum(np.diff(text_bytes(column)[1]) for column in columns) == 0)


def _data_rows(columns: list[pa.Array], header: Header) -> Vector | None:
    """The rows that are neither empty nor the header over again. None if that is all of them."""
    skipped = _empty(columns) if all(column.null_count for column in columns) else np.zeros(len(columns[0]), bool)
    titled = [(column, title) for column, title in zip(columns, header.titles, strict=False) if title]
    if header.line and len(titled) > 1:
        skipped[_repeats(titled)] = True
    return np.flatnonzero(~skipped) if skipped.any() else None


def _repeats(titled: list[tuple[pa.Array, str]]) -> Vector:
    column, title = titled[0]
    rows = np.flatnonzero(np.diff(text_bytes(column)[1]) == len(title.encode()))
    for column, title in titled:
        if not len(rows):
            break
        same = pc.equal(pc.utf8_upper(column.take(as_arrow(rows, pa.int64()))), text_scalar(title))
        rows = rows[as_vector(pc.indices_nonzero(same), np.int64)]
    return rows
