"""A file's greatest value is remembered, and must serve only the same rows, read the same way."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
from pyarrow import fs

from comporta.api.files import LOADED_AT, Folder
from comporta.columnar.parquet import write_files
from comporta.columnar.stream import Stream
from comporta.warehouse import cursor
from comporta.warehouse.filters import in_range
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.vectors import narrowed


def test_a_remembered_cursor_serves_no_other_question(tmp_path, monkeypatch):
    monkeypatch.setattr(cursor, "_of_whole_files", {})
    noon, folder = datetime(2026, 1, 1, 12), Folder(fs.LocalFileSystem(), tmp_path.as_posix())
    batch = pa.record_batch({"N": [1, 2, 3], "AT": [noon] * 3, LOADED_AT: [noon.replace(tzinfo=UTC)] * 3})
    [file] = write_files(Stream(batch.schema, iter([batch])), folder)
    rows = RowSet.of(folder.filesystem, batch.schema, [file])

    def without(number):
        return RowSet.of(
            folder.filesystem, batch.schema, narrowed([(file, pa.array(number != each for each in (1, 2, 3)))], folder)
        )

    def greatest(rows, column="N", zone=UTC):
        return cursor._greatest(rows, column, zone)

    fewer = in_range(rows, "N", lt=2)
    assert [greatest(each) for each in (fewer, rows, fewer, without(1), without(3), rows)] == [1, 3, 1, 3, 2, 3]
    assert type(greatest(rows.read_as(batch.schema.set(0, pa.field("N", pa.float64()))))) is float
    assert [greatest(rows, "AT", zone).hour for zone in (UTC, ZoneInfo("America/Sao_Paulo"))] == [12, 9]
