"""The one commit: a compare-and-swap against the snapshot that the change was planned on."""

import json
import time
from contextlib import suppress
from itertools import accumulate
from typing import Any

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, PostCommitHookProperties, Schema, TableFeatures
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions

from comporta.api.files import DataFile, Folder
from comporta.api.stores import InDoubtError, StoreError
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream
from comporta.columnar.types import WALL_TIME
from comporta.model.disk import patiently
from comporta.model.errors import ComportaError, DiskFullError, is_disk_full
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.warehouse.bucket import is_unanswered, without_keys
from comporta.warehouse.changes import ChangeSet, only_adds_columns
from comporta.warehouse.entries import CHANGES, FOLDER, Kept
from comporta.warehouse.format import MARK, logged_schema
from comporta.warehouse.history import NOTE, UNDONE, committed_version
from comporta.warehouse.snapshot import Snapshot, StaleSnapshotError, entry_path, open_delta
from comporta.warehouse.stats import delta_stats
from comporta.warehouse.vector_log import allows_vectors, file_action, table_actions
from comporta.warehouse.vectors import split, stored_paths

_CHECKPOINT_EVERY = 20
# Hooks could fail after the commit has landed.
_NO_HOOKS = PostCommitHookProperties(create_checkpoint=False, cleanup_expired_logs=False)
_SETTINGS = {"delta.dataSkippingNumIndexedCols": "-1", "delta.enableExpiredLogCleanup": "false"}


