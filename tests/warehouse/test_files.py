"""What an upsert reads and writes, and how the files are packed."""

import glob

import duckdb
import pyarrow.parquet as pq
import pytest

from comporta.warehouse.rowset import RowSet

QUERY = "SELECT * FROM t WHERE tick > {LastDataPoint}"


@pytest.fixture
def loaded(offline, monkeypatch):
    """In about ten files."""
    monkeypatch.setattr("comporta.columnar.parquet.GROUP_BYTES", 100_000)
    monkeypatch.setattr("comporta.columnar.parquet.FILE_BYTES", 300_000)
    offline.duck(
        "CREATE TABLE t AS SELECT i AS id, i AS tick, md5(i::text) AS \"a.hash\", 'kind ' || i % 3 AS kind,"
        " repeat('long ', 5) || i AS note FROM range(60000) r(i)"
    )
    offline.ready(QUERY, "Incremental", "TICK", ["ID"], lookback=0)
    offline.run()
    return offline


def ranges(project):
    return {file["path"]: (file["min.ID"], file["max.ID"]) for file in project.files()}


def test_each_touched_file_gives_one_file_and_is_read_whole_once(loaded, monkeypatch):
    before = ranges(loaded)
    spans = sorted(before.values())
    assert len(spans) > 5
    changed = [spans[0][0] + 1, spans[3][0] + 1]
    loaded.duck(f"UPDATE t SET tick = 70000, note = 'new' WHERE id IN {changed}")
    read, whole = RowSet._read, []

    def watched(rows, part, columns):
        if "NOTE" in columns and (name := part.file.path.rpartition("/")[2]) in before:
            whole.append(before[name])
        return read(rows, part, columns)

    monkeypatch.setattr(RowSet, "_read", watched)
    assert loaded.run()["updated"] == 2
    # The last holds the cursor's own row, which comes again and must be compared.
    assert sorted(whole) == [spans[0], spans[3], spans[-1]]
    after = ranges(loaded)
    assert sorted(after[path] for path in after.keys() - before.keys()) == [spans[0], tuple(changed), spans[3]]
    assert [id for id, note in loaded.rows("ID", "NOTE") if note == "new"] == changed


def test_columns_are_packed_by_what_they_hold_in_ways_that_every_reader_knows(loaded):
    group = pq.read_metadata(loaded.location() / min(ranges(loaded), key=ranges(loaded).get)).row_group(0)
    columns = {(column := group.column(place)).path_in_schema: column for place in range(group.num_columns)}
    packed = {
        name: (columns[name].compression, columns[name].has_dictionary_page) for name in ("A.HASH", "KIND", "NOTE")
    }
    assert packed == {"A.HASH": ("UNCOMPRESSED", False), "KIND": ("SNAPPY", True), "NOTE": ("SNAPPY", False)}
    assert {name for column in columns.values() for name in column.encodings} == {"PLAIN", "RLE", "RLE_DICTIONARY"}


def test_no_statistic_hides_a_nan(offline):
    offline.ready("SELECT unnest(['1', 'nan', '2']::double[]) AS x")
    offline.run()
    [file] = offline.files()
    with duckdb.connect() as reader:
        rows = reader.read_parquet(glob.escape(str(offline.location() / file["path"])))
        assert rows.filter("x >= 100").count("*").fetchall() == [(1,)]
