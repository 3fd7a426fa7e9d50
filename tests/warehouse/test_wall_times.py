"""A table that stores its wall times as `timestamp` answers as its twin that does not, and others read its digits."""

from datetime import UTC, datetime

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import dataset, fs

from comporta.columnar.types import INSTANT, WALL_TIME
from comporta.warehouse.queries.query import _may_meet, _Paced
from tests.support.project import TENANT, node
from tests.support.server import serving

HISTORY = 10_000_000_000
# Delphi's zero, SQL Server's first day, and an hour that São Paulo's clocks skipped.
TIMES = ["1899-12-30 00:00:00", "1753-01-01 00:00:00.000001", "2018-11-04 00:30:00", "2024-01-01 01:00:00"]
TIMES += ["2024-01-01 23:30:00", "2024-01-02 01:00:00"]
ROWS = [(id, datetime.fromisoformat(time)) for id, time in enumerate(TIMES)]
CURSOR = ("SELECT * FROM t WHERE ts >= '{LastDataPoint}' OR '{LastDataPoint}' < '1901'", "Incremental", "TS")
WINDOW = ("SELECT * FROM t WHERE ts::date BETWEEN '{StartDate}' AND '{EndDate}'", "Temporal")


def source(project):
    values = ", ".join(f"({id}, timestamp '{time}', 0)" for id, time in enumerate(TIMES))
    project.duck(f"CREATE TABLE t AS FROM (VALUES {values}) v(id, ts, n)")


def store(project, wall_times, id=1):
    checks = [{"sql": "ID <> 3 OR hour(TS) = 1"}]
    project.table("ID", id=id, history=True, wall_times=wall_times, checks=checks, grace="0s")


def assert_stored(project, type, table=1):
    """The log and every file agree, as Delta Lake's protocol requires."""
    assert project.types(table)["TS"] == type
    for file in project.files(table):
        footer = pq.read_metadata(pa.BufferReader((project.location(table) / file["path"]).read_bytes()))
        zone = footer.schema.to_arrow_schema().field("TS").type.tz
        assert zone == ("UTC" if type == "timestamp" else None)
        assert footer.metadata[b"org.apache.spark.version"] == b"3.0.0"


def sql(project, query, *flags):
    return [tuple(row.values()) for row in project("sql", query, *flags)["rows"]]


@pytest.mark.both_stores
def test_others_read_the_same_digits_without_the_table_feature(offline):
    source(offline)
    store(offline, "timestamp")
    offline.flow("SELECT * FROM t")
    offline("push")
    offline.run()
    offline.duck("ALTER TABLE t ADD later timestamp; UPDATE t SET later = ts WHERE id = 3")
    offline.run()
    for table in (1, HISTORY + 1):
        assert_stored(offline, "timestamp", table)
        assert offline.types(table)["LATER"] == "timestamp"
        assert offline.delta(table).protocol().min_reader_version == 1
    assert offline.rows("ID", "TS") == [(id, time.replace(tzinfo=UTC)) for id, time in ROWS]
    assert max(file["max.TS"] for file in offline.files()) == ROWS[-1][1].replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("flow", "context"), [(CURSOR, None), ((*WINDOW, "TS"), "Temporal:Range:2024-01-01..2024-01-01")]
)
def test_it_answers_as_its_twin_through_every_switch(offline, flow, context, tmp_path):
    source(offline)
    for id in (1, 2):
        store(offline, "timestamp_ntz", id)
        offline.flow(*flow, id=id, table=id)
    offline("push")

    def state(id):
        offline("table", "export", f"table:{id}", "--output", file := tmp_path / "rows.csv", "--force")
        return (
            sorted(file.read_text().splitlines()),
            sql(offline, f"SELECT id, typeof(ts) FROM table_{id} WHERE ts >= '2024-01-01 23:30' ORDER BY 1"),
            sql(offline, f"SELECT id, ts, n, _valid_to IS NULL FROM table_{id}_history ORDER BY ALL"),
        )

    def both(*command):
        records = [offline(*(str(each).format(id) for each in command)) or {} for id in (1, 2)]
        facts = [
            [record.get(key) for key in ("rowsIn", "inserted", "updated", "deleted", "rows")] for record in records
        ]
        assert facts[0] == facts[1]
        assert state(1) == state(2)
        return records

    def switch(type):
        store(offline, type)
        offline("push")

    run = ["flow", "run", "flow:{}", *(["--context", context] if context else [])]
    first = both("flow", "run", "flow:{}", "--context", "Total")
    loaded = [(time,) for time in TIMES if time > "1910" or not context]
    offline.duck("UPDATE t SET n = 1, ts = ts + INTERVAL 1 minute WHERE id IN (4, 5)")
    both(*run)
    switch("timestamp")
    both(*run)
    assert_stored(offline, "timestamp")
    assert_stored(offline, "timestamp", HISTORY + 1)
    both("flow", "undo", "flow:{}")
    assert_stored(offline, "timestamp")
    assert sql(offline, "SELECT ts::varchar FROM table_1 ORDER BY id") == loaded

    both(*run)
    assert sql(offline, "SELECT max(n) FROM table_1") == [(1,)]
    offline.duck("UPDATE t SET n = 2")
    both("flow", "run", "flow:{}", "--context", "Total")
    both("flow", "verify", "flow:{}")
    switch("timestamp_ntz")
    both("table", "maintain", "table:{}")
    assert_stored(offline, "timestamp_ntz")
    both("flow", "undo", "flow:{}")
    assert_stored(offline, "timestamp_ntz")
    then = sql(
        offline, "SELECT ts::varchar FROM table_1 WHERE ts > '1700-01-01' ORDER BY id", "--as-of", first[0]["jobId"]
    )
    assert then == loaded


