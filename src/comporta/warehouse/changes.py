"""A change set: what one commit adds to a table and takes from it."""

from dataclasses import dataclass
from itertools import takewhile

import pyarrow as pa

from comporta.api.files import DataFile, Folder
from comporta.api.records import Counts, RunWarning
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream
from comporta.columnar.workbench import Workbench
from comporta.warehouse.rowset import Part, RowSet
from comporta.warehouse.snapshot import Snapshot


@dataclass(frozen=True)
class Planner:
    """What any plan works with."""

    snapshot: Snapshot
    bench: Workbench
    staging: Folder


@dataclass(frozen=True)
class ChangeSet:
    snapshot: Snapshot
    schema: pa.Schema
    add: list[DataFile]
    """Still in the staging folder."""
    remove: list[DataFile]
    counts: Counts
    warnings: list[RunWarning]

    @property
    def is_empty(self) -> bool:
        """A first load is never empty: it makes the table."""
        return not (self.add or self.remove) and self.snapshot.delta is not None

    @property
    def rows_after(self) -> int:
        return len(self.snapshot.rows) + sum(file.rows for file in self.add) - sum(file.rows for file in self.remove)


def only_adds_columns(before: pa.Schema, after: pa.Schema) -> bool:
    return list(after)[: len(before)] == list(before)


def change_set(
    planner: Planner, schema: pa.Schema, removed: RowSet, added: RowSet, counts: Counts, warnings: list[RunWarning]
) -> ChangeSet:
    """From rows to files. Only a file that loses a row is written again, unless a column's type changes.

    `added` is read as its files were written.
    """
    snapshot = planner.snapshot
    if not (removed or added) and snapshot.delta is not None:
        return ChangeSet(snapshot, snapshot.schema, [], [], counts, warnings)
    touched = snapshot.rows
    if only_adds_columns(snapshot.schema, schema):
        touched = touched.with_parts(Part(file) for file in removed.files)
    ready = added.with_parts(part for part in added.parts.values() if part.mask is None)
    if not set(added.schema) <= set(schema):
        ready = added.none()
    add = [*_rewritten(touched - removed, schema, planner), *ready.files, *_rewritten(added - ready, schema, planner)]
    return ChangeSet(snapshot, schema, add, touched.files, counts, warnings)


def _rewritten(rows: RowSet, schema: pa.Schema, planner: Planner) -> list[DataFile]:
    cancellation = planner.bench.cancellation
    batches = takewhile(lambda _batch: not cancellation.requested, rows.read_as(schema).stream().batches)
    files = write_files(Stream(schema, batches), planner.staging)
    cancellation.check()
    return files
