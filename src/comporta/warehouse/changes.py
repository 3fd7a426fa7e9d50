"""A plan, which names rows, and the change set that is made of it: the files that one commit adds and removes."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo

import pyarrow as pa

from comporta.api.files import DataFile, Folder
from comporta.api.records import Counts, RunWarning
from comporta.columnar.ahead import map_ahead
from comporta.columnar.parquet import is_small, write_file, write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream, counted, find_column, require_column
from comporta.columnar.types import is_time, type_name
from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.sinks import Partitioning
from comporta.warehouse.filters import newest_day, oldest_day, with_null
from comporta.warehouse.rowset import Part, RowSet, by_first_column, readable
from comporta.warehouse.snapshot import Snapshot
from comporta.warehouse.vectors import narrowed, stored_mask, whole_file

_PARTS = {"YEAR": 1, "MONTH": 2, "DAY": 3}
_MOST_BYTES_HELD = 8 << 20
"""Of rows that leave, roughly. More are read a second time."""


@dataclass(frozen=True)
class Planner:
    """The table's version, the staging folder and the partitioning that a plan is made with."""

    snapshot: Snapshot
    runtime: Runtime
    staging: Folder
    partitioning: Partitioning | None = None
    vectors: bool = False
    """A file that loses rows gets a deletion vector, and is not written again."""

    def period(self, file: DataFile) -> tuple[int, ...] | None:
        """The file's partition. Empty for rows without a date; None if the file may hold more than one period."""
        if self.partitioning is None:
            return ()
        nulls, low, high = file.bounds(find_column(self.partitioning.column, file.stats) or "")
        if nulls == file.rows:
            return ()
        if nulls != 0 or not (isinstance(low, date) and isinstance(high, date)):
            return None
        first, last = (_day(edge, self.runtime.zone)[: _PARTS[self.partitioning.period]] for edge in (low, high))
        return first if first == last else None

    def mixes_periods(self, file: DataFile) -> bool:
        """Whether a stored file holds more than one partition. Its rows are read if its statistics cannot tell."""
        if self.partitioning is None or self.period(file) is not None:
            return False
        rows, column = self.snapshot.rows.with_parts([Part(file)]), self.partitioning.column
        days = filter(None, (edge(rows, column, self.runtime.zone) for edge in (oldest_day, newest_day)))
        periods = {_day(day, self.runtime.zone)[: _PARTS[self.partitioning.period]] for day in days}
        return len(periods) != 1 or bool(with_null(rows, find_column(column, rows.schema.names) or column))


@dataclass(frozen=True)
class Reach:
    """The rows that a run replaces or sweeps, and how many stand in their place after it."""

    before: RowSet
    after: int


@dataclass(frozen=True)
class Plan:
    """A change in terms of rows."""

    schema: pa.Schema
    removed: RowSet
    added: RowSet
    """In the schema that its files were written with."""
    counts: Counts
    """As the run reports them. A row that is replaced by its equal counts, and may be in neither set."""
    warnings: list[RunWarning] = field(default_factory=list)
    reach: Reach | None = None
    undone: int | None = None
    """The version that it takes back."""


@dataclass(frozen=True)
class ChangeSet:
    """The same change in terms of files."""

    snapshot: Snapshot
    plan: Plan
    schema: pa.Schema
    add: list[DataFile]
    remove: list[DataFile]
    """`add` ends with the files of the rows that enter."""
    leaving: list[pa.RecordBatch] = field(default_factory=list)
    """Rows that leave a part of a file, as far as they were kept from writing its rest again."""
    in_utc: frozenset[str] = frozenset()
    """The wall times that the table will label as UTC."""
    relabels: bool = False
    """It replaces every file, only to change those labels."""
    marked: list[DataFile] = field(default_factory=list)
    """With deletion vectors, the rows that leave a part of a file: it under a vector that hides all the others."""
    ends_vectors: bool = False
    """It leaves no deletion vector, and readers need no longer know of them."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to commit. A first load has something even without rows: it makes the table."""
        if self.ends_vectors:
            return False
        return not (self.add or self.remove) and (self.snapshot.delta is not None or not self.schema.names)

    @property
    def rows_rewritten(self) -> int:
        """Those that stay, and are written again only because they share a file with one that leaves."""
        if self.marked or not (self.plan.removed and only_adds_columns(self.snapshot.schema, self.schema)):
            return 0
        return sum(file.rows for file in self.remove) - len(self.plan.removed)

    @property
    def result(self) -> RowSet:
        """The table's rows after the commit."""
        gone = {file.path for file in self.remove}
        files = [*(file for file in self.snapshot.rows.files if file.path not in gone), *self.add]
        return RowSet.of(self.snapshot.storage.filesystem, self.schema, files)


def only_adds_columns(before: pa.Schema, after: pa.Schema) -> bool:
    return list(after)[: len(before)] == list(before)


