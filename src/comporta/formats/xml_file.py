"""Makes a table of XML files: a row for each occurrence of one element, with the fields of its ancestors."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa

from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, find_column
from comporta.formats.cells import Vector, as_arrow
from comporta.formats.fields import require_free, typed_fields
from comporta.formats.grid import place_in
from comporta.formats.notes import Notes
from comporta.formats.paths import File
from comporta.formats.tabular import Settings
from comporta.formats.typing import Chunk
from comporta.formats.xml_columns import FILE, Columns
from comporta.formats.xml_copies import Documents
from comporta.formats.xml_outline import Choice, Outline, ends_in, steps_of
from comporta.formats.xml_parser import Path
from comporta.formats.xml_spool import RowSpool
from comporta.formats.xml_walk import UnmappedError, Walk
from comporta.model.errors import DataError
from comporta.model.i18n import _, number


@dataclass
class _Read:
    spool: RowSpool
    columns: Columns = field(default_factory=Columns)
    starts: list[int] = field(default_factory=list)
    """Each file's first row."""
    unmatched: list[tuple[File, str]] = field(default_factory=list)
    """With the name of the root."""
    skipped: int = 0
    rowless: Counter[str] = field(default_factory=Counter)
    documents: Documents = field(default_factory=Documents)


def xml_table(files: Sequence[File], choice: Choice, settings: Settings, runtime: Runtime, notes: Notes) -> Stream:
    if not choice.rows:
        choice = replace(choice, rows=Outline(choice, runtime.cancellation).sample(files).only_list())
        if choice.rows:
            notes.log(_("The rows are the elements at {path}.", path="/".join(choice.rows)))
    places: set[Path] = set()
    while (read := _read(files, choice, places, runtime)) is None:
        pass
    _tell_what_gave_no_row(read, choice, places, runtime, notes)
    columns = read.columns.named(read.spool.filled, notes) if read.spool.rows else {}
    names = {number: name for number, (name, _type) in columns.items()}
    implied = dict(columns.values())
    absent = [name.upper() for name in settings.types if not find_column(name, [*implied, settings.file_column or ""])]
    if absent and implied:
        notes.log(_("No record has these columns of Types, which are null: {names}.", names=", ".join(absent)))
    if settings.file_column:
        require_free(settings.file_column, implied, files[0].name)
        names[FILE] = settings.file_column.upper()

    file_names = [file.name for file in files]

    def file_of(row: int) -> str:
        return file_names[bisect_right(read.starts, row) - 1]

    def where(first: int, lines: Vector, own: Vector | None, row: int) -> str:
        row = row if own is None else int(np.flatnonzero(own)[row])
        return place_in(file_of(first + row), int(lines[row]))

    kept = read.documents.rows_to_keep(read.spool.rows, file_of, notes)

    def chunks() -> Iterator[Chunk]:
        for rows in read.spool.read():
            texts = {names[number]: texts for number, texts in rows.columns.items() if number in names}
            batch = pa.record_batch(texts or {"": pa.nulls(len(rows.lines), pa.string())})
            own = None if kept is None else kept[rows.first : rows.first + len(batch)]
            batch = batch if own is None else batch.filter(as_arrow(own, pa.bool_()))
            yield Chunk(batch, partial(where, rows.first, rows.lines, own))

    implied |= dict.fromkeys(absent)
    return typed_fields(chunks(), implied, settings, runtime, notes, machine=True)


def _read(files: Sequence[File], choice: Choice, places: set[Path], runtime: Runtime) -> _Read | None:
    """Adds to `places` the paths of the rows. None if one turned up after rows of its file: all must be read again."""
    read = _Read(RowSpool(runtime))
    new_walk = partial(
        Walk, choice, places, runtime.cancellation, read.columns, read.spool, read.rowless, read.documents
    )
    walk = new_walk()
    for file in files:
        read.starts.append(read.spool.rows)
        empty = False
        while not _walked(walk, file):
            outline = Outline(choice, runtime.cancellation)
            if not _learn(outline.find(file, partial(_is_new_place, choice, places)), places, choice, file):
                empty = len(outline.paths) == 1
                break
            if read.spool.rows > read.starts[-1]:
                return None
            walk = new_walk()
        else:
            empty = walk.elements == 1
        if walk.skipped:
            read.skipped += 1
        elif read.spool.rows == read.starts[-1] and not empty:
            read.unmatched.append((file, walk.root))
    read.spool.flush()
    return read


def _walked(walk: Walk, file: File) -> bool:
    try:
        walk.read(file)
    except UnmappedError:
        return False
    return True


def _is_new_place(choice: Choice, places: set[Path], path: Path) -> bool:
    """An element inside a row is its field, whatever its name."""
    outer = (path[:depth] for depth in range(1, len(path)))
    return path not in places and ends_in(path, choice.rows) and not any(ends_in(each, choice.rows) for each in outer)


def _learn(found: list[Path], places: set[Path], choice: Choice, file: File) -> bool:
    for path in found:
        ending = steps_of("/".join(path[-2:]))
        other = next((each for each in places if each[0] == path[0] and not ends_in(each, ending)), None)
        if other and len(choice.rows) == 1:
            raise DataError(
                _(
                    "DataPath matches both {one} and {other} in {file}.",
                    one="/".join(other),
                    other="/".join(path),
                    file=file.name,
                ),
                _("Give more of the path, or write */{name} for all of them.", name=path[-1]),
            )
        places.add(path)
    return bool(found)


def _tell_what_gave_no_row(read: _Read, choice: Choice, places: set[Path], runtime: Runtime, notes: Notes) -> None:
    if read.skipped:
        notes.log(_("files left out, whose root is in Skip: {count}.", count=number(read.skipped)))
    for name, count in read.rowless.items():
        notes.log(_("elements {name} left out, which have no row inside: {count}.", name=name, count=number(count)))
    empty, others = [], []
    for file, root in read.unmatched:
        if Outline(choice, runtime.cancellation).sample([file]).has_empty_list(places):
            empty.append(file)
        else:
            others.append((file, root))
    if empty:
        text = _("files whose list at DataPath is empty: {count}, such as {file}.")
        notes.warn("file-unmatched", text.format(count=number(len(empty)), file=empty[0].name), False)
    if not others:
        return
    file, root = others[0]
    if not (read.spool.rows or read.skipped or empty):
        outline = Outline(choice, runtime.cancellation).sample(each for each, _root in others)
        raise DataError(_("DataPath matches no element of {file}.", file=file.name), outline.advice())
    text = _("files in which DataPath matches nothing: {count}, such as {file}, whose root is {root}.")
    text = text.format(count=number(len(others)), file=file.name, root=root)
    # To skip a root that has rows in other files would lose those.
    if roots := dict.fromkeys(root for _file, root in others if not any(root in place for place in places)):
        text += " " + _(
            "If they are other documents, leave them out with Skip: [{roots}]. The events that cancel invoices are "
            "such documents: read them with a node of their own, or cancelled invoices will count.",
            roots=", ".join(roots),
        )
    notes.warn("file-unmatched", text)
