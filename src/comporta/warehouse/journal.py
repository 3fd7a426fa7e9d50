"""What a table's commits changed, the rows that left and the rows that entered, and its earlier rows from that."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from comporta.api.files import DataFile, Folder
from comporta.columnar.parquet import write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import counted
from comporta.warehouse import matches
from comporta.warehouse.entries import Entry, Kept, read_entries
from comporta.warehouse.filters import near
from comporta.warehouse.footers import Footer
from comporta.warehouse.rowset import Part, RowSet, readable
from comporta.warehouse.snapshot import Snapshot, earlier_schema, no_longer_kept
from comporta.warehouse.storage import lost_file
from comporta.warehouse.vectors import split, stored_mask, under, whole_file

_MOST_PAIRS = 20_000
"""Of files whose statistics are worth comparing."""


class Change(NamedTuple):
    """Each side has the schema of its own version, with the stamps. A row that was updated is on both."""

    left: RowSet
    entered: RowSet


def change_between(now: Snapshot, since: int, until: int, runtime: Runtime) -> Change:
    """What turns the table at one version into the table at a later one. Before version 0 it is empty.

    A row may be on both sides with equal values. It raises NotFoundError if the earlier rows are no longer kept.
    """
    if since < 0:
        return Change(rows_at(now, since, runtime), rows_at(now, until, runtime))
    entries = _entries(now, since, until)
    # Whoever still holds an erased row would never be told that it left.
    if any(entry.changes.get("erased") for entry in entries):
        raise no_longer_kept(now.table)
    if any(entry.replaces_all for entry in entries):
        return Change(rows_at(now, since, runtime), rows_at(now, until, runtime))
    after = earlier_schema(now, until)
    before = earlier_schema(now, since) if _alter_columns(entries) else after
    left, entered = _net(now, [], entries, after)
    moving = [entry for entry in entries if entry.left or entry.entered]
    if len(moving) > 1 or not all(entry.changes for entry in moving):
        stayed, carried = _paired(left, entered, runtime)
        left, entered = left - stayed, entered - carried
    return Change(left.read_as(before), entered)


def change_of(now: Snapshot, version: int) -> Change:
    """One commit's change as it is stored: rows that only moved to another file may be on both sides."""
    [entry] = _entries(now, version - 1, version)
    after = earlier_schema(now, version)
    before = earlier_schema(now, version - 1) if _alter_columns([entry]) else after
    return Change(kept_rows(now, entry.left, before), kept_rows(now, entry.entered, after))


def rows_at(now: Snapshot, version: int, runtime: Runtime) -> RowSet:
    """The table's rows at that version: today's, with those that have left since, less those that have entered."""
    if version < 0:
        return RowSet.of(now.storage.filesystem, pa.schema([]), [])
    entries = _entries(now, version, now.version or 0)
    if not entries:
        return now.rows
    schema = earlier_schema(now, version) if _alter_columns(entries) else now.schema
    start = [Kept(name_in(now, file), file.size, file.rows) for file in now.rows.files]
    # Rows of other types cannot be compared, so the way back starts from all that left when the types changed.
    if whole := next((entry for entry in entries if entry.replaces_all), None):
        start, entries = whole.left, entries[: entries.index(whole)]
    rows, entered = _net(now, start, entries, schema)
    later, found = _paired(rows, entered, runtime)
    if len(found) < len(entered):
        raise no_longer_kept(now.table)
    return rows - later


def as_whole_files(rows: RowSet, staging: Folder, runtime: Runtime) -> RowSet:
    """The same rows for a query, which reads all of each file. Parts of files are written to `staging`."""
    parts = rows.with_parts(part for part in rows.parts.values() if part.mask is not None)
    written = write_files(counted(parts.stream(), runtime.cancellation), staging)
    return RowSet.of(rows.filesystem, rows.schema, [*(rows - parts).files, *written])


def name_in(table: Snapshot, file: DataFile) -> str:
    return file.path.removeprefix(f"{table.storage.table_path(table.table)}/")


def kept_rows(now: Snapshot, kept: Iterable[Kept], schema: pa.Schema) -> RowSet:
    """The rows of these files. It raises NotFoundError if one is gone."""
    storage, folder = now.storage, now.storage.table_path(now.table)

    def described(each: Kept) -> DataFile:
        if live := now.rows.parts.get(path := f"{folder}/{each.name}"):
            return live.file
        parquet, vector = split(path)
        footer = Footer(storage.filesystem, parquet)
        if not (each.size and lost_file(storage.filesystem, [DataFile(path, each.size, 0, {})]) is None):
            raise no_longer_kept(now.table)
        rows = footer.rows if each.rows is None else each.rows + (vector.dead if vector else 0)
        whole = DataFile(parquet, each.size, rows, footer)
        return under(whole, vector) if vector else whole

    return RowSet.of(storage.filesystem, schema, storage.each(described, kept))


def _entries(now: Snapshot, since: int, until: int) -> list[Entry]:
    entries = read_entries(now, range(since + 1, until + 1))
    if len(entries) != until - since:
        raise no_longer_kept(now.table)
    return entries


def _alter_columns(entries: list[Entry]) -> bool:
    return any(entry.all("metaData") for entry in entries)


def _net(now: Snapshot, start: list[Kept], entries: list[Entry], schema: pa.Schema) -> Change:
    """The files of `start` and those that left, against those that entered. A file on both sides is on neither."""
    left = [*(each for entry in entries for each in entry.left), *start]
    entered = [each for entry in entries for each in entry.entered]
    files = {each.name: each for each in (*left, *entered)}
    times = Counter(each.name for each in left)
    times.subtract(each.name for each in entered)
    # A set of rows holds a file once, and would lose the second copy.
    if any(abs(count) > 1 for count in times.values()):
        raise no_longer_kept(now.table)
    sides = (kept_rows(now, (files[name] for name in times if times[name] == side), schema) for side in (1, -1))
    return _net_by_position(now, Change(*sides))


def _net_by_position(now: Snapshot, change: Change) -> Change:
    """Sums up the rows of a Parquet file that is named under several vectors, so that it is read only once."""
    named: dict[str, list[tuple[DataFile, int]]] = defaultdict(list)
    for rows, side in zip(change, (1, -1), strict=True):
        for file in rows.files:
            named[split(file.path)[0]].append((file, side))
    parts: dict[int, list[Part]] = {1: [], -1: []}
    for (first, side), *others in named.values():
        if not others:
            parts[side].append(Part(first))
            continue
        times = pa.scalar(0, pa.int32())
        for file, sign in ((first, side), *others):
            with now.storage.reaching(), readable(file):
                ones = stored_mask(now.storage.filesystem, file).cast(pa.int32())
            times = (pc.add if sign > 0 else pc.subtract)(times, ones)
        if pc.max(pc.abs(times)).as_py() > 1:
            raise no_longer_kept(now.table)
        for sign, found in parts.items():
            found.append(Part(whole_file(first), pc.equal(times, sign)))
    return Change(change.left.with_parts(parts[1]), change.entered.with_parts(parts[-1]))


def _paired(rows: RowSet, others: RowSet, runtime: Runtime) -> tuple[RowSet, RowSet]:
    if len(rows.parts) * len(others.parts) <= _MOST_PAIRS:
        rows = near(rows, others, rows.schema.names)
    return matches.paired(rows, others, rows.schema.names, runtime, unique=False)
