from datetime import datetime

import pytest

from tests.loads.doubts import stopped_then_accepted
from tests.support.project import counts, node, sink, warned

SINCE = "SELECT * FROM t WHERE ts > '{LastDataPoint}'"
BOTH_MODES = pytest.mark.parametrize("key", [["ID"], []], ids=["upsert", "append"])


def make(erp, type, *rows):
    erp(f"CREATE TABLE t (id int, v int DEFAULT 0, ts {type})")
    add(erp, *rows)


def add(erp, *rows):
    for id, ts in rows:
        erp(f"INSERT INTO t (id, ts) VALUES ({id}, {ts})")


@BOTH_MODES
@pytest.mark.parametrize(
    ("type", "greatest", "next_one"),
    [
        ("timestamp", "'2020-10-08 09:30:00.123456'", "'2020-10-08 09:30:00.123457'"),
        ("timestamptz", "'2019-02-16 23:30-02'", "'2019-02-16 23:10-03'"),
        ("date", "'2020-10-08'", "'2020-10-09'"),
        ("bigint", 9007199254740992, 9007199254740993),
        ("bigint", -9, -8),
        ("numeric(38, 10)", "1234567890123456789012345678.0000000001", "1234567890123456789012345678.0000000002"),
        ("text", "'d''a'", "'d''b'"),
    ],
)
def test_a_cursor_keeps_its_full_precision(project, erp, key, type, greatest, next_one):
    make(erp, type, (1, greatest))
    project.ready(SINCE, "Incremental", "ts", key)
    project.run()
    assert counts(project.run()) == (0, 0, 0)
    add(erp, (2, next_one))
    assert counts(project.run()) == (1, 0, 0)
    # Only the tie: a cursor that was rounded would bring both rows, or neither.
    assert project.run()["rowsIn"] == 1
    assert project.ids() == [1, 2]


@BOTH_MODES
@pytest.mark.parametrize(
    ("type", "lookback", "at", "late"),
    [
        ("timestamp", "10m", "'2020-01-01 10:00'", "'2020-01-01 09:51'"),
        ("date", "10m", "'2020-01-01'", "'2020-01-01'"),
        ("int", 5, 100, 96),
    ],
)
def test_lookback_brings_late_and_tied_rows_once(project, erp, key, type, lookback, at, late):
    make(erp, type, (1, at))
    project.ready(SINCE, "Incremental", "TS", key, lookback=lookback)
    project.run()
    add(erp, (2, at), (3, late))
    assert counts(project.run()) == (2, 0, 0)
    version = project.delta().version()
    record = project.run()
    assert (record["rowsIn"], record["unchanged"], counts(record)) == (3, 3, (0, 0, 0))
    assert (project.ids(), project.delta().version()) == ([1, 2, 3], version)


def test_a_change_to_the_cursors_own_row_is_seen(project, erp):
    make(erp, "timestamp", (1, "'2020-01-01 10:00'"), (2, "'2020-01-01 10:00'"))
    project.ready(SINCE, "Incremental", "TS", ["ID"])
    first = project.run()["jobId"]
    erp("UPDATE t SET v = 5 WHERE id = 1")
    second = project.run()["jobId"]
    assert project.rows("ID", "V", "_run_id") == [(1, 5, second), (2, 0, first)]


@pytest.mark.both_stores
def test_append_matches_equal_rows_one_for_one(project, erp):
    make(erp, "int", (1, 7), (1, 7))
    project.ready("SELECT * FROM t WHERE ts >= {LastDataPoint}", "Incremental", "TS")
    project.run()
    add(erp, (1, 7))
    assert counts(project.run()) == (1, 0, 0)
    assert project.ids() == [1, 1, 1]


@BOTH_MODES
def test_a_first_load_and_a_total_run_bring_null_and_ancient_cursors(project, erp, key):
    make(erp, "timestamp", (1, "NULL"), (2, "'1899-12-30'"), (3, "'2020-01-01'"))
    project.ready(SINCE, "Incremental", "TS", key)
    for context in (None, "Total"):
        assert ": 1, such as ID = 1" in warned(project.run(context))["null-cursor"]
        assert project.ids() == [1, 2, 3]


