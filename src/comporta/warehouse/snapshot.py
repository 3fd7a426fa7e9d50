"""One version of a table."""

from dataclasses import dataclass

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError
from pyarrow import fs

from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.stats import logged_files
from comporta.warehouse.storage import Storage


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
    if storage.filesystem.get_file_info(f"{storage.table_path(table)}/_delta_log").type == fs.FileType.NotFound:
        return None
    try:
        return DeltaTable(storage.table_uri(table))
    except TableNotFoundError:
        return None
    except DeltaError as error:
        raise ComportaError(
            _("the log of table:{id} cannot be read: {error}", id=table, error=error),
            _("Restore the folder {path} from a backup.", path=storage.location(table)),
        ) from None


def open_snapshot(storage: Storage, table: int) -> Snapshot:
    delta = open_delta(storage, table)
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
