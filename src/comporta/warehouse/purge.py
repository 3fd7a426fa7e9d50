"""Removes rows from all that a table keeps of its earlier versions."""

import json
import uuid
from collections.abc import Callable, Container
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from comporta.api.files import Folder
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import find_column
from comporta.model.disk import patiently
from comporta.model.errors import NotFoundError
from comporta.warehouse.entries import CHANGES, FOLDER, Entry, Kept, read_entries
from comporta.warehouse.footers import Footer
from comporta.warehouse.history import NOTE
from comporta.warehouse.journal import kept_rows, name_in
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.snapshot import Snapshot, entry_path
from comporta.warehouse.vacuum import entries_since, listed, vacuum
from comporta.warehouse.vectors import split

Pick = Callable[[RowSet], RowSet]
"""Gives those of one file's rows that must go. They have today's columns, in the types that the file has."""


def hiding(rows: RowSet, pick: Pick) -> RowSet:
    """The files that hold a picked row under their deletion vector."""
    holding = pick(rows.dead()).parts
    return rows.in_files(lambda file: split(file.path)[0] in holding)


def purge(now: Snapshot, pick: Pick, horizon: datetime, staging: Folder) -> int:
    """Removes the picked rows from the changes since `horizon`, deletes replaced files, and clears the log of them.

    The caller holds the table, and has committed the removal of its live rows and the rewrite of the files that are
    `hiding` any. Gives the number of stored rows removed.
    A kill leaves each entry of the log old or new, and the files of both, so running it again finishes the work.
    """
    if now.delta is None:
        return 0
    live = {name_in(now, file) for file in now.rows.files}
    recent = entries_since(now, horizon)
    files = {file.name: file for entry in recent for file in (*entry.left, *entry.entered) if file.name not in live}
    # Dead rows count too: a Parquet file that holds a picked one must go, under whatever vector it is named.
    stored = {(name := split(file.name)[0]): Kept(name, file.size) for file in files.values()}
    holding = {name for name, file in stored.items() if _holds(now, file, pick)}
    found = {name: _without(now, file, pick, staging) for name, file in files.items() if split(name)[0] in holding}
    for entry in recent:
        sides = {"left": entry.left, "entered": entry.entered}
        if any(file.name in found for side in sides.values() for file in side):
            changes = {
                name: [new for file in side for new in (found[file.name][1] if file.name in found else [file])]
                for name, side in sides.items()
            }
            note = entry.info.setdefault(NOTE, {"action": entry.info.get("operation", "")})
            note[CHANGES] = {**changes, "erased": True}
            _save(now, entry, staging)
    # Ahead of this machine's clock, since the store's may be.
    soon = datetime.now(UTC) + timedelta(days=1)
    vacuum(now, horizon, soon, strays=soon, surely=True)
    _clear_statistics(now, {split(name)[0] for name in live}, staging)
    # Whoever has the log open knows it by its last entry, and must open it anew.
    for last in read_entries(now, [now.version or 0]):
        last.info["purgedAt"] = datetime.now(UTC).isoformat()
        _save(now, last, staging)
    return sum(count for count, _rest in found.values())


def _rows(now: Snapshot, file: Kept) -> tuple[RowSet, pa.Schema]:
    """The file's rows as `Pick` takes them, and the schema that it was written with."""
    rows = kept_rows(now, [file], now.schema)
    written = Footer(now.storage.filesystem, f"{now.storage.table_path(now.table)}/{split(file.name)[0]}").schema
    added = [field for field in now.schema if find_column(field.name, written.names) is None]
    return rows.read_as(pa.schema([*written, *added])), written


def _holds(now: Snapshot, file: Kept, pick: Pick) -> bool:
    try:
        return bool(pick(_rows(now, file)[0]))
    except NotFoundError:
        return False


def _without(now: Snapshot, file: Kept, pick: Pick, staging: Folder) -> tuple[int, list[Kept]]:
    """How many of the file's rows go, and new files with the rest."""
    rows, written = _rows(now, file)
    folder, gone, rest = now.storage.table_path(now.table), pick(rows), []
    for each in write_files((rows - gone).read_as(written).stream(), staging):
        rest.append(Kept(f"{FOLDER}/{each.path.rpartition('/')[2]}", each.size, each.rows))
        _place(now, each.path, f"{folder}/{rest[-1].name}")
    return len(gone), rest


def _clear_statistics(now: Snapshot, live: Container[str], staging: Folder) -> None:
    """The least and greatest values of files that are no longer the table's may be those of the rows."""
    log = listed(now, "_delta_log")
    versions = [int(name[:20]) for found in log if (name := found.base_name)[20:] == ".json" and name[:20].isdigit()]
    for entry in read_entries(now, versions):
        if sum(_cleared(action, live) for action in (*entry.all("add"), *entry.all("remove"))):
            _save(now, entry, staging)
    for found in log:
        if ".checkpoint." in found.base_name and found.extension == "parquet":
            _clear_checkpoint(now, found.path, live, staging)
        # What a writer that was killed had not yet put in place.
        elif "#" in found.base_name or found.extension == "tmp":
            patiently(now.storage.filesystem.delete_file, found.path)


def _clear_checkpoint(now: Snapshot, path: str, live: Container[str], staging: Folder) -> None:
    with now.storage.reaching(), now.storage.filesystem.open_input_file(path) as source:
        table = before = pq.ParquetFile(source).read()
    for kind in {"add", "remove"} & set(table.column_names):
        actions, field = table[kind].to_pylist(), table.schema.field(kind)
        if sum(_cleared(action, live) for action in actions if action):
            table = table.set_column(table.schema.get_field_index(kind), field, pa.array(actions, field.type))
    if table is not before:
        output = pa.BufferOutputStream()
        pq.write_table(table, output)
        _replace(now, path, output.getvalue().to_pybytes(), staging)


def _cleared(action: dict[str, Any], live: Container[str]) -> bool:
    """Takes the bounds out of a file's action, unless the file is live. Gives whether there were any."""
    stats = json.loads(action.get("stats") or "{}")
    if unquote(action["path"]) in live or not (stats.get("minValues") or action.get("stats_parsed")):
        return False
    action["stats"] = json.dumps({**stats, "minValues": {}, "maxValues": {}})
    action.pop("stats_parsed", None)
    return True


def _save(now: Snapshot, entry: Entry, staging: Folder) -> None:
    content = "\n".join(json.dumps(action, separators=(",", ":")) for action in entry.actions)
    _replace(now, entry_path(now.storage, now.table, entry.version), content.encode(), staging)


def _replace(now: Snapshot, path: str, content: bytes, staging: Folder) -> None:
    """Never in place: a kill would leave half a file, and a backup may be a link to this one."""
    staged = f"{staging.path}/{uuid.uuid4().hex}"
    with now.storage.reaching(), staging.filesystem.open_output_stream(staged) as file:
        file.write(content)
    _place(now, staged, path)


def _place(now: Snapshot, staged: str, path: str) -> None:
    storage, folder = now.storage, path.rpartition("/")[0]
    if storage.is_local:
        storage.filesystem.create_dir(folder)
    storage.sync([staged])
    with storage.reaching():
        patiently(storage.filesystem.move, staged, path)
    storage.sync([folder, storage.table_path(now.table)])