@BOTH_MODES
def test_a_row_from_the_far_future_does_not_move_the_cursor(project, erp, key):
    make(erp, "timestamp", (1, "'2020-01-01'"), (2, "'2162-01-01'"), (3, "'infinity'"))
    project.ready(SINCE, "Incremental", "TS", key)
    assert set(warned(project.run())) == {"future-cursor", "values-nulled", "null-cursor"}
    add(erp, (4, "'2020-01-02'"))
    assert counts(project.run()) == (1, 0, 0)
    assert project.ids() == [1, 2, 3, 4]


@BOTH_MODES
@pytest.mark.parametrize("type", ["timestamp", "timestamptz"])
def test_a_time_counts_as_no_later_than_its_extraction(project, erp, key, type, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    erp("SET timezone = 'America/Sao_Paulo'")
    make(erp, type, (1, "now() + interval '5 hours'"))
    project.ready(SINCE, "Incremental", "TS", key)
    assert project.run()["status"] == "succeeded"
    add(erp, (2, "now() + interval '1 second'"))
    assert counts(project.run()) == (1, 0, 0)
    assert project.rows("ID", "V", "TS") == erp("SELECT * FROM t ORDER BY id")


def test_with_several_sinks_the_lowest_cursor_rules(project, erp):
    make(erp, "int", (1, 10), (2, 20))
    project.table("ID", id=2)
    project.ready([project.query(SINCE), sink("source"), sink("source", 2, id="other")], "Incremental", "TS", ["ID"])
    project.run()
    project("table", "truncate", "table:2")
    record = project.run()
    assert [(table["id"], table["inserted"]) for table in record["tables"]] == [(1, 0), (2, 2)]


def test_an_empty_cursor_prints_by_the_columns_type(offline):
    offline.ready("SELECT id, '{LastDataPoint}' AS seen FROM t", "Incremental", "ID", lookback=0)
    seen = []
    for id, context in enumerate([None, None, "Total"], 5):
        offline.duck(f"CREATE OR REPLACE TABLE t AS SELECT {id} AS id")
        job = offline.run(context)["jobId"]
        seen += [text for text, run in offline.rows("SEEN", "_run_id") if run == job]
    assert seen == ["1901-01-01", "5", "0"]


def test_the_cursor_is_the_greatest_of_many_files(offline):
    passing = node("pass", "SQLProcessor", "source", SQL="SELECT * FROM input")
    query = offline.query("SELECT *, '{LastDataPoint}' AS seen FROM t")
    offline.ready([query, passing], "Incremental", "TS", lookback=0)
    times = ["2020-01-01 00:00:00.000900", "2020-01-01 00:00:00.000100", "2019-01-01", "2162-01-01", "2018-01-01"]
    for id, ts in enumerate(times):
        offline.duck(f"CREATE OR REPLACE TABLE t AS SELECT {id} AS id, timestamp '{ts}' AS ts")
        offline.run()
    assert datetime.fromisoformat(offline.rows("ID", "SEEN")[-1][1]) == datetime.fromisoformat(times[0])


def test_append_stops_when_a_row_comes_back_changed(offline):
    offline.duck("CREATE TABLE t AS SELECT 1 AS id, 10 AS v")
    offline.ready("SELECT * FROM t WHERE id > {LastDataPoint}", "Incremental", "ID")
    offline.run()
    offline.duck("UPDATE t SET v = 20")
    message, _record = stopped_then_accepted(offline, "append-changed")
    assert ": 1, such as ID = 1" in message
    assert offline.rows("ID", "V") == [(1, 10), (1, 20)]


@BOTH_MODES
@pytest.mark.parametrize("cursor", ["{LastDataPoint}", "{LastDataPoint:yyyy-MM-dd HH:mm:ss.fff}"])
def test_a_source_with_seven_digits_or_a_literal_with_three(offline, key, cursor):
    offline.duck("CREATE TABLE t (id int, moment timestamp_ns)")
    cut = "make_timestamp(epoch_ns(moment) // 1000)"
    offline.ready(f"SELECT id, {cut} AS ts FROM t WHERE moment > '{cursor}'", "Incremental", "TS", key)
    for id, fraction in enumerate(["1239997", "1239998", "1240001"]):
        offline.duck(f"INSERT INTO t VALUES ({id}, '2020-01-01 10:00:00.{fraction}')")
        assert counts(offline.run()) == (1, 0, 0)
    assert offline.ids() == [0, 1, 2]
