"""A change set: what one commit adds to a table and takes from it."""

from dataclasses import dataclass, field
from itertools import takewhile

import pyarrow as pa

from comporta.api.files import DataFile, Folder
from comporta.api.records import Counts, RunWarning
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream
from comporta.columnar.workbench import Workbench
from comporta.model.sinks import Partitioning
from comporta.warehouse.partitions import fitted, period_of, write_partitioned
from comporta.warehouse.rowset import Part, RowSet
from comporta.warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Planner:
    """What any plan works with."""

    snapshot: Snapshot
    bench: Workbench
    staging: Folder
    partitioning: Partitioning | None = None

    def period(self, file: DataFile) -> tuple[int, ...] | None:
        """None for a file that breaks the table's partitioning."""
        return period_of(file, self.partitioning, self.bench.zone) if self.partitioning else ()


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
        return ChangeSet(snapshot, plan, snapshot.schema, [], [])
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
    cancellation = planner.bench.cancellation
    if planner.partitioning and rows:
        periods = {planner.period(file) for file in rows.files}
        if len(periods) > 1 or None in periods:
            partitioning = fitted(planner.partitioning, schema)
            return write_partitioned(rows.read_as(schema), partitioning, planner.staging, planner.bench)
    batches = takewhile(lambda _batch: not cancellation.requested, rows.read_as(schema).stream().batches)
    files = write_files(Stream(schema, batches), planner.staging)
    cancellation.check()
    return files