def change_set(planner: Planner, plan: Plan) -> ChangeSet:
    """Turns a plan into files. Only a file that loses a row is rewritten or gets a vector, unless a type changes."""
    snapshot, schema, removed, added = planner.snapshot, plan.schema, plan.removed, plan.added
    if not (removed or added) and snapshot.delta is not None:
        if not snapshot.rows or len(schema) == len(snapshot.schema) or not only_adds_columns(snapshot.schema, schema):
            return ChangeSet(snapshot, plan, snapshot.schema, [], [])
        # A new column with no value yet. A commit needs a file, so the smallest is written again.
        carrier = snapshot.rows.with_parts([Part(min(snapshot.rows.files, key=lambda file: file.rows))])
        return ChangeSet(snapshot, plan, schema, rewritten(carrier, schema, planner), carrier.files)
    touched = snapshot.rows
    if only_adds_columns(snapshot.schema, schema):
        touched = touched.with_parts(Part(file) for file in removed.files)
    ready = added.with_parts(
        part for part in added.parts.values() if part.mask is None and planner.period(part.file) is not None
    )
    # An arriving file's dead rows must not come into the table, nor a second time.
    ready = ready - ready.under_vectors() if set(added.schema) <= set(schema) else added.none()
    parts = [part for part in removed.parts.values() if part.mask is not None]
    if planner.vectors and parts and only_adds_columns(snapshot.schema, schema):
        with snapshot.storage.reaching():
            rest = _by_vectors(touched - removed, planner.staging)
            marked = _by_vectors(removed.with_parts(parts), planner.staging)
        add = [*rest, *ready.files, *rewritten(added - ready, schema, planner)]
        return ChangeSet(snapshot, plan, schema, add, touched.files, marked=marked)
    weight = sum(part.rows * (part.file.size // part.file.rows + 8 * len(schema)) for part in parts)
    staying = replace(touched - removed, skipped=[] if weight <= _MOST_BYTES_HELD else None)
    add = [*rewritten(staying, schema, planner), *ready.files, *rewritten(added - ready, schema, planner)]
    return ChangeSet(snapshot, plan, schema, add, touched.files, staying.skipped or [])


def _by_vectors(rows: RowSet, staging: Folder) -> list[DataFile]:
    """The same rows as whole files, each under a new vector."""
    masks = []
    for file, mask in rows.parts.values():
        with readable(file):
            masks.append((whole_file(file), stored_mask(rows.filesystem, file, mask)))
    return narrowed(masks, staging)


def rewritten(rows: RowSet, schema: pa.Schema, planner: Planner) -> list[DataFile]:
    """Writes the rows again. A large file stays one, to keep its range of keys narrow, and small ones are merged."""
    rows, staging = replace(rows, schema=schema, threads=False), planner.staging
    periods: dict[tuple[int, ...] | None, list[Part]] = defaultdict(list)
    large: list[Part] = []
    for part in rows.parts.values():
        period = planner.period(part.file)
        (periods[period] if period is None or is_small(part.file, part.rows) else large).append(part)

    def stream(parts: list[Part]) -> Stream:
        return counted(rows.with_parts(parts).stream(), planner.runtime.cancellation)

    files = list(map_ahead(lambda part: write_file(stream([part]), staging), large))
    for period, parts in periods.items():
        if planner.partitioning and period is None:
            files += _write_partitioned(rows.with_parts(parts), planner.partitioning, staging, planner.runtime)
        else:
            files += write_files(stream(parts), staging)
    return files


def checked_partitioning(partitioning: Partitioning, schema: pa.Schema) -> Partitioning:
    """Raises unless its column holds dates. Gives it with that column's name as the table spells it."""
    field = schema.field(require_column(partitioning.column, schema.names, "partition_column"))
    if not is_time(field.type):
        raise DataError(
            _("the partition column {column} is {type}, not a date.", column=field.name, type=type_name(field.type)),
            _("Name a date in the table's partition_column, or set PartitionType to NONE."),
        )
    return Partitioning(field.name, partitioning.period)


def _write_partitioned(rows: RowSet, partitioning: Partitioning, folder: Folder, runtime: Runtime) -> list[DataFile]:
    """Keeps each file within one day, month or year.

    The files' statistics then tell any engine which to skip, so the table needs no extra column and no folders.
    DuckDB sorts the rows, so that in any order they take bounded memory and one open file.
    """
    schema, partitioning = rows.schema, checked_partitioning(partitioning, rows.schema)
    columns = ", ".join(f"c{place}" for place in range(len(schema)))
    period = f"date_trunc('{partitioning.period}', c{schema.names.index(partitioning.column)}::TIMESTAMP)"
    with runtime.duckdb() as duck:
        duck.attach("a", rows.numbered(schema.names))
        ordered = duck.stream(f"SELECT coalesce(epoch({period}), 0.5), {columns} FROM a ORDER BY 1, f, r")
        files = []
        for _period, batches in by_first_column(ordered):
            own = (batch.remove_column(0).rename_columns(schema.names).cast(schema) for batch in batches)
            files += write_files(Stream(schema, own), folder)
        return files


def _day(value: date, zone: tzinfo) -> tuple[int, ...]:
    if isinstance(value, datetime) and value.tzinfo and 1 < value.year < 9999:
        value = value.astimezone(zone)
    return value.year, value.month, value.day
