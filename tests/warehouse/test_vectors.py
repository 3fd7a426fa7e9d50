"""A table with `deletion_vectors: true`: what it writes, and that every reader gets only its live rows."""

import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from comporta.api.cancellation import Cancellation
from comporta.api.files import Bounds, DataFile
from comporta.columnar.runtime import Runtime
from comporta.model.share import Share
from comporta.warehouse.bucket import Bucket
from comporta.warehouse.changes import _by_vectors
from comporta.warehouse.cursor import table_cursor
from comporta.warehouse.filters import in_range, with_null
from comporta.warehouse.matches import compared
from comporta.warehouse.queries.query import _files
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.snapshot import open_snapshot
from comporta.warehouse.storage import Storage
from comporta.warehouse.vacuum import vacuum
from comporta.warehouse.vectors import _known
from comporta.warehouse.views import View
from tests.commands.test_program import loaded_by
from tests.support.desks import publish
from tests.support.project import TENANT, Project, counts, invoke, node
from tests.support.server import serving

ROWS = 6000


@pytest.fixture(autouse=True)
def _with_vectors(monkeypatch):
    monkeypatch.setattr(Project, "with_vectors", True)


def load(project, **table):
    project.duck(
        f"CREATE TABLE t AS SELECT i AS id, 'row-' || i AS name, nullif(i % 7, 0) AS n, 1 AS v, "
        f"TIMESTAMP '2024-01-01' + INTERVAL (i) MINUTE AS seen FROM range({ROWS}) r(i)"
    )
    project.table("ID", **{"deletion_vectors": True, **table})
    project.flow("SELECT * FROM t")
    project("push")
    project.run()
    return project


def change(project, every, at=0):
    """Updates some rows, and deletes their neighbours."""
    project.duck(f"UPDATE t SET v = v + 1 WHERE id % {every} = {at}; DELETE FROM t WHERE id % {every} = {at + 1}")
    return project.run()


def source(project):
    with duckdb.connect(project.root / "erp.duckdb", read_only=True) as duck:
        return duck.sql("SELECT id, v FROM t ORDER BY id").fetchall()


def asked(project, query, *flags):
    return [tuple(row.values()) for row in project("sql", query, *flags)["rows"]]


def parquet_files(project):
    return {path.name: pq.read_metadata(path).num_rows for path in project.location().rglob("*.parquet")}


def storage_of(project):
    return Storage.s3(project.warehouse, "") if project.warehouse else Storage.local(project.location().parent)


def vectors(project):
    return pa.table(project.delta().deletion_vectors()).num_rows


