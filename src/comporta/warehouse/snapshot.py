"""One version of a table."""

from dataclasses import dataclass

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from comporta.model.errors import ComportaError, NotFoundError
from comporta.model.i18n import _
from comporta.warehouse.format import refuse_newer_format
from comporta.warehouse.log import load_delta, open_delta
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.stats import logged_files
from comporta.warehouse.storage import Storage, lost_file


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
    """Before version 0 there was no table. `whole` asks that all its files be there still."""
    storage, table = now.storage, now.table
    try:
        then = _snapshot(storage, table, load_delta(storage, table, version) if version >= 0 else None)
    except DeltaError:
        raise no_longer_kept(table) from None
    with storage.reaching():
        if whole and lost_file(storage.filesystem, then.rows.files):
            raise no_longer_kept(table)
    return then


def no_longer_kept(table: int) -> NotFoundError:
    return NotFoundError(
        _("table:{id} no longer keeps its rows from then.", id=table), _("A table keeps them for its retention.")
    )


def _snapshot(storage: Storage, table: int, delta: DeltaTable | None) -> Snapshot:
    if delta is None:
        return Snapshot(storage, table, None, None, RowSet.of(storage.filesystem, pa.schema([]), []))
    refuse_newer_format(table, delta)
    files = logged_files(pa.table(delta.get_add_actions()), storage.table_path(table))
    foreign = set(delta.protocol().reader_features or ()) & {"deletionVectors", "columnMapping"}
    if foreign or any(file.rows is None for file in files):
        raise ComportaError(
            _("another program has written to table:{id} in a way that Comporta cannot read.", id=table),
            _("Restore the folder {path} from a backup.", path=storage.location(table)),
        )
    schema = pa.schema([(field.name, field.type) for field in pa.schema(delta.schema().to_arrow())])
    return Snapshot(storage, table, delta, delta.version(), RowSet.of(storage.filesystem, schema, files))