def test_filters_find_their_rows_and_pass_over_other_row_groups(tmp_path):
    times = [datetime(2024, 1, day) if day % 4 else None for day in range(1, 10)]
    rows = pa.table({"ID": range(9), "TS": pa.array(times, WALL_TIME)})
    pq.write_table(rows.set_column(1, "TS", rows["TS"].cast(INSTANT)), path := tmp_path / "a", row_group_size=3)
    file = dataset.ParquetFileFormat().make_fragment(str(path), fs.LocalFileSystem())
    files, ts = _Paced([file], rows.schema, file.format, file.filesystem), dataset.field("TS")
    files.paths = [file.path]
    day = pa.scalar(datetime(2024, 1, 5), WALL_TIME)
    for filter in (ts == day, ts != day, ts < day, ts >= day, ts.is_null(), ~(ts > day), ts.is_null() | (ts > day)):
        assert files.scanner(["ID"], filter).to_reader().read_all() == rows.filter(filter).select(["ID"])
        assert files.scanner([], filter).to_reader().read_all().num_rows == rows.filter(filter).num_rows
    met = [_may_meet(group, ["TS"], rows.schema, ts >= day) for group in file.split_by_row_group()]
    assert met == [False, True, True]


def test_an_erasure_by_a_time_reaches_the_earlier_files(offline):
    source(offline)
    store(offline, "timestamp")
    offline.flow("SELECT * FROM t")
    offline("push")
    offline.run()
    offline.duck("UPDATE t SET n = 1")
    offline.run()
    offline("table", "erase", "table:1", "--where", "TS=2024-01-01T23:30:00", "--force")
    files = [each for id in (1, HISTORY + 1) for each in offline.location(id).rglob("*.parquet")]
    assert {id for file in files for id in pq.read_table(file)["ID"].to_pylist()} == {0, 1, 2, 3, 5}
    offline("flow", "undo", "flow:1")
    assert offline.rows("ID", "TS", "N") == [(id, time.replace(tzinfo=UTC), 0) for id, time in ROWS if id != 4]


def test_the_endpoint_a_copy_and_another_flow_get_wall_times(offline, erp, monkeypatch):
    source(offline)
    offline.save("credential", 2, key="bi", type="postgresql", config=erp.config)
    offline.table("ID", wall_times="timestamp", deliver=[{"credential": "bi", "table": "copy"}])
    offline.flow("SELECT * FROM t")
    offline.table(id=2)
    offline.flow([node("read", "ExtractLakehouse", TableID=1)], id=2, table=2)
    offline("push")
    offline.run()
    offline.run(flow=2)
    assert offline.rows("ID", "TS", table=2) == erp("SELECT id, ts FROM copy ORDER BY 1") == ROWS
    with serving(offline, monkeypatch, "--sql-port", 0) as server:
        login = {"user": "bi", "password": server.user("viewer", "bi"), "dbname": str(TENANT)}
        with psycopg.connect(host="127.0.0.1", port=server.sql_port, **login) as bi:
            assert bi.execute("SELECT id, ts FROM table_1 ORDER BY 1").fetchall() == ROWS
            assert bi.execute("SELECT id FROM table_1 WHERE ts = '2024-01-01 01:00'").fetchall() == [(3,)]
