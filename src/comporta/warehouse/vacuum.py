"""Deletes the files of a table that nothing can ask for any more."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import compress, takewhile

from pyarrow import fs

from comporta.model.disk import patiently, unless_held
from comporta.warehouse.entries import FOLDER, Entry, Kept, read_entries
from comporta.warehouse.snapshot import Snapshot
from comporta.warehouse.vectors import stored_paths

_VERSIONS_BETWEEN_CHECKPOINTS = 100
"""Past the grace. Each checkpoint lists every file lately removed, so together they would outgrow the rows."""
_READ_AT_ONCE = 64


def vacuum(
    snapshot: Snapshot, horizon: datetime, grace: datetime, strays: datetime | None = None, surely: bool = False
) -> tuple[int, int]:
    """Deletes what no change since `horizon` and no version since `grace` needs. Gives the files' count and bytes.

    A file that no commit names goes if it is older than `strays`, by default the horizon, since a commit that got no
    answer may yet land. Delta Lake's own vacuum goes by tombstones, which expire on a clock of their own.
    One that another program holds is left for the next vacuum, unless it must `surely` go.
    """
    storage = snapshot.storage
    filesystem, folder = storage.filesystem, storage.table_path(snapshot.table)
    recent = entries_since(snapshot, horizon)
    fresh = [entry for entry in recent if _is_after(entry, grace)]

    def paths(files: Iterable[Kept]) -> set[str]:
        return {path for file in files for path in stored_paths(f"{folder}/{file.name}")}

    replaced = paths(file for entry in recent for file in entry.files("remove"))
    needed = {
        *(stored for path in snapshot.rows.parts for stored in stored_paths(path)),
        *paths(file for entry in fresh for file in entry.files("remove")),
        *paths(file for entry in recent for file in (*entry.left, *entry.entered)),
    }
    old = (strays or horizon).timestamp() * 1e9
    unneeded = [
        found
        for found in (*listed(snapshot, ""), *listed(snapshot, FOLDER))
        if found.extension in ("parquet", "bin") and found.path not in needed
        if found.path in replaced or found.mtime_ns < old
    ]

    def is_deleted(found: fs.FileInfo) -> bool:
        if not surely:
            return unless_held(filesystem.delete_file, found.path)
        patiently(filesystem.delete_file, found.path)
        return True

    deleted = list(compress(unneeded, storage.each(is_deleted, unneeded)))
    # In order, so that the log never has a gap.
    version = snapshot.version or 0
    log = listed(snapshot, "_delta_log")
    deleted += takewhile(is_deleted, _old_log(log, version - len(recent), version - len(fresh)))
    return len(deleted), sum(found.size for found in deleted)


def entries_since(snapshot: Snapshot, horizon: datetime) -> list[Entry]:
    """The entries of the commits after that time, the newest first."""
    found: list[Entry] = []
    for last in range(-1 if snapshot.version is None else snapshot.version, -1, -_READ_AT_ONCE):
        versions = range(last, max(last - _READ_AT_ONCE, -1), -1)
        entries = read_entries(snapshot, versions)
        for entry in entries:
            if not _is_after(entry, horizon):
                return found
            found.append(entry)
        if len(entries) < len(versions):
            break
    return found


def listed(snapshot: Snapshot, folder: str) -> list[fs.FileInfo]:
    """The files in a folder of the table's, in order of name."""
    path = f"{snapshot.storage.table_path(snapshot.table)}/{folder}".rstrip("/")
    with snapshot.storage.reaching():
        found = snapshot.storage.filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
    return sorted((each for each in found if each.is_file), key=lambda each: each.path)


def _is_after(entry: Entry, time: datetime) -> bool:
    return bool(entry.info.get("timestamp", 0) / 1000 > time.timestamp())


def _old_log(log: list[fs.FileInfo], oldest_needed: int, oldest_read: int) -> list[fs.FileInfo]:
    """What lies before the last checkpoint from which the oldest needed version opens, and most later checkpoints."""
    numbered = [(int(found.base_name[:20]), found) for found in log if re.match(r"\d{20}\.", found.base_name)]
    checkpoints = {version: found for version, found in numbered if found.base_name[20:] == ".checkpoint.parquet"}
    start, in_use = (
        max((version for version in checkpoints if version <= oldest), default=0)
        for oldest in (oldest_needed, oldest_read)
    )
    old, last = [found for version, found in numbered if version < start], start
    # The one before that in use stays for a reader who has just listed the log.
    for version in [version for version in checkpoints if start < version < in_use][:-1]:
        if version - last < _VERSIONS_BETWEEN_CHECKPOINTS:
            old.append(checkpoints[version])
        else:
            last = version
    return old
