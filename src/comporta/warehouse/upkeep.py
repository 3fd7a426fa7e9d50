"""Keeps a table quick and small: merges small files, and deletes what nothing can ask for any more."""

import json
import re
from collections import defaultdict
from datetime import datetime
from itertools import takewhile
from urllib.parse import unquote

from pyarrow import fs

from comporta.api.files import AGENT_ID, FLOW_ID, RUN_ID, DataFile
from comporta.columnar.parquet import is_small
from comporta.warehouse.changes import ChangeSet, Planner, no_plan, rewritten
from comporta.warehouse.history import commits
from comporta.warehouse.log import entry_path
from comporta.warehouse.rowset import Part, RowSet
from comporta.warehouse.snapshot import Snapshot

SMALL_FILES = 12
"""A run merges a writer's small files when there are this many."""


def crowded(rows: RowSet, at_least: int, planner: Planner) -> list[list[DataFile]]:
    """Small files, in groups of one writer and period, so that statistics still tell those apart."""
    groups: dict[object, list[DataFile]] = defaultdict(list)
    for file in filter(is_small, rows.files):
        groups[file.bounds(FLOW_ID), file.bounds(AGENT_ID), planner.period(file)].append(file)
    return [files for files in groups.values() if len(files) >= at_least]


def compaction(planner: Planner, at_least: int, divide: bool) -> ChangeSet:
    """Changes no row, and no stamp."""
    snapshot = planner.snapshot
    add, remove = [], []
    # Files from before the table was partitioned as it is now.
    astray = snapshot.rows.in_files(lambda file: divide and planner.period(file) is None)
    for files in filter(None, [astray.files, *crowded(snapshot.rows - astray, at_least, planner)]):
        oldest_first = sorted(files, key=lambda file: file.bounds(RUN_ID).low or 0)
        add += rewritten(snapshot.rows.with_parts(map(Part, oldest_first)), snapshot.schema, planner)
        remove += files
    return ChangeSet(snapshot, no_plan(snapshot), snapshot.schema, add, remove)


def vacuum(snapshot: Snapshot, horizon: datetime) -> tuple[int, int]:
    """Delete the data and log files that no version since `horizon` needs. Gives their count and their bytes.

    Delta Lake's own vacuum goes by tombstones, which expire on a clock of their own.
    """
    storage = snapshot.storage
    filesystem, folder = storage.filesystem, storage.table_path(snapshot.table)
    recent = [commit.version for commit in takewhile(lambda commit: commit.at > horizon, commits(snapshot))]

    def removed_by(version: int) -> list[str]:
        with filesystem.open_input_stream(entry_path(storage, snapshot.table, version)) as entry:
            actions = [json.loads(line) for line in entry.read().splitlines() if line.strip()]
        return [f"{folder}/{unquote(action['remove']['path'])}" for action in actions if "remove" in action]

    needed = set(snapshot.rows.parts).union(*storage.each(removed_by, recent))
    unneeded = [
        found
        for found in filesystem.get_file_info(fs.FileSelector(folder, allow_not_found=True))
        if found.extension == "parquet" and found.path not in needed and found.mtime_ns < horizon.timestamp() * 1e9
    ]
    storage.each(filesystem.delete_file, [found.path for found in unneeded])
    # In order, so that the log never has a gap.
    for found in _old_log(filesystem, f"{folder}/_delta_log", (snapshot.version or 0) - len(recent)):
        filesystem.delete_file(found.path)
        unneeded.append(found)
    return len(unneeded), sum(found.size for found in unneeded)


def _old_log(filesystem: fs.FileSystem, log: str, oldest_needed: int) -> list[fs.FileInfo]:
    """What lies before the last checkpoint from which that version opens, the oldest first."""
    listed = filesystem.get_file_info(fs.FileSelector(log, allow_not_found=True))
    numbered = sorted(
        (found for found in listed if re.match(r"\d{20}\.", found.base_name)), key=lambda found: found.path
    )
    checkpoints = [int(found.base_name[:20]) for found in numbered if found.base_name[20:] == ".checkpoint.parquet"]
    start = max((version for version in checkpoints if version <= oldest_needed), default=0)
    return [found for found in numbered if int(found.base_name[:20]) < start]
