"""Compaction: merges a table's small files and drops dead rows, and changes no row."""

from collections import defaultdict

from comporta.api.files import AGENT_ID, FLOW_ID, RUN_ID, DataFile
from comporta.api.records import Counts
from comporta.columnar.parquet import is_small
from comporta.warehouse.changes import ChangeSet, Plan, Planner, rewritten
from comporta.warehouse.rowset import Part, RowSet
from comporta.warehouse.vectors import dead_rows

SMALL_FILES = 12
"""A run merges a writer's small files when there are this many."""
_FEWEST_DEAD = 1000
"""Fewer cost a reader less than the file itself does."""


def worn(rows: RowSet) -> RowSet:
    """The files of which a quarter or more is dead under a vector."""
    return rows.in_files(lambda file: dead_rows(file) >= max(_FEWEST_DEAD, file.rows / 3))


def crowded(rows: RowSet, at_least: int, planner: Planner) -> list[list[DataFile]]:
    """Small files, in groups of one writer and period, so that statistics still tell those apart."""
    groups: dict[object, list[DataFile]] = defaultdict(list)
    for file in filter(is_small, rows.files):
        groups[file.bounds(FLOW_ID), file.bounds(AGENT_ID), planner.period(file)].append(file)
    return [files for files in groups.values() if len(files) >= at_least]


def plan_compaction(planner: Planner, at_least: int, divide: bool, also: RowSet | None = None) -> ChangeSet:
    """Merges crowded files, whose rows and stamps stay, and writes the files of `also` again.

    With `divide`, files are also cut into partitions.
    """
    snapshot = planner.snapshot
    add, remove = [], []
    # Files from before the table was partitioned as it is now.
    astray = snapshot.rows.in_files(lambda file: divide and planner.period(file) is None)
    groups = [astray.files, *crowded(snapshot.rows - astray, at_least, planner)]
    taken = {file.path for files in groups for file in files}
    groups += [[file] for file in (also.files if also else ()) if file.path not in taken]
    for files in filter(None, groups):
        oldest_first = sorted(files, key=lambda file: file.bounds(RUN_ID).low or 0)
        add += rewritten(snapshot.rows.with_parts(map(Part, oldest_first)), snapshot.schema, planner)
        remove += files
    none = snapshot.rows.none()
    return ChangeSet(snapshot, Plan(snapshot.schema, none, none, Counts()), snapshot.schema, add, remove)