def by_the_manual(engine, location):
    page = (Path(__file__).parents[2] / "docs" / "reading.md").read_text(encoding="utf-8")
    names = {"location": str(location)}
    exec(re.search(rf"### {engine}\n.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names["orders"]


def test_a_change_writes_only_the_new_rows_and_vectors(offline):
    before = parquet_files(load(offline))
    change(offline, 100)
    assert sorted(rows for name, rows in parquet_files(offline).items() if name not in before) == [60]
    assert vectors(offline) == 1
    assert offline.rows("ID", "V") == source(offline)
    # Which a Comporta that knows only the first format refuses.
    assert offline.delta().metadata().description == "comporta.format=2"


@pytest.mark.slow
def test_other_engines_read_the_live_rows_also_from_a_checkpoint(offline, tmp_path):
    load(offline)
    for at in (0, 2):
        change(offline, 100, at)
        expected = source(offline)
        # With each sign that a warehouse's path may have, but for two that Windows or ClickHouse's SQL would not take.
        place = shutil.copytree(offline.location(), tmp_path / f"{at}._~+&=(),;!@$-")
        assert offline.rows("ID", "V") == expected
        assert pl.scan_delta(str(place)).select("ID", "V").sort("ID").collect().rows() == expected
        assert pl.scan_delta(str(place)).select(pl.len()).collect().item() == len(expected)
        table = f"deltaLakeLocal('{place}')"
        queries = f"SELECT count() FROM {table}; SELECT ID, V FROM {table} ORDER BY ID"
        # It reads only under its working folder.
        command = [sys.executable, "-m", "chdb", queries, "CSV"]
        count, *found = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout.split()
        assert (int(count), found) == (len(expected), [f"{id},{v}" for id, v in expected])
        assert by_the_manual("DuckDB", offline.location()).select("ID, V").order("ID").fetchall() == expected
        assert by_the_manual("Polars", offline.location()).select("ID", "V").sort("ID").rows() == expected
        offline.delta().create_checkpoint()


def test_queries_and_undo_see_only_live_rows(offline):
    load(offline, checks=[{"sql": "V < 9"}, {"unique": ["ID"]}])
    first, then = change(offline, 100), source(offline)
    change(offline, 100, 2)
    now = source(offline)
    summary = "SELECT count(*) AS n, sum(V)::BIGINT AS v FROM table_1"
    assert asked(offline, "SELECT count(*) FROM table_1") == [(len(now),)]
    assert asked(offline, "SELECT ID, V FROM table_1 WHERE ID < 5 ORDER BY ID") == [(0, 2), (2, 2), (4, 1)]
    assert asked(offline, summary, "--as-of", first["jobId"]) == [(len(then), sum(v for _id, v in then))]
    offline("flow", "undo", "flow:1")
    assert offline.rows("ID", "V") == then
    offline("flow", "undo", "flow:1")
    assert offline.rows("ID", "V") == [(id, 1) for id in range(ROWS)]


def test_the_endpoint_rules_a_copy_a_history_and_another_flow_get_only_live_rows(offline, erp, monkeypatch):
    offline.save("credential", 2, key="bi", type="postgresql", config=erp.config)
    rules = [{"users": ["bi"]}, {"users": ["few"], "rows": "ID < 3"}]
    load(offline, history=True, access=rules, deliver=[{"credential": "bi", "table": "copy"}])
    change(offline, 100)
    change(offline, 100, 3)
    expected = source(offline)
    assert erp("SELECT id, v FROM copy ORDER BY 1") == expected
    assert asked(offline, "SELECT count(*), count(_valid_to) FROM table_1_history") == [(ROWS + 120, 240)]
    offline.table(id=2)
    offline.flow([node("read", "ExtractLakehouse", TableID=1)], id=2, table=2)
    offline("push")
    with serving(offline, monkeypatch, "--sql-port", 0) as server:
        offline.run(flow=2)
        assert offline.rows("ID", "V", table=2) == expected
        for user, rows in (("bi", expected), ("few", [(0, 2), (2, 1)])):
            login = {"user": user, "password": server.user("viewer", user), "dbname": str(TENANT)}
            with psycopg.connect(host="127.0.0.1", port=server.sql_port, **login) as bi:
                assert bi.execute("SELECT id, v FROM table_1 ORDER BY 1").fetchall() == rows
                assert bi.execute("SELECT count(*) FROM table_1").fetchall() == [(len(rows),)]


@pytest.mark.both_stores
def test_a_backup_has_the_vectors(offline, tmp_path):
    change(load(offline), 100)
    offline("backup", tmp_path / "backup")
    (site := tmp_path / "site").mkdir()
    assert invoke("restore", tmp_path / "backup", site, "--warehouse", "local")[0] == 0
    restored = pa.table(DeltaTable(site / ".lumo" / "warehouse" / str(TENANT) / "1").scan())
    assert sorted(zip(restored["ID"].to_pylist(), restored["V"].to_pylist(), strict=True)) == source(offline)


def test_a_published_clone_brings_only_its_live_rows(offline):
    offline.save("dw-desk", 1)
    change(load(offline), 100)
    publish(offline, 1)
    offline("clone", "flow:1")
    offline.run(flow=2)
    offline.duck("DELETE FROM t WHERE id = 7")
    offline.run(flow=2)
    assert pa.table(offline.delta(2).deletion_vectors()).num_rows == 1
    publish(offline, 2, "--copy-data")
    assert offline.rows("ID", "V") == source(offline)


def test_rows_are_found_across_row_groups_and_statistics_allow_for_the_dead(tmp_path):
    storage, path = Storage.local(tmp_path), tmp_path / "a.parquet"
    table = pa.table({"ID": range(40), "N": [None if id < 20 else id for id in range(40)]})
    pq.write_table(table, path, row_group_size=10)
    file = DataFile(str(path), path.stat().st_size, 40, {"ID": Bounds(0, 0, 39), "N": Bounds(20, 20, 39)})
    rows = RowSet.of(storage.filesystem, table.schema, [file])
    # The second step kills a whole row group, and leaves as many rows as the file has nulls.
    for low, high in ((3, 8), (10, 25)):
        rest = rows - in_range(rows, "ID", ge=low, lt=high)
        rows = RowSet.of(rows.filesystem, rows.schema, _by_vectors(rest, storage.staging("x")))
    live = [0, 1, 2, 8, 9, *range(25, 40)]

    def ids(rows):
        return [id for batch in rows.stream(["ID"]).batches for id in batch[0].to_pylist()]

    assert (len(rows), ids(rows)) == (20, live)
    assert ids(with_null(rows, "N")) == live[:5]
    assert ids(in_range(rows, "N", ge=38)) == [38, 39]
    assert ids(rows.dead()) == sorted(set(range(40)) - set(live))
    scan = _files(View(rows).for_query(), rows.filesystem).scanner(["ID"], pa.compute.field("ID") > 8)
    assert scan.to_reader().read_all()["ID"].to_pylist() == live[4:]
    with pytest.raises(FileNotFoundError):
        rows.filesystem.open_input_file(rows.files[0].path)


def test_upkeep_rewrites_a_file_once_a_quarter_is_dead_and_the_vacuum_takes_its_vectors(offline):
    load(offline, grace="0s", retention="0s")
    change(offline, 10)
    assert vectors(offline) == 1
    change(offline, 10, 2)
    assert vectors(offline) == 0
    offline("table", "maintain", "table:1")
    assert not list(offline.location().glob("*.bin"))
    assert offline.rows("ID", "V") == source(offline)


def test_the_vacuum_spares_what_live_rows_and_an_undo_need(offline):
    load(offline)
    change(offline, 100)
    then = source(offline)
    change(offline, 100, 2)
    storage, soon = Storage.local(offline.location().parent), datetime.now(UTC) + timedelta(days=1)
    assert vacuum(open_snapshot(storage, 1), soon - timedelta(days=2), soon, strays=soon)[0] == 1
    offline("flow", "undo", "flow:1")
    vacuum(open_snapshot(storage, 1), soon, soon)
    assert len(list(offline.location().glob("*.bin"))) == 1
    assert offline.rows("ID", "V") == then


@pytest.mark.on_disk
@pytest.mark.parametrize("wall_times", ["timestamp_ntz", "timestamp"])
def test_turning_it_off_leaves_a_table_for_plain_readers(offline, wall_times):
    load(offline, wall_times=wall_times)
    before = offline.delta().protocol()
    change(offline, 100)
    offline.table("ID", wall_times=wall_times, deletion_vectors=False)
    offline("push")
    assert counts(offline.run())[1] == 0
    delta = offline.delta()
    assert delta.protocol().min_reader_version == before.min_reader_version
    assert delta.protocol().reader_features == before.reader_features
    plain = pa.concat_tables(pq.read_table(offline.location() / file["path"]) for file in offline.files())
    assert sorted(zip(plain["ID"].to_pylist(), plain["V"].to_pylist(), strict=True)) == source(offline)
    offline("flow", "undo", "flow:1")
    assert offline.rows("ID", "V") == [(id, 1) for id in range(ROWS)]
    assert vectors(offline) == 0


def test_columns_and_labels_change_under_vectors(offline):
    load(offline)
    change(offline, 100)
    offline.duck("ALTER TABLE t ADD extra INTEGER; UPDATE t SET extra = 5 WHERE id = 10")
    offline.run()
    change(offline, 100, 2)
    offline.table("ID", wall_times="timestamp", deletion_vectors=True)
    offline("push")
    change(offline, 100, 4)
    assert offline.types()["SEEN"] == "timestamp"
    change(offline, 100, 6)
    offline.duck("ALTER TABLE t ALTER n TYPE DECIMAL(30, 2)")
    offline.run()
    assert offline.rows("ID", "V") == source(offline)
    assert asked(offline, "SELECT ID FROM table_1 WHERE EXTRA = 5") == [(10,)]


def test_an_erased_row_that_was_already_dead_leaves_the_files(offline):
    load(offline, history=True)
    first = change(offline, 100)
    change(offline, 100, 2)
    offline("table", "erase", "table:1", "--where", "ID=101", "--force")
    files = offline.location().parent.files() if offline.warehouse else offline.location().parent.rglob("*")
    held = [pq.read_table(pa.BufferReader(each.read_bytes())) for each in files if each.name.endswith(".parquet")]
    names = {name for each in held if "NAME" in each.column_names for name in each["NAME"].to_pylist()}
    assert ("row-101" in names, "row-201" in names) == (False, True)
    assert offline.rows("ID", "V") == source(offline)
    assert asked(offline, "SELECT count(*) FROM table_1", "--as-of", first["jobId"]) == [(ROWS - 60,)]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-6] + b"broken")])