def commit(change: ChangeSet, token: str, note: dict[str, Any]) -> int:
    """Commits, and gives the new version. `token` goes into the log, where it proves that this commit landed."""
    snapshot = change.snapshot
    storage, table = snapshot.storage, snapshot.table
    folder = storage.table_path(table)
    # The swap compares versions only, so it would also commit onto a table that was deleted or made anew.
    current = open_delta(storage, table)
    if _identity(current) != _identity(snapshot.delta) or (current and current.version() != snapshot.version):
        raise _stale(snapshot)
    # An undo adds files that are in the table's folder already, and so does a vector.
    brought = (path for file in (*change.add, *change.marked) for path in stored_paths(file.path))
    moves = {path: final for path in brought if (final := f"{folder}/{_name(path)}") != path}
    changes, copied = _changed_rows(change)
    moves |= {file.path: f"{folder}/{FOLDER}/{_name(file.path)}" for file in copied}
    folders = [f"{folder}/{FOLDER}", folder] if copied else [folder]
    if storage.is_local:
        storage.filesystem.create_dir(folders[0])
    # S3 has no move. The staged files go later, all in one request.
    bring = storage.filesystem.move if storage.is_local else storage.filesystem.copy_file
    storage.each(lambda move: patiently(bring, *move), moves.items())
    storage.sync([*moves.values(), *folders, storage.root])
    if change.plan.undone is not None:
        note = {**note, UNDONE: change.plan.undone}
    try:
        counts = change.plan.counts.model_dump(include={"inserted", "updated", "deleted"})
        version = _write(change, {NOTE: {"token": token, **note, **counts, "rows": len(change.result), **changes}})
    except Exception as error:
        try:
            version = _after_failure(snapshot, token, moves, error)
        except StoreError:
            raise _in_doubt(snapshot, error) from None
    log = f"{folder}/_delta_log"
    first = 0 if snapshot.version is None else snapshot.version + 1
    storage.sync([*(f"{log}/{each:020}.json" for each in range(first, version + 1)), log, folder])
    if snapshot.delta and (change.ends_vectors or version // _CHECKPOINT_EVERY > (first - 1) // _CHECKPOINT_EVERY):
        # A checkpoint only makes the table quicker to open, and spares plain readers the entries that had vectors.
        with suppress(DeltaError, OSError):
            snapshot.delta.load_as_version(version)
            snapshot.delta.create_checkpoint()
            storage.sync([f"{log}/{version:020}.checkpoint.parquet", f"{log}/_last_checkpoint", log])
    return version


def _changed_rows(change: ChangeSet) -> tuple[dict[str, Any], list[DataFile]]:
    """The note's part that names the rows that leave and enter, and the files that were staged to hold some of them.

    Only rows that leave a part of a file are copied, unless a vector names them. The table's own files keep the others.
    """
    snapshot, removed = change.snapshot, change.plan.removed
    if snapshot.delta and not only_adds_columns(snapshot.schema, change.schema):
        # Every file is replaced, and the log names them all.
        return {}, []
    parts = snapshot.rows.with_parts(part for part in removed.parts.values() if part.mask is not None)
    copied: list[DataFile] = []
    if parts and not change.marked:
        # Beside the rest of those files, which was written again.
        staging = Folder(snapshot.storage.filesystem, change.add[0].path.rpartition("/")[0], lambda _file: None)
        at_hand = sum(map(len, change.leaving)) == len(parts)
        with snapshot.storage.reaching():
            copied = write_files(Stream(change.schema, iter(change.leaving)) if at_hand else parts.stream(), staging)
    left = [
        *(Kept(_name(file.path), file.size, file.rows) for file in (*(removed - parts).files, *change.marked)),
        *(Kept(f"{FOLDER}/{_name(file.path)}", file.size, file.rows) for file in copied),
    ]
    # The files of the rows that enter come after those of the rows that stay.
    staying = sum(file.rows for file in change.remove) - len(removed)
    ends = accumulate(file.rows for file in change.add)
    new = [file for file, end in zip(change.add, ends, strict=True) if end > staying]
    assert sum(file.rows for file in new) == len(change.plan.added)
    entered = [Kept(_name(file.path), file.size, file.rows) for file in new]
    return {CHANGES: {"left": [*map(list, left)], "entered": [*map(list, entered)]}}, copied


def _after_failure(snapshot: Snapshot, token: str, moves: dict[str, str], error: Exception) -> int:
    """Gives the new version if the commit landed despite the error, and otherwise raises."""
    storage = snapshot.storage
    # First, or a commit that lands late could pass for another writer's.
    overtaken = _identity(open_delta(storage, snapshot.table)) != _identity(snapshot.delta)
    if (landed := committed_version(storage, snapshot.table, token, snapshot.version)) is not None:
        return landed
    # Copies on S3 are left to the vacuum: a request that got no answer may yet land, and name them.
    for staged, final in moves.items() if storage.is_local else ():
        patiently(storage.filesystem.move, final, staged)
    if overtaken:
        raise _stale(snapshot) from error
    if storage.bucket and is_unanswered(error):
        raise _in_doubt(snapshot, error) from None
    if storage.is_local and is_disk_full(error):
        raise DiskFullError(storage.table_path(snapshot.table)) from None
    cause = _("the commit to table:{id} failed: {error}", id=snapshot.table, error=without_keys(error))
    advice = _("Check the disk's free space and the folder's permissions, then try again.")
    raise ComportaError(cause, storage.bucket.failure(error).advice if storage.bucket else advice) from None


def _in_doubt(snapshot: Snapshot, error: Exception) -> InDoubtError:
    facts = {"id": snapshot.table, "error": without_keys(error)}
    return InDoubtError(
        _("the store failed during the commit to table:{id}, which may have landed or not: {error}", **facts),
        advise(
            _("Once the store is back, see: comporta table history table:{id}", id=snapshot.table),
            _("Once the store is back, the table's history tells."),
            "history",
            ("table", snapshot.table),
        ),
    )


def _identity(delta: DeltaTable | None) -> tuple[object, int] | None:
    return (delta.metadata().id, delta.version()) if delta else None


def _stale(snapshot: Snapshot) -> StaleSnapshotError:
    return StaleSnapshotError(
        _("another program keeps writing to table:{id}.", id=snapshot.table), _("Stop it, then run again.")
    )


def _name(path: str) -> str:
    """What a file is called once it is in the table's folder."""
    parquet, vector = split(path)
    name = parquet.rpartition("/")[2]
    return vector._replace(staged_in=None).over(name) if vector else name


def _write(change: ChangeSet, metadata: dict[str, Any]) -> int:
    snapshot, now = change.snapshot, time.time_ns() // 1_000_000
    # Readers that follow the table's changes may skip a commit that only moves rows between files.
    changes_rows = bool(change.plan.added or change.plan.removed or change.plan.counts.updated or change.relabels)
    if change.marked or allows_vectors(snapshot.delta):
        return _write_with_vectors(change, metadata, now, changes_rows)
    adds = [
        AddAction(_name(file.path), file.size, {}, now, changes_rows, delta_stats(file, change.in_utc))
        for file in change.add
    ]
    after = logged_schema(change.schema, change.in_utc)
    schema = Schema.from_arrow(after)
    delta = snapshot.delta
    if delta is None:
        uri = snapshot.storage.table_uri(snapshot.table)
        options = snapshot.storage.delta_options
        create_table_with_add_actions(
            uri, schema, adds, description=MARK, configuration=_SETTINGS, storage_options=options, **_swap(metadata)
        )
        return 0
    appends = only_adds_columns(snapshot.schema, change.schema) and not change.relabels
    _prepare_schema(delta, after, list(after)[len(snapshot.schema) :] if appends else [])
    planned_on = delta.version()
    if appends:
        prefix = len(snapshot.storage.table_path(snapshot.table)) + 1
        removes = [RemoveAction(file.path[prefix:], changes_rows, now, file.size, {}) for file in change.remove]
        delta.create_write_transaction([*adds, *removes], "append", schema, **_swap(metadata))
    else:
        delta.create_write_transaction([*adds], "overwrite", schema, **_swap(metadata))
    return planned_on + 1


def _write_with_vectors(change: ChangeSet, metadata: dict[str, Any], now: int, changes_rows: bool) -> int:
    """Writes the log's entry itself, since Delta Lake's actions have no field for a vector."""
    snapshot, after = change.snapshot, logged_schema(change.schema, change.in_utc)
    assert snapshot.delta
    assert snapshot.version is not None
    result = change.result
    assert len({split(path)[0] for path in result.parts}) == len(result.parts)
    assert not (change.ends_vectors and result.under_vectors())
    appends = only_adds_columns(snapshot.schema, change.schema) and not change.relabels
    asked = {"mode": "Append" if appends else "Overwrite"}
    info = {"timestamp": now, "operation": "WRITE", "operationParameters": asked, "readVersion": snapshot.version}
    schema, version = Schema.from_arrow(after).to_json(), snapshot.version + 1
    removal = {"dataChange": changes_rows, "deletionTimestamp": now, "extendedFileMetadata": True}
    addition = {"dataChange": changes_rows, "modificationTime": now}
    actions = [
        {"commitInfo": {**info, "isBlindAppend": False, **metadata}},
        *table_actions(snapshot.delta, schema, not change.ends_vectors, WALL_TIME in after.types),
        *({"remove": file_action(file, **removal)} for file in (change.remove if appends else snapshot.rows.files)),
        *({"add": file_action(file, **addition, stats=delta_stats(file, change.in_utc))} for file in change.add),
    ]
    content = "\n".join(json.dumps(action, separators=(",", ":")) for action in actions)
    snapshot.storage.put_new(entry_path(snapshot.storage, snapshot.table, version), content.encode())
    return version


def _prepare_schema(delta: DeltaTable, after: pa.Schema, new: list[pa.Field]) -> None:
    """Commits that change no row: an append cannot bring columns, nor an overwrite a new table feature."""
    if WALL_TIME in after.types and "timestampNtz" not in (delta.protocol().reader_features or ()):
        delta.alter.add_feature(TableFeatures.TimestampWithoutTimezone, True, **_swap({NOTE: {"action": "schema"}}))
    if new:
        delta.alter.add_columns(Schema.from_arrow(pa.schema(new)).fields, **_swap({NOTE: {"action": "schema"}}))


def _swap(metadata: dict[str, Any]) -> dict[str, Any]:
    # With retries, two writers could both add one key.
    properties = CommitProperties(custom_metadata=metadata, max_commit_retries=0)
    return {"commit_properties": properties, "post_commithook_properties": _NO_HOOKS}
