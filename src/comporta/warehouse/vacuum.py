"""Deletes the files of a table that nothing can ask for any more."""

import json
import re
from datetime import datetime
from itertools import takewhile
from urllib.parse import unquote

from pyarrow import fs

from comporta.warehouse.history import commits
from comporta.warehouse.snapshot import Snapshot, entry_path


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
