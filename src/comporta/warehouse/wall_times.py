"""Stores a table's wall times as Delta Lake's `timestamp`, for readers that lack `timestamp_ntz`.

Such a column holds the same digits, labelled UTC in the log and in its files. A snapshot takes the label off again, so
plans and queries see a wall time.
"""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from comporta.api.files import Folder
from comporta.api.records import Counts
from comporta.columnar.types import WALL_TIME
from comporta.warehouse.changes import ChangeSet, Plan, only_adds_columns
from comporta.warehouse.footers import Footer
from comporta.warehouse.snapshot import Snapshot


def _chosen(schema: pa.Schema, as_timestamp: bool) -> frozenset[str]:
    return frozenset(field.name for field in schema if as_timestamp and field.type == WALL_TIME)


def must_relabel(snapshot: Snapshot, as_timestamp: bool) -> bool:
    """Whether the table's setting has changed since its columns were made."""
    return snapshot.rows.in_utc != _chosen(snapshot.schema, as_timestamp)


def plan_relabelling(snapshot: Snapshot) -> ChangeSet:
    """A compaction that replaces each file by its copy, which `as_stored` makes. None may have a vector."""
    files, none = snapshot.rows.files, snapshot.rows.none()
    plan = Plan(snapshot.schema, none, none, Counts())
    return ChangeSet(snapshot, plan, snapshot.schema, files, files, relabels=True)


def as_stored(change: ChangeSet, as_timestamp: bool, staging: Callable[[], Folder]) -> ChangeSet:
    """The change with its new files labelled as their columns are. A column keeps its label until all files go."""
    before = change.snapshot.rows
    in_utc = _chosen(change.schema, as_timestamp)
    if not change.relabels and only_adds_columns(before.schema, change.schema):
        in_utc = before.in_utc | in_utc.difference(before.schema.names)
    # An undo may bring back a file from when the setting was another.
    if not (in_utc or before.in_utc or any(isinstance(file.stats, Footer) for file in change.add)):
        return change
    from comporta.columnar.labels import relabelled

    storage, folder = change.snapshot.storage, staging()
    with storage.reaching():
        # A file that only gets a vector is the table's already.
        stays = len(change.marked)
        new = [relabelled(storage.filesystem, file, in_utc, folder, change.relabels) for file in change.add[stays:]]
    add = [*change.add[:stays], *new]
    return replace(change, add=add, in_utc=in_utc)
