"""Opens a table's log. A store that fails is never taken for a table that is not there."""

from collections.abc import Hashable

from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError
from pyarrow import fs

from comporta.api.stores import StoreError
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.warehouse.bucket import is_of_store, without_keys
from comporta.warehouse.storage import CLAIM, Storage

_REMEMBERED = 4


def open_delta(storage: Storage, table: int) -> DeltaTable | None:
    """None only if the table surely is not there."""
    # A run asks for its table three times, and each opening reads the last checkpoint and every entry since.
    opened: dict[int, tuple[DeltaTable | None, int, Hashable]] = storage.opened
    delta, version, tag = opened.pop(table, (None, 0, None))
    if not (delta and delta.version() == version and _is_newest(storage, table, version, tag)):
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
        _confirm_same_place(storage)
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


def _is_newest(storage: Storage, table: int, version: int, tag: Hashable) -> bool:
    """Asked in this order, since a vacuum deletes the oldest entries first."""
    following, own = (storage.tag(entry_path(storage, table, each)) for each in (version + 1, version))
    return following is None and own is not None and own == tag


def _confirm_same_place(storage: Storage) -> None:
    with storage.reaching():
        if not DeltaTable.is_deltatable(f"{storage.uri}/{CLAIM}", storage.delta_options):
            raise _two_places(storage)


def _two_places(storage: Storage) -> StoreError:
    return StoreError(
        _("the two S3 clients in Comporta do not see the same {uri}.", uri=storage.uri),
        _("Name the store in AWS_ENDPOINT_URL, and not in a profile."),
    )
