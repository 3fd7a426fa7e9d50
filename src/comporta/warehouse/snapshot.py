"""One version of a table."""

from dataclasses import dataclass

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError
from pyarrow import fs

from comporta.model.errors import ComportaError, NotFoundError
from comporta.model.i18n import _
from comporta.warehouse.bucket import StoreError, is_of_store, without_keys
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.stats import logged_files
from comporta.warehouse.storage import CLAIM, Storage


@dataclass(frozen=True)
class Snapshot:
    storage: Storage
    table: int
    delta: DeltaTable | None
    """None before the first load."""
    version: int | None
    rows: RowSet

    @property
    def schema(self) -> pa.Schema:
        return self.rows.schema


def open_delta(storage: Storage, table: int) -> DeltaTable | None:
    """None only if the table surely is not there."""
    storage.confirm()
    log = f"{storage.table_path(table)}/_delta_log"
    if storage.is_local and storage.filesystem.get_file_info(log).type == fs.FileType.NotFound:
        return None
    try:
        return _load(storage, table, None)
    except TableNotFoundError:
        _confirm_absent(storage)
        return None
    except DeltaError as error:
        raise ComportaError(
            _("the log of table:{id} cannot be read: {error}", id=table, error=without_keys(error)),
            _("Restore the folder {path} from a backup.", path=storage.location(table)),
        ) from None


def _load(storage: Storage, table: int, version: int | None) -> DeltaTable:
    try:
        return DeltaTable(storage.table_uri(table), version, storage.delta_options)
    except (OSError, DeltaError) as error:
        if storage.bucket and is_of_store(error):
            raise storage.bucket.failure(error) from None
        raise


def _confirm_absent(storage: Storage) -> None:
    """Delta Lake must be looking where Arrow found the marker."""
    with storage.reaching():
        if storage.bucket and not DeltaTable.is_deltatable(f"{storage.uri}/{CLAIM}", storage.delta_options):
            raise StoreError(
                _("the two S3 clients in Comporta do not see the same {uri}.", uri=storage.uri),
                _("Name the store in AWS_ENDPOINT_URL, and not in a profile."),
            )


def open_snapshot(storage: Storage, table: int) -> Snapshot:
    return _snapshot(storage, table, open_delta(storage, table))


def earlier_snapshot(now: Snapshot, version: int, whole: bool = True) -> Snapshot:
    """Before version 0 there was no table. `whole` asks that all its files be there still."""
    storage, table = now.storage, now.table
    try:
        then = _snapshot(storage, table, _load(storage, table, version) if version >= 0 else None)
    except DeltaError:
        raise no_longer_kept(table) from None
    if whole and not all(found.is_file for found in storage.each(storage.filesystem.get_file_info, then.rows.parts)):
        raise no_longer_kept(table)
    return then


def no_longer_kept(table: int) -> NotFoundError:
    return NotFoundError(
        _("table:{id} no longer keeps its rows from then.", id=table), _("A table keeps them for its retention.")
    )


def _snapshot(storage: Storage, table: int, delta: DeltaTable | None) -> Snapshot:
    if delta is None:
        return Snapshot(storage, table, None, None, RowSet.of(storage.filesystem, pa.schema([]), []))
    files = logged_files(pa.table(delta.get_add_actions()), storage.table_path(table))
    foreign = set(delta.protocol().reader_features or ()) & {"deletionVectors", "columnMapping"}
    if foreign or any(file.rows is None for file in files):
        raise ComportaError(
            _("another program has written to table:{id} in a way that Comporta cannot read.", id=table),
            _("Restore the folder {path} from a backup.", path=storage.location(table)),
        )
    schema = pa.schema([(field.name, field.type) for field in pa.schema(delta.schema().to_arrow())])
    return Snapshot(storage, table, delta, delta.version(), RowSet.of(storage.filesystem, schema, files))
