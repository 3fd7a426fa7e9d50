"""One version of a table, read from its log. A store that fails is never taken for a table that is not there."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError
from pyarrow import fs

from comporta.api.stores import StoreError
from comporta.model.errors import ComportaError, NotFoundError
from comporta.model.i18n import _
from comporta.warehouse.bucket import is_of_store, without_keys
from comporta.warehouse.format import refuse_newer_format, table_schema
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.stats import logged_files
from comporta.warehouse.storage import CLAIM, Storage, lost_file
from comporta.warehouse.vector_log import ForeignVectorError, allows_vectors, with_vectors

_REMEMBERED = 4


class StaleSnapshotError(ComportaError):
    """The table changed after the plan was made. Nothing was committed, and the staged files are in place."""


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


def open_snapshot(storage: Storage, table: int) -> Snapshot:
    return _snapshot(storage, table, open_delta(storage, table))


def earlier_snapshot(now: Snapshot, version: int, whole: bool = True) -> Snapshot:
    """The table at that version, or no table before version 0. With `whole`, all its files must still be there."""
    storage, table = now.storage, now.table
    try:
        then = _snapshot(storage, table, load_delta(storage, table, version) if version >= 0 else None)
    except DeltaError:
        raise no_longer_kept(table) from None
    with storage.reaching():
        if whole and lost_file(storage.filesystem, then.rows.files):
            raise no_longer_kept(table)
    return then


def earlier_schema(now: Snapshot, version: int) -> pa.Schema:
    return now.schema if version == now.version else earlier_snapshot(now, version, whole=False).schema


def no_longer_kept(table: int) -> NotFoundError:
    return NotFoundError(
        _("table:{id} no longer keeps its rows from then.", id=table), _("A table keeps them for its retention.")
    )


def _snapshot(storage: Storage, table: int, delta: DeltaTable | None) -> Snapshot:
    if delta is None:
        return Snapshot(storage, table, None, None, RowSet.of(storage.filesystem, pa.schema([]), []))
    refuse_newer_format(table, delta)
    schema, in_utc = table_schema(delta)
    files = logged_files(pa.table(delta.get_add_actions()), storage.table_path(table), in_utc)
    if "columnMapping" in (delta.protocol().reader_features or ()) or any(file.rows is None for file in files):
        raise _foreign(storage, table)
    if allows_vectors(delta):
        try:
            files = with_vectors(files, storage, table, delta.version())
        except ForeignVectorError:
            raise _foreign(storage, table) from None
    rows = replace(RowSet.of(storage.filesystem, schema, files), in_utc=in_utc)
    return Snapshot(storage, table, delta, delta.version(), rows)


def _foreign(storage: Storage, table: int) -> ComportaError:
    return ComportaError(
        _("another program has written to table:{id} in a way that Comporta cannot read.", id=table),
        _("Restore the folder {path} from a backup.", path=storage.location(table)),
    )


def open_delta(storage: Storage, table: int) -> DeltaTable | None:
    """Opens the table's log. None only if the table surely is not there."""
    # A run asks for its table three times, and each opening reads the last checkpoint and every entry since.
    opened: dict[int, tuple[DeltaTable | None, int, Hashable]] = storage.opened
    delta, version, tag = opened.pop(table, (None, 0, None))
    if not (delta and delta.version() == version and is_newest(storage, table, version, tag)):
        if (delta := _opened_anew(storage, table)) is None:
            return None
        version = delta.version()
        tag = storage.tag(entry_path(storage, table, version))
        if tag is None and storage.bucket:
            raise _two_places(storage)
    opened[table] = delta, version, tag
    if len(opened) > _REMEMBERED:
        del opened[next(iter(opened))]
    return delta


def entry_path(storage: Storage, table: int, version: int) -> str:
    return f"{storage.table_path(table)}/_delta_log/{version:020}.json"


def load_delta(storage: Storage, table: int, version: int | None) -> DeltaTable:
    try:
        return DeltaTable(storage.table_uri(table), version, storage.delta_options)
    except (OSError, DeltaError) as error:
        if storage.bucket and is_of_store(error):
            raise storage.bucket.failure(error) from None
        raise


def _opened_anew(storage: Storage, table: int) -> DeltaTable | None:
    if storage.is_local:
        found = storage.filesystem.get_file_info(f"{storage.table_path(table)}/_delta_log")
        return None if found.type == fs.FileType.NotFound else _newest(storage, table)
    storage.confirm()
    if (delta := _newest(storage, table)) is None:
        with storage.reaching():
            if not DeltaTable.is_deltatable(f"{storage.uri}/{CLAIM}", storage.delta_options):
                raise _two_places(storage)
    return delta


def _newest(storage: Storage, table: int) -> DeltaTable | None:
    try:
        return load_delta(storage, table, None)
    except TableNotFoundError:
        return None
    except DeltaError as error:
        raise ComportaError(
            _("the log of table:{id} cannot be read: {error}", id=table, error=without_keys(error)),
            _("Restore the folder {path} from a backup.", path=storage.location(table)),
        ) from None


def is_newest(storage: Storage, table: int, version: int, tag: Hashable) -> bool:
    """Whether the version is still the last. The next is looked for first, since a vacuum deletes the oldest first."""
    following, own = (storage.tag(entry_path(storage, table, each)) for each in (version + 1, version))
    return following is None and own is not None and own == tag


def _two_places(storage: Storage) -> StoreError:
    return StoreError(
        _("the two S3 clients in Comporta do not see the same {uri}.", uri=storage.uri),
        _("Name the store in AWS_ENDPOINT_URL, and not in a profile."),
    )
