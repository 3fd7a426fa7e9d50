"""A change set: what one commit adds to a table and takes from it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pyarrow as pa

from comporta.api.cancellation import Cancellation
from comporta.api.files import DataFile, Folder
from comporta.api.records import Counts, RunWarning
from comporta.columnar.ahead import map_ahead
from comporta.columnar.parquet import is_small, write_file, write_files
from comporta.columnar.runtime import Runtime
from comporta.columnar.stream import Stream
from comporta.model.sinks import Partitioning
from comporta.warehouse.partitions import fitted, period_of, write_partitioned
from comporta.warehouse.rowset import Part, RowSet
from comporta.warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Planner:
    """What any plan works with."""

    snapshot: Snapshot
    runtime: Runtime
    staging: Folder
    partitioning: Partitioning | None = None

    def period(self, file: DataFile) -> tuple[int, ...] | None:
        """None for a file that breaks the table's partitioning."""
        return period_of(file, self.partitioning, self.runtime.zone) if self.partitioning else ()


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
    """Read as its files were written."""
    counts: Counts
    warnings: list[RunWarning] = field(default_factory=list)
    reach: Reach | None = None


@dataclass(frozen=True)
class ChangeSet:
    """The same change in terms of files."""

    snapshot: Snapshot
    plan: Plan
    schema: pa.Schema
    add: list[DataFile]
    remove: list[DataFile]

    @property
    def is_empty(self) -> bool:
        """A first load is not empty even without rows: it makes the table."""
        return not (self.add or self.remove) and (self.snapshot.delta is not None or not self.schema.names)

    @property
    def result(self) -> RowSet:
        """The table's rows after the commit."""
        gone = {file.path for file in self.remove}
        files = [*(file for file in self.snapshot.rows.files if file.path not in gone), *self.add]
        return RowSet.of(self.snapshot.storage.filesystem, self.schema, files)


def only_adds_columns(before: pa.Schema, after: pa.Schema) -> bool:
    return list(after)[: len(before)] == list(before)


def no_plan(snapshot: Snapshot) -> Plan:
    return Plan(snapshot.schema, snapshot.rows.none(), snapshot.rows.none(), Counts())


def change_set(planner: Planner, plan: Plan) -> ChangeSet:
    """Only a file that loses a row is written again, unless a column's type changes."""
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
    if not set(added.schema) <= set(schema):
        ready = added.none()
    add = [*rewritten(touched - removed, schema, planner), *ready.files, *rewritten(added - ready, schema, planner)]
    return ChangeSet(snapshot, plan, schema, add, touched.files)


def rewritten(rows: RowSet, schema: pa.Schema, planner: Planner) -> list[DataFile]:
    """A file of some size gives one file, so that its range of keys stays narrow. Small ones of a period are merged."""
    rows, staging = replace(rows, schema=schema, threads=False), planner.staging
    periods: dict[tuple[int, ...] | None, list[Part]] = defaultdict(list)
    large: list[Part] = []
    for part in rows.parts.values():
        period = planner.period(part.file)
        (periods[period] if period is None or is_small(part.file, part.rows) else large).append(part)

    def stream(parts: list[Part]) -> Stream:
        return Stream(schema, _heeding(rows.with_parts(parts).stream().batches, planner.runtime.cancellation))

    files = list(map_ahead(lambda part: write_file(stream([part]), staging), large))
    for period, parts in periods.items():
        if planner.partitioning and period is None:
            partitioning = fitted(planner.partitioning, schema)
            files += write_partitioned(rows.with_parts(parts), partitioning, staging, planner.runtime)
        else:
            files += write_files(stream(parts), staging)
    return files


def _heeding(batches: Iterator[pa.RecordBatch], cancellation: Cancellation) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        cancellation.check()
        yield batch