def test_a_lost_or_damaged_vector_is_an_error(offline, harm):
    load(offline)
    change(offline, 100)
    for path in offline.location().glob("*.bin"):
        harm(path)
    _known.cache_clear()
    offline.text("sql", "SELECT count(*) FROM table_1", code=9)
    assert "damaged" in offline.errors
    # Replacing every row mends it.
    offline.run()
    assert offline.rows("ID", "V") == source(offline)


@pytest.mark.both_stores
def test_a_log_entry_is_never_overwritten(offline):
    load(offline)
    storage = storage_of(offline)
    storage.put_new(path := f"{storage.root}/1/entry", b"first")
    with pytest.raises(OSError, match=r"exists|status code 412"):
        storage.put_new(path, b"second")
    with storage.filesystem.open_input_stream(path) as file:
        assert file.read() == b"first"


@pytest.mark.both_stores
def test_a_commit_that_is_overtaken_plans_again_and_one_that_landed_is_not_repeated(offline, monkeypatch):
    load(offline)
    put_new, calls = Storage.put_new, []

    def troubled(storage, path, content):
        calls.append(path)
        if len(calls) == 1:
            put_new(storage, path, b'{"commitInfo":{"timestamp":1,"operation":"WRITE"}}')
        put_new(storage, path, content)
        raise OSError("the answer was lost")

    monkeypatch.setattr(Storage, "put_new", troubled)
    assert change(offline, 100)["status"] == "succeeded"
    assert len(set(calls)) == len(calls) == 2
    assert offline.rows("ID", "V") == source(offline)


def test_a_run_that_rewrites_far_more_than_it_changed_names_the_option(offline, monkeypatch):
    monkeypatch.setattr("comporta.tenant.runs.gate.MANY_REWRITTEN", 1000)
    load(offline, deletion_vectors=False)
    record = change(offline, 100)
    assert (record["status"], record["warnings"]) == ("succeeded", [])
    assert "written again: 5,880. deletion_vectors: true" in record["message"]
    assert "deletion_vectors" not in change(offline, 10, 2)["message"]
    offline.table("ID", deletion_vectors=True)
    offline("push")
    assert "deletion_vectors" not in change(offline, 100, 4)["message"]


@pytest.mark.on_disk
@pytest.mark.parametrize(("name", "character"), [("a b", " "), ("ação", "ç"), ("a%b", "%")])
def test_the_option_is_refused_where_polars_would_miss_vectors(tmp_path, blank_workspace, name, character):
    project = Project(tmp_path / name, blank=blank_workspace)
    project.table("ID", deletion_vectors=True)
    output = project.text("push", code=8) + project.errors
    assert f"folder has '{character}'" in " ".join(output.split())
    project.table("ID", deletion_vectors=False)
    project("push")


@pytest.mark.on_disk
def test_a_site_that_moves_to_such_a_folder_loses_its_vectors(offline, tmp_path, monkeypatch):
    monkeypatch.setattr("comporta.tenant.runs.gate.MANY_REWRITTEN", 1000)
    change(load(offline), 100)
    offline.root = shutil.copytree(offline.root, tmp_path / "área de trabalho")
    assert vectors(offline) == 1
    assert "Deletion vectors cannot be used here" in change(offline, 100, 2)["message"]
    assert "deletionVectors" not in offline.delta().protocol().reader_features
    assert pl.scan_delta(str(offline.location())).select("ID", "V").sort("ID").collect().rows() == source(offline)
    offline.table("ID", deletion_vectors=True, grace="2h")
    assert "vectors-path" in offline.text("push") + offline.errors


@pytest.mark.on_disk
def test_vectors_on_a_disk_need_no_botocore(offline):
    load(offline).duck("UPDATE t SET v = 2 WHERE id = 5")
    assert "botocore" not in loaded_by(offline, "flow", "run", "flow:1")
    assert vectors(offline) == 1


@pytest.mark.parametrize(
    "stray",
    [
        {"AWS_PROFILE": "absent"},
        {"AWS_CREDENTIAL_EXPIRATION": "2001-01-01T00:00:00Z"},
        {"AWS_DEFAULTS_MODE": "auto"},
    ],
    ids=lambda stray: next(iter(stray)),
)
def test_a_log_entry_goes_by_the_endpoint_and_the_keys_alone(s3, monkeypatch, stray):
    bucket, path = Bucket.from_environment(s3), s3.removeprefix("s3://") + "/entry"
    filesystem = bucket.filesystem()
    monkeypatch.setattr("botocore.utils.IMDSRegionProvider.provide", lambda _self: pytest.fail("asked for the region"))
    for name, value in {**stray, "AWS_EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(name, value)
    bucket.put_new(path, b"first")
    assert filesystem.get_file_info(path).size == 5


def test_the_cursor_and_a_sweep_of_many_text_keys_go_by_live_rows(offline, monkeypatch):
    monkeypatch.setattr("comporta.warehouse.matches.MOST_ROWS", 100)
    offline.duck(f"CREATE TABLE t AS SELECT 'k' || i AS id, i AS v FROM range({ROWS}) r(i)")
    offline.table("ID")
    offline.flow("SELECT * FROM t")
    offline.run(None, "--push")
    storage, runtime = storage_of(offline), Runtime(UTC, offline.root, Cancellation())

    def cursor():
        return table_cursor(open_snapshot(storage, 1).rows, "V", Share(1, 1, whole=True), UTC).value

    before = open_snapshot(storage, 1).rows
    assert cursor() == ROWS - 1
    offline.duck(f"DELETE FROM t WHERE v % 100 = 0 OR v >= {ROWS - 2}")
    offline.run()
    assert (vectors(offline), cursor()) == (1, ROWS - 3)
    now = open_snapshot(storage, 1).rows
    found, distinct, unknown = compared(now, before, ["ID"], runtime)
    dead = [v for batch in unknown().stream(["V"]).batches for v in batch[0].to_pylist()]
    assert (len(found), distinct, dead) == (len(now), ROWS, [*range(0, ROWS, 100), ROWS - 2, ROWS - 1])
    gone = before - compared(before, now, ["ID"], runtime).found
    assert [v for batch in gone.stream(["V"]).batches for v in batch[0].to_pylist()] == dead
    offline("flow", "undo", "flow:1")
    assert cursor() == ROWS - 1
